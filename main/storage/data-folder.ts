import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { PleatError } from '../../src/failures/failure.ts'
import { MIGRATIONS } from './schema.ts'
import { explainStorageError } from './storage-error.ts'

export interface OpenFolder {
  sqlite: DatabaseSync
  /** A writer's own descriptor of the database file. */
  file?: number
  close(): void
}

/** Opens the database at the current version. Without a folder, or when only reading an empty one, it is in memory. */
export function openDataFolder(folder: string | undefined, readOnly: boolean): OpenFolder {
  const opened: DatabaseSync[] = []
  const open = (path: string): DatabaseSync => {
    opened.unshift(new DatabaseSync(path, { readOnly: readOnly && path !== ':memory:' }))
    return opened[0]!
  }
  let file: number | undefined
  const close = (): void => {
    for (const database of opened.splice(0)) database.close()
    // Last, since closing any descriptor of a file drops the process's locks on it.
    if (file !== undefined) closeSync(file)
    file = undefined
  }

  try {
    if (folder !== undefined && !readOnly) {
      mkdirSync(folder, { recursive: true, mode: 0o700 })
      // The system drops this lock when the process dies, however it dies.
      open(createPrivately(join(folder, 'pleat.lock'))).exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
      const sqlite = migrate(open(createPrivately(join(folder, 'pleat.db'))))
      file = openSync(join(folder, 'pleat.db'), 'r+')
      return { sqlite, file, close }
    }
    if (folder !== undefined && existsSync(join(folder, 'pleat.db'))) {
      const sqlite = open(join(folder, 'pleat.db'))
      // One read transaction gives a reader one consistent view while a writer goes on.
      sqlite.exec('PRAGMA busy_timeout = 5000; BEGIN')
      if (versionOf(sqlite) > 0) return { sqlite, close }
    }
    return { sqlite: migrate(open(':memory:')), close }
  } catch (error) {
    close()
    throw explainStorageError(error, folder)
  }
}

/** SQLite gives its log the mode of the database. An existing file is left alone: closing it would drop our locks. */
function createPrivately(path: string): string {
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600))
  return path
}

function versionOf(sqlite: DatabaseSync): number {
  const version = Number(sqlite.prepare('PRAGMA user_version').get()?.user_version)
  if (version > MIGRATIONS.length) {
    throw new PleatError(
      'storage-too-new',
      `(Its format is ${version}; this version reads ${MIGRATIONS.length}.)`,
    )
  }
  return version
}

function migrate(sqlite: DatabaseSync): DatabaseSync {
  const version = versionOf(sqlite)
  sqlite.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON')
  for (const [index, migration] of MIGRATIONS.entries()) {
    if (index >= version) sqlite.exec(`BEGIN; ${migration}; PRAGMA user_version = ${index + 1}; COMMIT`)
  }
  return sqlite
}
