import { accessSync, closeSync, constants, mkdirSync, openSync, realpathSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { pathToFileURL } from 'node:url'
import { PleatError } from '../../src/failures/failure.ts'
import { MOST_PAGES } from './page-gaps.ts'
import { MIGRATIONS } from './schema.ts'
import { explainStorageError } from './storage-error.ts'
import { WriteAheadLog } from './write-ahead-log.ts'

/** What a writer has beside its connection. */
export interface WrittenFiles {
  log: WriteAheadLog
  /** Of the database file. */
  descriptor: number
}

export interface OpenFolder {
  sqlite: DatabaseSync
  files?: WrittenFiles
  close(): void
}

/** Closing any descriptor of a file drops all of the process's locks on it, so ours outlast its last connection. */
const openFiles = new Map<string, { connections: number; descriptors: number[] }>()

/** Opens the database at the current version. Without a folder, or when only reading an empty one, it is in memory. */
export function openDataFolder(folder: string | undefined, readOnly: boolean): OpenFolder {
  const undo: (() => void)[] = []
  const close = (): void => {
    for (const step of undo.splice(0).toReversed()) step()
  }
  const open = (path: string | URL): DatabaseSync => {
    const sqlite = new DatabaseSync(path, { readOnly: readOnly && path !== ':memory:' })
    undo.push(() => sqlite.close())
    return sqlite
  }

  try {
    if (folder !== undefined && !readOnly) {
      mkdirSync(folder, { recursive: true, mode: 0o700 })
      // The system drops this lock when the process dies, however it dies.
      open(createPrivately(join(folder, 'pleat.lock'))).exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
      const path = realpathSync(createPrivately(join(folder, 'pleat.db')))
      const descriptor = openSync(path, 'r+')
      undo.push(share(path, descriptor))
      const sqlite = migrate(open(path))
      return { sqlite, files: { log: new WriteAheadLog(sqlite, path), descriptor }, close }
    }
    if (folder !== undefined && exists(join(folder, 'pleat.db'))) {
      const path = realpathSync(join(folder, 'pleat.db'))
      undo.push(share(path))
      const sqlite = open(isFrozen(path) ? new URL('?immutable=1', pathToFileURL(path)) : path)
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

/** Counts a connection to the file, and returns the function to call once that has closed. */
function share(path: string, ...descriptors: number[]): () => void {
  const file = openFiles.get(path) ?? { connections: 0, descriptors: [] }
  openFiles.set(path, file)
  file.connections++
  file.descriptors.push(...descriptors)
  return () => {
    if (--file.connections > 0) return
    openFiles.delete(path)
    for (const descriptor of file.descriptors) closeSync(descriptor)
  }
}

/** Unlike `existsSync`, it does not take a folder that may not be read for an empty one. */
function exists(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false }) !== undefined
}

/** A database without a log, where none can be made, as on a backup. SQLite reads that only if told it cannot change. */
function isFrozen(path: string): boolean {
  try {
    accessSync(dirname(path), constants.W_OK)
    return false
  } catch {
    return !exists(`${path}-wal`)
  }
}

/** SQLite gives its log the mode of the database. An existing file is left alone: closing it would drop our locks. */
function createPrivately(path: string): string {
  if (!exists(path)) closeSync(openSync(path, 'a', 0o600))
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
  sqlite.exec(`PRAGMA max_page_count = ${MOST_PAGES}`)
  for (const [index, migration] of MIGRATIONS.entries()) {
    if (index >= version) sqlite.exec(`BEGIN; ${migration}; PRAGMA user_version = ${index + 1}; COMMIT`)
  }
  return sqlite
}
