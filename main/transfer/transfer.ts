import { PleatError } from '../../src/failures/failure.ts'
import type { Handlers } from '../../src/protocol/commands.ts'
import type { AppEvent } from '../../src/protocol/events.ts'
import type { ImportReport } from '../../src/protocol/transfer.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import { dataUrlOf } from '../attachments/images.ts'
import type { Store } from '../storage/store.ts'
import type { Exports } from './exports.ts'
import type { Sources } from './sources.ts'
import { Uploads } from './uploads.ts'

export interface TransferParts {
  store: Store
  counter: () => Promise<TokenCounter>
  emit: (event: AppEvent) => void
  /** A newer export added branches to this conversation, and may have changed the one on show. */
  reload: (conversationId: string) => void
}

export interface Transfer {
  handlers: Handlers<'upload' | 'attach' | 'readImage' | 'import' | 'export'>
  /** All or nothing, across all the files. A path can be a JSON file, a zip or an unpacked export. */
  importFiles: (paths: string[]) => Promise<ImportReport>
  /** Interrupts an import, which then leaves nothing. */
  close: () => Promise<void>
}

/** Files in and out: uploads, attachments, imports and exports. Each part loads on first use. */
export function createTransfer(parts: TransferParts): Transfer {
  const { store } = parts
  const uploads = new Uploads()
  const closing = new AbortController()
  let exports: Exports | undefined
  let lastImport: Promise<unknown> = Promise.resolve()

  /** One at a time, or a second could take what the first has staged for a duplicate, and lose it. */
  function queueImport(addFiles: (sources: Sources) => Promise<void>): Promise<ImportReport> {
    const report = lastImport.then(async () => {
      const { runImport } = await import('./run-import.ts')
      return runImport(parts, addFiles, closing.signal)
    })
    lastImport = report.catch(() => undefined)
    return report
  }

  return {
    handlers: {
      upload: ({ uploadId, offset, base64 }) =>
        uploads.write(uploadId, offset, Buffer.from(base64, 'base64')),

      attach: ({ uploadId, name }) =>
        uploads.take(uploadId, async (file) => {
          const { readAttachment } = await import('../attachments/read-attachment.ts')
          const { attachment, imageBytes } = await readAttachment(name, file, closing.signal)
          await store.attachments.save(attachment, imageBytes)
          const { id, kind, mediaType, bytes } = attachment
          return { id, kind, name, mediaType, bytes }
        }),

      readImage({ attachmentId }) {
        const attachment = store.attachments.get(attachmentId)
        const bytes = store.attachments.imageBytes(attachmentId)
        if (!attachment || !bytes) throw new PleatError('not-found')
        return dataUrlOf(attachment.mediaType, bytes)
      },

      import: ({ uploadId, name }) =>
        uploads.take(uploadId, (file) => queueImport((sources) => sources.addUpload(name, file))),

      async export(input) {
        const { Exports } = await import('./exports.ts')
        return (exports ??= new Exports(store)).piece(input)
      },
    },

    importFiles: (paths) =>
      queueImport(async (sources) => {
        for (const path of paths) await sources.addPath(path)
      }),

    async close() {
      closing.abort(new PleatError('interrupted'))
      exports?.close()
      await Promise.all([lastImport, uploads.close()])
    },
  }
}
