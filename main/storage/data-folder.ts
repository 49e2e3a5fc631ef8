import {
  accessSync,
  closeSync,
  constants,
  mkdirSync,
  openSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { pathToFileURL } from 'node:url'
import { PleatError } from '../../src/failures/failure.ts'
import { lockFolder } from './folder-lock.ts'
import { EMPTY_INDEX, MIGRATIONS } from './schema.ts'

/** The only other writer is our own worker, which is worth waiting for. */
export const BUSY_TIMEOUT = 'PRAGMA busy_timeout = 60000'

/** Makes the folder if need be, and takes its lock. */
export async function claimFolder(folder: string): Promise<{ path: string; unlock: () => void }> {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const path = realpathSync(createPrivately(join(folder, 'pleat.db')))
  // SQLite would open it for reading and say nothing.
  accessSync(path, constants.W_OK)
  return { path, unlock: await lockFolder(createPrivately(join(folder, 'pleat.lock'))) }
}

/** Opens a database and brings it to the current version. Each migration is stored whole or not at all. */
export function openForWriting(path: string): DatabaseSync {
  return setUp(new DatabaseSync(path), (sqlite) => {
    sqlite.exec(BUSY_TIMEOUT)
    const version = versionOf(sqlite, 'main')
    if (version === 0) sqlite.exec('PRAGMA auto_vacuum = INCREMENTAL')
    sqlite.exec(`PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = ${8 * 2 ** 20};
      PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA secure_delete = FAST`)
    for (const [index, { adds, changes = '' }] of MIGRATIONS.entries()) {
      if (index >= version)
        sqlite.exec(`BEGIN; ${adds}; ${changes}; PRAGMA user_version = ${index + 1}; COMMIT`)
    }
  })
}

/**
 * A view of a database as of now, while a writer goes on. The file is attached behind a database in memory, which
 * gets the tables that an older version lacks, so that the same queries read any version and the file stays as it is.
 */
export function openForReading(path: string, besideWriter = false): DatabaseSync {
  const open = (parameters?: string, locking = 'NORMAL'): DatabaseSync =>
    setUp(new DatabaseSync(':memory:'), (sqlite) => {
      sqlite.exec(`${BUSY_TIMEOUT}; PRAGMA locking_mode = ${locking}`)
      if (parameters) sqlite.prepare('ATTACH ? AS file').run(`${pathToFileURL(path).href}?${parameters}`)
      sqlite.exec('BEGIN')
      for (const { adds } of MIGRATIONS.slice(parameters ? versionOf(sqlite, 'file') : 0)) sqlite.exec(adds)
      // It cannot finish the file's index, so it makes its own of what it is asked about.
      const hasOwnIndex = sqlite.prepare(`SELECT 1 FROM main.sqlite_schema WHERE name = 'unindexed'`).get()
      if (!hasOwnIndex && sqlite.prepare('SELECT 1 FROM unindexed').get()) sqlite.exec(EMPTY_INDEX)
    })

  if (!statOf(path)) return open()
  try {
    // If the writer's host has copied the folder, SQLite's own locks are gone. It would then take the shared memory
    // for abandoned and truncate it, which kills the writer.
    return open(besideWriter ? 'mode=ro&readonly_shm=1' : 'mode=ro')
  } catch {
    // SQLite could not make its files beside the database: the folder is read-only, or the disk is full.
    if (!statOf(`${path}-wal`)?.size) return open('immutable=1')
    if (statOf(`${path}-shm`)) return open('mode=ro&readonly_shm=1')
    // A copy that has the log and not its index. This is how SQLite builds one in memory.
    return open(`mode=ro&vfs=${process.platform === 'win32' ? 'win32' : 'unix'}-none`, 'EXCLUSIVE')
  }
}

function setUp(sqlite: DatabaseSync, prepare: (sqlite: DatabaseSync) => void): DatabaseSync {
  try {
    prepare(sqlite)
    return sqlite
  } catch (error) {
    sqlite.close()
    throw error
  }
}

/** Unlike `existsSync`, it does not take a folder that may not be read for an empty one. */
function statOf(path: string): Stats | undefined {
  return statSync(path, { throwIfNoEntry: false })
}

/** SQLite gives its log the mode of the database. An existing file is left alone: closing it would drop our locks. */
function createPrivately(path: string): string {
  if (!statOf(path)) closeSync(openSync(path, 'a', 0o600))
  return path
}

function versionOf(sqlite: DatabaseSync, schema: string): number {
  const version = Number(sqlite.prepare(`PRAGMA ${schema}.user_version`).get()?.user_version)
  if (version <= MIGRATIONS.length) return version
  throw new PleatError(
    'storage-too-new',
    `(Its format is ${version}; this version reads ${MIGRATIONS.length}.)`,
  )
}
