import { BUSY_TIMEOUT } from './data-folder.ts'
import type { Database } from './database.ts'
import type { JobDefinition } from './job.ts'

/** A rewrite keeps the write lock and cannot be interrupted. Up to this size it takes about a second. */
const LARGEST_REWRITTEN_WHEN_IDLE = 32 * 2 ** 20
/** The log and a temporary file each take a copy of the database. */
const ROOM_FOR_REWRITE = 2.2
const PAGES_PER_STEP = 32

type ScrubOutcome = 'done' | 'left-for-closing' | 'being-read' | 'no-room'

/**
 * Takes deleted text out of the files, and gives the space back (H5). Removing rows leaves words in the index and old
 * copies in the unused parts of pages, so it ends by having SQLite rewrite both.
 */
export const scrubJob: JobDefinition<{ closing: boolean }, ScrubOutcome> = {
  name: 'scrub',
  exclusive: true,
  async run(job, { closing }) {
    const { db, eraser, index } = job.store
    const lastDeletion = db.value<number>('SELECT max(n) FROM scrubs')
    // Small steps and a short log need little room, so that deleting helps on a disk that is nearly full.
    db.exec(`PRAGMA wal_autocheckpoint = ${2 * PAGES_PER_STEP}`)
    if (!emptyLog(db)) return 'being-read'
    await job.write(eraser.sweepInSteps(), 0)
    await job.write(shrinkInSteps(db), 0)
    if (!emptyLog(db)) return 'being-read'
    if (lastDeletion === undefined) return 'done'

    const bytes = (pragma(db, 'page_count') - pragma(db, 'freelist_count')) * pragma(db, 'page_size')
    if (db.freeBytes() < bytes * ROOM_FOR_REWRITE) return 'no-room'
    if (!closing && bytes > LARGEST_REWRITTEN_WHEN_IDLE) return 'left-for-closing'
    // A database in memory leaves no file behind.
    if (db.sqlite.location()) {
      index.rewrite()
      // A file of version 1 could not shrink in steps. The rewrite changes that.
      db.exec('PRAGMA auto_vacuum = INCREMENTAL; VACUUM')
      if (!emptyLog(db)) return 'being-read'
    }
    db.run('DELETE FROM scrubs WHERE n <= ?', lastDeletion)
    return 'done'
  },
}

function pragma(db: Database, name: string): number {
  return Number(db.sqlite.prepare(`PRAGMA ${name}`).get()?.[name])
}

function* shrinkInSteps(db: Database): Generator<void> {
  while (pragma(db, 'auto_vacuum') > 0 && pragma(db, 'freelist_count') > 0) {
    yield db.exec(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`)
  }
}

/** Says whether it could. It would keep the write lock while it waited for a reader, so it hardly waits. */
function emptyLog(db: Database): boolean {
  db.exec('PRAGMA busy_timeout = 100')
  try {
    return db.value('PRAGMA wal_checkpoint(TRUNCATE)') === 0
  } finally {
    db.exec(BUSY_TIMEOUT)
  }
}
