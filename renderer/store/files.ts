import { type Failure, PleatError, toFailure } from '../../src/failures/failure.ts'
import { LIMITS } from '../../src/limits.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import type { ImportReport } from '../../src/protocol/transfer.ts'
import type { AttachmentView } from '../../src/protocol/views.ts'
import { newId } from './client.ts'
import { changeFiles, mergeFiles } from './drafts.ts'
import type { StoreCore } from './state.ts'

/** `messages` is the plain format; `archive` restores everything, checkpoints and pins included. */
export type ExportFormat = CommandInput<'export'>['format']

export interface FileActions {
  /** Uploads files and adds them to the conversation's draft. If some are refused, it adds the rest and then rejects, naming each. */
  attach(conversationId: string, files: File | File[]): Promise<void>
  /** Uploads files and adds them to a project. It rejects as `attach` does. */
  addProjectFiles(projectId: string, files: File[]): Promise<void>
  /** Takes a file off the draft. */
  detach(conversationId: string, attachmentId: string): void
  /** Imports a file, or several as one export, all or nothing. Progress is in `state.importing`. */
  importFile(files: File | File[], options?: { projectId?: string }): Promise<ImportReport>
  /** An attached file as it was given, or its text where only that was kept. */
  downloadAttachment(attachmentId: string): Promise<File>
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

function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64)
  return new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at))
}

/** Files cross the channel in pieces, so that neither end blocks or holds a whole one in a frame. */
export function createFileActions(
  core: StoreCore,
  open: (conversationId: string) => () => void,
): FileActions {
  /** Several files go end to end. */
  async function upload(files: File[], limit: number, onProgress?: (done: number) => void): Promise<string> {
    const file = files.length === 1 ? files[0]! : new Blob(files)
    const name = files.length === 1 ? files[0]!.name : 'The selection'
    if (file.size > limit)
      throw new PleatError({
        code: 'over-limit',
        message: `${name} is over the limit of ${limit / 2 ** 20} MB.`,
      })
    const uploadId = newId()
    const read = async (offset: number): Promise<string> => {
      const piece = await file
        .slice(offset, offset + LIMITS.uploadPieceBytes)
        .arrayBuffer()
        .catch(() => {
          throw new PleatError('invalid-input', `${name} could not be read. Choose files, not a folder.`)
        })
      return toBase64(new Uint8Array(piece))
    }
    // The next piece is read while the service writes the last.
    for (let offset = 0, base64 = await read(0); offset === 0 || base64; offset += LIMITS.uploadPieceBytes) {
      onProgress?.(offset / (file.size || 1))
      const sent = core.call('upload', { uploadId, offset, base64 })
      ;[base64] = await Promise.all([read(offset + LIMITS.uploadPieceBytes), sent])
    }
    return uploadId
  }

  /** Lets `add` read and place each file, and afterwards rejects if any was refused. */
  async function attachEach(
    files: File[],
    add: (read: () => Promise<AttachmentView>) => Promise<void>,
  ): Promise<void> {
    const refusals: Failure[] = []
    for (const file of files) {
      const { name } = file
      const read = async () =>
        core.call('attach', { uploadId: await upload([file], LIMITS.attachmentBytes), name })
      await add(read).catch((error: unknown) => {
        const { code, message } = toFailure(error)
        refusals.push({ code, message: message.includes(name) ? message : `${name}: ${message}` })
      })
    }
    if (refusals[0])
      throw new PleatError({ ...refusals[0], message: refusals.map(({ message }) => message).join(' ') })
  }

  return {
    attach(conversationId, files) {
      // The user may move to another conversation meanwhile.
      const release = open(conversationId)
      return attachEach([files].flat(), async (read) => {
        if ((core.get().threads[conversationId]?.attachments.length ?? 0) >= LIMITS.attachmentsPerMessage)
          throw new PleatError({
            code: 'over-limit',
            message: `A message takes at most ${LIMITS.attachmentsPerMessage} files.`,
          })
        const attachment = await read()
        changeFiles(core, conversationId, (attached) => mergeFiles(attached, [attachment]))
      }).finally(release)
    },
    addProjectFiles: (projectId, files) =>
      attachEach(files, async (read) => {
        await core.call('addProjectFiles', { projectId, attachmentIds: [(await read()).id] })
      }),
    detach: (conversationId, attachmentId) =>
      changeFiles(core, conversationId, (files) => files.filter(({ id }) => id !== attachmentId)),
    async importFile(given, { projectId } = {}) {
      const files = [given].flat()
      try {
        const uploadId = await upload(files, LIMITS.importBytes, (done) =>
          core.set({ importing: { phase: 'uploading', done, conversations: 0 } }),
        )
        core.set({ importing: { phase: 'reading', done: 0, conversations: 0 } })
        return await core.call('import', {
          projectId,
          uploadId,
          files: files.map(({ name, size }) => ({ name, size })),
        })
      } finally {
        core.set({ importing: undefined })
      }
    },
    async downloadAttachment(attachmentId) {
      const { name, base64 } = await core.call('downloadAttachment', { attachmentId })
      return new File([fromBase64(base64)], name, { type: 'application/octet-stream' })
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
