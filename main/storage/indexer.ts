import { bodyOf, type Item, isMessage } from '../../src/history/item.ts'
import type { SearchIndex } from '../search/search-index.ts'
import type { Database } from './database.ts'

/** What is left to do for an item. It is stored with it, so a crash forgets nothing. */
export const Due = { nothing: 0, ending: 1, indexingInSteps: 2, indexing: 3 } as const

/** Characters indexed in one go. A longer item is indexed in steps. */
const MOST_AT_ONCE = 32_000
const PAUSE_MS = 250

export interface Placed {
  branchId: number
  item: Item
}

/** Keeps the search index in step with the items. A turn leaves its messages for a pause, or for whoever needs them. */
export class Indexer {
  readonly #db: Database
  readonly #index: SearchIndex
  readonly #itemAt: (key: number) => Placed
  #waiting = { from: Infinity, length: 0 }
  #timer: NodeJS.Timeout | undefined

  constructor(db: Database, index: SearchIndex, itemAt: (key: number) => Placed) {
    this.#db = db
    this.#index = index
    this.#itemAt = itemAt
    // A rollback can undo a batch.
    db.track({ clear: () => (this.#waiting.from = 0) })
  }

  /** Call in the transaction that stores a finished item, and store the result with it. */
  admit({ branchId, item }: Placed, when: 'now' | 'later'): number {
    if (!isMessage(item)) return Due.nothing
    const { length } = bodyOf(item)
    if (length > MOST_AT_ONCE) return Due.indexingInSteps
    if (when === 'now') {
      this.#index.add(branchId, item)
      return Due.nothing
    }
    if (this.#waiting.length + length > MOST_AT_ONCE) this.catchUp()
    this.#waiting = { from: Math.min(this.#waiting.from, item.seq), length: this.#waiting.length + length }
    if (!this.#timer) this.#timer = setTimeout(() => this.#afterPause(), PAUSE_MS).unref()
    return Due.indexing
  }

  /** Indexes the items left for later, unless all of them are at position `end` or after. */
  catchUp(end = Infinity): void {
    if (this.#waiting.from < end) this.#indexWaiting()
  }

  /** Also indexes what an earlier process left. */
  async recover(): Promise<void> {
    this.#indexWaiting()
    await this.finishLongItems()
  }

  async finishLongItems(): Promise<void> {
    const pace = this.#db.pacer()
    for (const key of keysWith(this.#db, Due.indexingInSteps)) {
      // It may be erased, or the database closed, between any two steps.
      const isDue = (): boolean =>
        this.#db.sqlite.isOpen &&
        this.#db.value('SELECT unfinished FROM items WHERE key = ?', key) === Due.indexingInSteps
      if (!isDue()) continue
      const { branchId, item } = this.#itemAt(key)
      const steps = this.#index.addInSteps(branchId, item)
      while (isDue() && !this.#db.transaction(() => steps.next().done)) await pace()
      if (isDue()) this.#markDone(key)
    }
  }

  #indexWaiting(): void {
    const keys = keysWith(this.#db, Due.indexing)
    if (keys.length > 0) {
      this.#db.transaction(() => {
        for (const key of keys) this.#markDone(key)
        for (const { branchId, item } of keys.map(this.#itemAt)) this.#index.add(branchId, item)
      })
    }
    this.#waiting = { from: Infinity, length: 0 }
  }

  #afterPause(): void {
    this.#timer = undefined
    try {
      if (this.#db.sqlite.isOpen) this.catchUp()
    } catch {
      // Whoever needs the index next meets the same fault, and reports it.
    }
  }

  #markDone(key: number): void {
    this.#db.run(`UPDATE items SET unfinished = ${Due.nothing} WHERE key = ?`, key)
  }
}

export function keysWith(db: Database, due: number): number[] {
  return db.column('SELECT key FROM items WHERE unfinished > 0 AND unfinished = ?', due)
}
