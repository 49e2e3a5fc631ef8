import type { BackupSetup } from '../../src/formats/backup.ts'
import type { Item } from '../../src/history/item.ts'
import type { ImportProgress, ImportReport } from '../../src/protocol/transfer.ts'
import type { JobDefinition } from '../storage/job.ts'
import type { Analysis } from './analyzer.ts'
import type { Given } from './sources.ts'

/** What an import asks of the main thread. */
export interface ImportCalls {
  analyze(items: Item[]): Promise<Analysis[]>
  progress(progress: ImportProgress): Promise<void>
  restoreSetup(setup: BackupSetup): Promise<number>
}

export interface ImportInput {
  files: Given[]
  projectId?: string
}

export interface ImportResult {
  report: ImportReport
  /** Conversations that were here already and have changed. */
  changed: string[]
}

export const importJob: JobDefinition<ImportInput, ImportResult, ImportCalls> = {
  name: 'import',
  exclusive: true,
  // Only the thread that runs it loads the readers.
  run: async (job, input) => (await import('./run-import.ts')).runImport(job, input),
}
