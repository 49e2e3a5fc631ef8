import { SearchIndex } from '../search/search-index.ts'
import { Attachments } from './attachments.ts'
import { Branches } from './branches.ts'
import { Conversations } from './conversations.ts'
import { openDataFolder, type OpenFolder } from './data-folder.ts'
import { Database } from './database.ts'
import { Eraser } from './eraser.ts'
import { FoldRecords } from './fold-records.ts'
import { Items } from './items.ts'
import { Outbox } from './outbox.ts'
import { Receipts } from './receipts.ts'

/** Everything that is stored, in one SQLite database. */
export class Store {
  readonly conversations: Conversations
  readonly branches: Branches
  readonly items: Items
  readonly folds: FoldRecords
  readonly index: SearchIndex
  readonly attachments: Attachments
  readonly outbox: Outbox
  readonly receipts: Receipts
  readonly eraser: Eraser
  readonly #folder: OpenFolder
  readonly db: Database

  /** Without a folder, nothing outlasts the process. */
  constructor(dataDir?: string, readOnly = false) {
    this.#folder = openDataFolder(dataDir, readOnly)
    const db = (this.db = new Database(this.#folder.sqlite, this.#folder.files?.log))
    this.index = new SearchIndex(db.sqlite)
    this.attachments = new Attachments(db)
    this.items = new Items(db, this.index, this.attachments)
    this.folds = new FoldRecords(db)
    const tables = { db, items: this.items, folds: this.folds, index: this.index }
    this.branches = new Branches(tables)
    this.conversations = new Conversations(db, this.branches)
    this.outbox = new Outbox(db, this.attachments)
    this.receipts = new Receipts(db)
    this.eraser = new Eraser(tables, this.branches, this.attachments, this.#folder.files)
  }

  /** JSON values by key. Never a secret. */
  readonly settings = {
    get: (key: string): unknown => this.db.records('SELECT value FROM settings WHERE key = ?', key)[0],
    set: (key: string, value: unknown): void => {
      if (value === undefined) this.db.run('DELETE FROM settings WHERE key = ?', key)
      else this.db.run('REPLACE INTO settings VALUES (?, ?)', key, JSON.stringify(value))
    },
  }

  /** `work` must be synchronous. All of it is stored, or none. */
  transaction<Result>(work: () => Result): Result {
    return this.db.transaction(work)
  }

  async close(): Promise<void> {
    await this.#folder.files?.log.close()
    try {
      this.items.saveEndings()
      this.items.indexer.catchUp()
    } catch {
      // The next start finishes both.
    }
    this.#folder.close()
  }
}
