import { randomUUID } from 'node:crypto'
import { closeSync, fstatSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { BACKUP_HEADER, type BackupSetup } from '../../src/formats/backup.ts'
import type { BackupReport } from '../../src/protocol/backup.ts'
import type { Job, JobDefinition } from '../storage/job.ts'
import type { Store } from '../storage/store.ts'
import { ArchiveWriter } from '../transfer/archive-writer.ts'

const WRITE_LENGTH = 256 * 1024

/** It writes what Pleat shows, not the database's pages, so deleted text cannot be in it (H5). */
export const backupJob: JobDefinition<string, BackupReport> = {
  name: 'backup',
  readOnly: true,
  async run(job, path) {
    // An earlier backup of that name stays whole until this one is.
    const partial = `${path}.${randomUUID().slice(0, 8)}.partial`
    const file = openSync(partial, 'wx', 0o600)
    try {
      let report: BackupReport
      try {
        report = { path, conversations: await writeBackup(job, file), bytes: fstatSync(file).size }
        fsyncSync(file)
      } finally {
        closeSync(file)
      }
      renameSync(partial, path)
      return report
    } finally {
      rmSync(partial, { force: true })
    }
  },
}

async function writeBackup({ store, signal }: Job, file: number): Promise<number> {
  const ids =
    'SELECT id FROM conversations WHERE parent_id IS NULL AND batch NOT IN staged_batches ORDER BY rowid'
  let text = `[${JSON.stringify({ ...BACKUP_HEADER, ...setupOf(store) })}`
  let count = 0
  for (const id of store.db.column<string>(ids)) {
    await nextTurn()
    signal.throwIfAborted()
    // A store in memory has no snapshot, so one can be deleted meanwhile.
    const conversation = store.conversations.find(id)
    if (!conversation) continue
    if (!conversation.hidden) count++
    for (const element of new ArchiveWriter(store, id, true).asElements()) {
      if ((text += `,\n${JSON.stringify(element)}`).length < WRITE_LENGTH) continue
      writeFileSync(file, text)
      text = ''
    }
  }
  writeFileSync(file, `${text}]\n`)
  return count
}

function setupOf({ db, projects }: Store): BackupSetup {
  return {
    settings: db.records<BackupSetup['settings']>(
      'SELECT json_group_object(key, json(value)) FROM settings',
    )[0]!,
    projects: projects.all(),
  }
}
