import { PleatError } from '../../src/failures/failure.ts'
import { LIMITS } from '../../src/limits.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import type { ImportReport } from '../../src/protocol/transfer.ts'
import { newId } from './client.ts'
import { changeFiles, mergeFiles } from './drafts.ts'
import type { StoreCore } from './state.ts'

/** `messages` is the plain format; `archive` restores everything, checkpoints and pins included. */
export type ExportFormat = CommandInput<'export'>['format']

export interface FileActions {
  /** Uploads a file and adds it to the conversation's draft. */
  attach(conversationId: string, file: File): Promise<void>
  /** Takes a file off the draft. */
  detach(conversationId: string, attachmentId: string): void
  /** Imports a file, all or nothing. Progress is in `state.importing`. */
  importFile(file: File): Promise<ImportReport>
  /** The whole transcript, fetched in pieces. */
  exportConversation(conversationId: string, format: ExportFormat): Promise<Blob>
}

function toBase64(bytes: Uint8Array): string {
  let binary = ''
  for (let at = 0; at < bytes.length; at += 8192) {
    binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + 8192))
  }
  return btoa(binary)
}

/** Files cross the channel in pieces, so that neither end blocks or holds a whole one in a frame. */
export function createFileActions(
  core: StoreCore,
  open: (conversationId: string) => () => void,
): FileActions {
  async function upload(file: File, limit: number, onProgress?: (done: number) => void): Promise<string> {
    if (file.size > limit) throw new PleatError('over-limit', `${file.name} is over ${limit / 2 ** 20} MB.`)
    const uploadId = newId()
    let offset = 0
    do {
      onProgress?.(offset / (file.size || 1))
      const piece = await file.slice(offset, offset + LIMITS.uploadPieceBytes).arrayBuffer()
      await core.call('upload', { uploadId, offset, base64: toBase64(new Uint8Array(piece)) })
      offset += LIMITS.uploadPieceBytes
    } while (offset < file.size)
    return uploadId
  }

  return {
    async attach(conversationId, file) {
      if ((core.get().threads[conversationId]?.attachments.length ?? 0) >= LIMITS.attachmentsPerMessage) {
        throw new PleatError('over-limit', `A message takes at most ${LIMITS.attachmentsPerMessage} files.`)
      }
      // The user may move to another conversation meanwhile.
      const release = open(conversationId)
      try {
        const uploadId = await upload(file, LIMITS.attachmentBytes)
        const attachment = await core.call('attach', { uploadId, name: file.name })
        changeFiles(core, conversationId, (files) => mergeFiles(files, [attachment]))
      } finally {
        release()
      }
    },
    detach: (conversationId, attachmentId) =>
      changeFiles(core, conversationId, (files) => files.filter(({ id }) => id !== attachmentId)),
    async importFile(file) {
      try {
        const uploadId = await upload(file, LIMITS.importBytes, (done) =>
          core.set({ importing: { phase: 'uploading', done, conversations: 0 } }),
        )
        core.set({ importing: { phase: 'reading', done: 0, conversations: 0 } })
        return await core.call('import', { uploadId, name: file.name })
      } finally {
        core.set({ importing: undefined })
      }
    },
    async exportConversation(conversationId, format) {
      const pieces: Blob[] = []
      let next: string | undefined
      do {
        const piece = await core.call('export', { conversationId, format, next })
        pieces.push(new Blob([piece.text]))
        next = piece.next
      } while (next !== undefined)
      return new Blob(pieces, { type: format === 'markdown' ? 'text/markdown' : 'application/json' })
    },
  }
}
