import { setImmediate as pause } from 'node:timers/promises'
import type { Item } from '../../src/history/item.ts'
import type { Branch, Branches } from './branches.ts'
import type { SqliteHistory, Tables } from './sqlite-history.ts'

const ITEMS_PER_STEP = 64
const STEP_MS = 15

/** The only code that destroys text (H5). */
export class Eraser {
  readonly #tables: Tables
  readonly #branches: Branches

  constructor(tables: Tables, branches: Branches) {
    this.#tables = tables
    this.#branches = branches
  }

  /** Leaves a blank in each item's place, and removes every summary that could have seen one. */
  eraseItems(history: SqliteHistory, erased: readonly Item[]): void {
    const { db, items, folds } = this.#tables
    db.transaction(() => {
      for (const { id, seq } of erased) {
        const ownerId = history.ownerOf(seq)
        items.remove(ownerId, seq, seq + 1)
        items.put(ownerId, { id, seq, role: 'erased', text: '', tokens: 0 })
        for (const holder of this.#branches.holding(ownerId, seq)) {
          folds.erase(holder.id, seq, (card) => card.itemId === id)
          this.#branches.history(holder.id).voidWork()
        }
      }
    })
    this.#emptyLog()
  }

  /** They are gone at once; their text is gone when the promise resolves, or else at the next start. */
  async eraseConversations(ids: readonly string[]): Promise<void> {
    const { db } = this.#tables
    const listed = '(SELECT value FROM json_each(?))'
    const json = JSON.stringify(ids)
    db.transaction(() => {
      db.run(
        `UPDATE branches SET conversation_id = NULL, recall = NULL WHERE conversation_id IN ${listed}`,
        json,
      )
      db.run(`DELETE FROM conversations WHERE id IN ${listed}`, json)
      db.run(`DELETE FROM drafts WHERE conversation_id IN ${listed}`, json)
      db.run(`DELETE FROM outbox WHERE conversation_id IN ${listed}`, json)
      db.run(`DELETE FROM receipts WHERE result ->> '$.result.id' IN ${listed}`, json)
    })
    await this.#sweep()
  }

  /** Finishes what a crash interrupted: an import, or a deletion. */
  async eraseLeftovers(): Promise<void> {
    const staged = this.#tables.db.column<string>('SELECT id FROM conversations WHERE staged = 1')
    await (staged.length > 0 ? this.eraseConversations(staged) : this.#sweep())
  }

  /** Removes from ownerless branches all that no other branch refers to, in steps that keep the service responsive. */
  async #sweep(): Promise<void> {
    const { db } = this.#tables
    const ownerless = this.#branches.of(null)
    if (ownerless.length === 0) return
    for (let remaining = ownerless.length; remaining > 0; await pause()) {
      if (!db.sqlite.isOpen) return
      const until = performance.now() + STEP_MS
      db.transaction(() => {
        // Newest first, so that a branch goes before the one it refers to.
        while (remaining > 0 && performance.now() < until)
          if (this.#trim(ownerless[remaining - 1]!)) remaining--
      })
    }
    if (db.sqlite.isOpen) this.#emptyLog()
  }

  /** Takes one step, and says whether the branch is done. */
  #trim({ id, fork }: Branch): boolean {
    const { db, items, folds } = this.#tables
    const needed = db.value<number>('SELECT max(fork) FROM branches WHERE parent_id = ?', id)
    const keep = needed ?? fork
    const end = items.end(id) ?? fork
    if (end > keep) {
      items.remove(id, Math.max(keep, end - ITEMS_PER_STEP), end)
      return false
    }
    folds.erase(id, needed ?? -1, (card) => card.seq >= keep)
    folds.collect(id)
    if (needed === undefined) db.run('DELETE FROM branches WHERE id = ?', id)
    return true
  }

  /** Old versions of pages stay in the write-ahead log until it is emptied. */
  #emptyLog(): void {
    this.#tables.db.all('PRAGMA wal_checkpoint(TRUNCATE)')
  }
}
