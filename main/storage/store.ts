import { join } from 'node:path'
import { PleatError } from '../../src/failures/failure.ts'
import { Attachments } from './attachments.ts'
import { Branches } from './branches.ts'
import { BulkWorker, type WorkerSetup } from './bulk-worker.ts'
import { Conversations } from './conversations.ts'
import { claimFolder, openForReading, openForWriting } from './data-folder.ts'
import { Database } from './database.ts'
import { Eraser } from './eraser.ts'
import { FoldRecords } from './fold-records.ts'
import { hasWriter } from './folder-lock.ts'
import { Items } from './items.ts'
import { Outbox } from './outbox.ts'
import { PinMarks } from './pin-marks.ts'
import { Projects } from './projects.ts'
import { Receipts } from './receipts.ts'
import { SearchIndex } from './search-index.ts'
import { explainStorageError, isDiskFull } from './storage-error.ts'
import { indexJob, Upkeep } from './upkeep.ts'
import { claim, createPriority, giveWay } from './write-priority.ts'

/** Everything that is stored, in one SQLite database. */
export class Store {
  readonly db: Database
  readonly conversations: Conversations
  readonly branches: Branches
  readonly items: Items
  readonly folds: FoldRecords
  readonly pins: PinMarks
  readonly index: SearchIndex
  readonly attachments: Attachments
  readonly outbox: Outbox
  readonly projects: Projects
  readonly receipts: Receipts
  readonly eraser: Eraser
  readonly worker: BulkWorker
  readonly upkeep: Upkeep
  #unlock: (() => void) | undefined

  /** Without a folder, nothing outlasts the process. It throws a `PleatError` that names what is wrong. */
  static async open(folder?: string, readOnly = false): Promise<Store> {
    try {
      if (folder !== undefined && readOnly)
        return new Store(reader(join(folder, 'pleat.db'), await hasWriter(join(folder, 'pleat.lock'))))
      const store = folder === undefined ? new Store() : await Store.#openAsWriter(folder)
      store.upkeep.start()
      return store
    } catch (error) {
      throw explainStorageError(error, folder)
    }
  }

  static forJob({ path, priority }: WorkerSetup, readOnly = false): Store {
    if (readOnly) return new Store(reader(path))
    return new Store(new Database(openForWriting(path), { beforeWrite: () => giveWay(priority) }))
  }

  static async #openAsWriter(folder: string): Promise<Store> {
    const { path, unlock } = await claimFolder(folder)
    let store: Store | undefined
    try {
      const priority = createPriority()
      const db = new Database(openForWriting(path), { beforeWrite: () => claim(priority) })
      store = new Store(db, { path, priority })
    } catch (error) {
      if (!isDiskFull(error)) throw error
      // With no room for the log or a migration, all can still be read and exported.
      store = new Store(reader(path, false, new PleatError('storage-full', 'Then start Pleat again.')))
    } finally {
      if (store) store.#unlock = unlock
      else unlock()
    }
    return store
  }

  constructor(db = new Database(openForWriting(':memory:')), worker?: WorkerSetup) {
    this.db = db
    this.worker = new BulkWorker(this, worker)
    this.upkeep = new Upkeep(this)
    this.index = new SearchIndex(db)
    this.attachments = new Attachments(db)
    this.items = new Items(db, this.index, this.attachments, () => this.upkeep.schedule())
    this.folds = new FoldRecords(db)
    this.pins = new PinMarks(db)
    this.branches = new Branches(this)
    this.conversations = new Conversations(db, this.branches)
    this.outbox = new Outbox(db, this.attachments)
    this.projects = new Projects(db)
    this.receipts = new Receipts(db)
    this.eraser = new Eraser(this)
  }

  /** JSON values by key. Never a secret. */
  readonly settings = {
    get: (key: string): unknown => this.db.records('SELECT value FROM settings WHERE key = ?', key)[0],
    set: (key: string, value: unknown): void => {
      if (value === undefined) this.db.run('DELETE FROM settings WHERE key = ?', key)
      else this.db.run('REPLACE INTO settings VALUES (?, ?)', key, JSON.stringify(value))
    },
  }

  /** `work` must be synchronous. All of it is stored or none, and once stored it survives a power cut (H3). */
  transaction<Result>(work: () => Result): Result {
    return this.db.syncedTransaction(work)
  }

  /** Has the worker index what is left of a branch, or of all. Without this, the first look at the index does it. */
  async indexed(branchId?: number): Promise<void> {
    const segments = branchId === undefined ? undefined : this.branches.history(branchId).segments
    if (this.items.nextUnindexed(segments) === undefined) return
    if (this.db.readOnly) this.items.indexNow(segments)
    else await this.worker.run(indexJob, segments)
  }

  async close(): Promise<void> {
    await this.upkeep.finish()
    await this.worker.stop()
    this.db.close()
    this.#unlock?.()
    this.#unlock = undefined
  }
}

function reader(path: string, besideWriter = false, refusal = new PleatError('storage-read-only')): Database {
  return new Database(openForReading(path, besideWriter), { refusal })
}
