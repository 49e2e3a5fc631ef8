import { existsSync, realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import { PleatError } from '../../src/failures/failure.ts'
import type { BackupReport } from '../../src/protocol/backup.ts'
import type { Store } from '../storage/store.ts'

/** Writes everything but keys to one file, as of one moment. Without a path, it goes to the user's downloads. */
export async function backUp(store: Store, dataDir?: string, path = datedDownload()): Promise<BackupReport> {
  const { backupJob } = await import('./backup-job.ts')
  try {
    // A mistyped or unmounted folder reads as empty, and its backup would replace a good one.
    if (dataDir !== undefined && !existsSync(join(dataDir, 'pleat.db')))
      throw new PleatError('backup-failed', `(There is no Pleat data in ${dataDir}.)`)
    return await store.worker.run(backupJob, checkedTarget(path, dataDir))
  } catch (error) {
    if (error instanceof PleatError || !(error instanceof Error)) throw error
    // The system's message ends with the name of our temporary file.
    throw new PleatError('backup-failed', `(${path}: ${error.message.split(',')[0]})`)
  }
}

function datedDownload(): string {
  const downloads = join(homedir(), 'Downloads')
  const now = new Date().toLocaleString('sv').replaceAll(/\D/g, '-')
  return join(existsSync(downloads) ? downloads : homedir(), `pleat-backup-${now}.json`)
}

/** The backup replaces what is at the path, which must not be a device, a folder or one of Pleat's own files. */
function checkedTarget(path: string, dataDir: string | undefined): string {
  const existing = statSync(path, { throwIfNoEntry: false })
  if (existing && !existing.isFile()) throw new Error('that is not a file')
  const target = existing ? realpathSync(path) : join(realpathSync(dirname(resolve(path))), basename(path))
  const isOwn = dataDir !== undefined && existsSync(dataDir) && dirname(target) === realpathSync(dataDir)
  if (isOwn && /^pleat\.(?:db|lock)/i.test(basename(target))) throw new Error('Pleat uses that file')
  return target
}
