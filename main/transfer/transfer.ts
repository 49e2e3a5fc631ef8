import { setImmediate as nextTurn } from 'node:timers/promises'
import { PleatError } from '../../src/failures/failure.ts'
import type { BackupSetup } from '../../src/formats/backup.ts'
import type { Handlers } from '../../src/protocol/commands.ts'
import type { AppEvent } from '../../src/protocol/events.ts'
import type { ImportProgress, ImportReport } from '../../src/protocol/transfer.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { Store } from '../storage/store.ts'
import { createAnalyzer } from './analyzer.ts'
import { type AttachmentHandlers, attachmentHandlers } from './attachment-handlers.ts'
import { Exports } from './exports.ts'
import { type ImportInput, importJob } from './import-job.ts'
import { Uploads } from './uploads.ts'

export interface TransferParts {
  store: Store
  counter: () => Promise<TokenCounter>
  emit: (event: AppEvent) => void
  /** An import has changed this conversation's branches, messages, settings or draft. */
  reload: (conversationId: string) => void
  /** Takes what a backup holds besides conversations. Returns how many providers and tool servers now wait for the user. */
  restoreSetup: (setup: BackupSetup) => number
}

export interface Transfer {
  handlers: Handlers<'upload' | 'import' | 'export'> & AttachmentHandlers
  /** All or nothing, across all the files. A path can be a JSON file, a zip or a folder. */
  importFiles: (paths: string[], options?: { projectId?: string }) => Promise<ImportReport>
  /** Interrupts an import, which then leaves nothing. */
  close: () => Promise<void>
}

/** Files in and out: uploads, attachments, imports and exports. */
export function createTransfer(parts: TransferParts): Transfer {
  const { store, emit } = parts
  const uploads = new Uploads()
  const exports = new Exports(store)
  const closing = new AbortController()

  async function runImport(input: ImportInput): Promise<ImportReport> {
    if (input.projectId && !store.projects.find(input.projectId))
      throw new PleatError('not-found', '(There is no such project.)')
    const main = {
      restoreSetup: async (setup: BackupSetup) => parts.restoreSetup(setup),
      progress: async (progress: ImportProgress) => emit({ type: 'import', progress }),
      // The counter loads while the worker starts.
      analyze: createAnalyzer(nextTurn().then(parts.counter)),
    }
    try {
      const { report, changed } = await store.worker.run(importJob, input, { main, signal: closing.signal })
      for (const id of changed) parts.reload(id)
      await main.progress({ done: 1, conversations: report.conversations.length })
      emit({ type: 'reset' })
      return report
    } finally {
      // It may have left long texts to index, or its rows to sweep away.
      store.upkeep.schedule()
    }
  }

  return {
    handlers: {
      ...attachmentHandlers(store, uploads, closing.signal),

      upload: ({ uploadId, offset, base64 }) =>
        uploads.write(uploadId, offset, Buffer.from(base64, 'base64')),

      import: ({ uploadId, name = 'The file', files, projectId }) =>
        uploads.take(uploadId, async (upload) => {
          const { size: total } = await upload.stat()
          let end = 0
          const given = (files ?? [{ name, size: total }]).map(({ name: own, size }) => ({
            name: own,
            upload: { fd: upload.fd, start: (end += size) - size, size },
          }))
          if (end !== total)
            throw new PleatError('invalid-input', 'The sizes in `files` must add up to that of the upload.')
          return runImport({ files: given, projectId })
        }),

      export: (input) => exports.piece(input),
    },

    importFiles: (paths, { projectId } = {}) =>
      runImport({ files: paths.map((name) => ({ name })), projectId }),

    async close() {
      closing.abort(new PleatError('interrupted'))
      exports.close()
      await uploads.close()
    },
  }
}
