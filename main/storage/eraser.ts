import type { Item } from '../../src/history/item.ts'
import { createPacer } from '../../src/pace.ts'
import type { Branch, Branches } from './branches.ts'
import { wipePageGaps } from './page-gaps.ts'
import type { Segment, SqliteHistory, Tables } from './sqlite-history.ts'

const ITEMS_PER_STEP = 256
const RETRY_MS = 1000

/** An ownerless branch keeps its items before `keep`, if another branch needs any. */
interface Trim {
  id: number
  keep: number
  needed: boolean
}

/** The only code that destroys text (H5). */
export class Eraser {
  readonly #tables: Tables
  readonly #branches: Branches
  readonly #file: number | undefined
  #scrubbing: Promise<void> = Promise.resolve()

  constructor(tables: Tables, branches: Branches, file: number | undefined) {
    this.#file = file
    this.#tables = tables
    this.#branches = branches
  }

  /** Leaves a blank in each item's place, and removes every summary that could have seen one. Follow it with `scrub`. */
  eraseItems(history: SqliteHistory, erased: readonly Item[]): void {
    const { db, items, folds } = this.#tables
    db.transaction(() => {
      for (const { id, seq } of erased) {
        const ownerId = history.ownerOf(seq)
        items.remove(ownerId, seq, seq + 1)
        db.run('INSERT INTO scrubs VALUES (NULL, ?, ?, ?)', ownerId, seq, seq + 1)
        items.put(ownerId, { id, seq, role: 'erased', text: '', tokens: 0 })
        for (const holder of this.#branches.holding(ownerId, seq)) {
          folds.erase(holder.id, seq, (card) => card.itemId === id)
          this.#branches.history(holder.id).voidWork()
        }
      }
    })
  }

  /** Takes erased words out of the search index, the write-ahead log and the unused parts of pages. */
  scrub(): Promise<void> {
    const run = (): Promise<void> => this.#scrub()
    return (this.#scrubbing = this.#scrubbing.then(run, run))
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
      // Even with no items, a title or a draft has to leave the files.
      db.run('INSERT INTO scrubs VALUES (NULL, 0, 0, 0)')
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
    const trims = this.#planTrims()
    const pace = createPacer()
    for (const trim of trims) {
      do await pace()
      while (db.sqlite.isOpen && !db.transaction(() => this.#trim(trim)))
    }
    await this.scrub()
  }

  /** Newest first, so that a branch goes before the one it refers to. */
  #planTrims(): Trim[] {
    const unneeded = new Set<number>()
    return this.#branches
      .of(null)
      .toReversed()
      .map(({ id, fork }) => {
        const sql = 'SELECT id, fork FROM branches WHERE parent_id = ? ORDER BY fork DESC'
        const last = this.#tables.db
          .all<Pick<Branch, 'id' | 'fork'>>(sql, id)
          .find((child) => !unneeded.has(child.id))
        if (!last) unneeded.add(id)
        return { id, keep: last?.fork ?? fork, needed: last !== undefined }
      })
  }

  /** Takes one step, and says whether the branch is done. */
  #trim({ id, keep, needed }: Trim): boolean {
    const { db, items, folds } = this.#tables
    const end = items.end(id) ?? keep
    if (end > keep) {
      const from = Math.max(keep, end - ITEMS_PER_STEP)
      items.remove(id, from, end)
      db.run('INSERT INTO scrubs VALUES (NULL, ?, ?, ?)', id, from, end)
      return false
    }
    folds.erase(id, needed ? keep : -1, (card) => card.seq >= keep)
    folds.collect(id)
    if (!needed) db.run('DELETE FROM branches WHERE id = ?', id)
    return true
  }

  async #scrub(): Promise<void> {
    const { db, index } = this.#tables
    if (!db.sqlite.isOpen) return
    const due = db.all<Segment & { n: number }>(
      'SELECT n, branch_id AS branchId, first AS "from", end AS "to" FROM scrubs',
    )
    if (due.length === 0) return
    const pace = createPacer()
    for (const steps of [index.removeInSteps(due), index.purgeInSteps()]) {
      while (!db.transaction(() => steps.next().done)) {
        await pace()
        if (!db.sqlite.isOpen) return
      }
    }
    if (await this.#wipeFiles(pace)) db.run('DELETE FROM scrubs WHERE n <= ?', due.at(-1)!.n)
    else if (db.sqlite.isOpen) setTimeout(() => void this.scrub().catch(() => {}), RETRY_MS).unref()
  }

  /** Says whether it finished. A reader in another process keeps the log from being emptied until it is done. */
  async #wipeFiles(pace: () => Promise<void>): Promise<boolean> {
    const { db } = this.#tables
    if (this.#file === undefined) return true
    const steps = wipePageGaps(this.#file, db.value<number>('PRAGMA page_size')!)
    while (db.sqlite.isOpen && db.value('PRAGMA wal_checkpoint(TRUNCATE)') === 0) {
      const { done } = steps.next()
      // A cached page would bring its old gap back with the next write.
      db.run('PRAGMA shrink_memory')
      if (done) return true
      await pace()
    }
    return false
  }
}
