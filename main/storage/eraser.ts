import { fdatasync } from 'node:fs'
import { promisify } from 'node:util'
import type { Item } from '../../src/history/item.ts'
import { runPaced } from '../../src/pace.ts'
import type { Attachments } from './attachments.ts'
import type { Branches } from './branches.ts'
import type { WrittenFiles } from './data-folder.ts'
import { wipePageGaps } from './page-gaps.ts'
import type { Segment, SqliteHistory, Tables } from './sqlite-history.ts'

const ITEMS_PER_STEP = 256
const CONVERSATIONS_PER_STEP = 200
const RETRY_MS = 1000

/** The only code that destroys text (H5). */
export class Eraser {
  readonly #tables: Tables
  readonly #branches: Branches
  readonly #attachments: Attachments
  readonly #files: WrittenFiles | undefined
  #scrubbing: Promise<void> = Promise.resolve()

  constructor(tables: Tables, branches: Branches, attachments: Attachments, files: WrittenFiles | undefined) {
    this.#tables = tables
    this.#branches = branches
    this.#attachments = attachments
    this.#files = files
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
    this.#disown(ids)
    await this.#run(this.#sweep())
    await this.scrub()
  }

  /** Erases what an import has not published, and finishes a deletion that a crash interrupted. */
  async eraseLeftovers(): Promise<void> {
    await this.#run(this.#disownStaged())
    await this.#run(this.#sweep())
    await this.scrub()
  }

  #run(steps: Generator<void>): Promise<void> {
    const { db } = this.#tables
    return runPaced(db.inTransactions(steps), db.pacer())
  }

  /** Removes conversations, and leaves their branches ownerless. */
  #disown(ids: readonly string[]): void {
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
      for (const id of ids) this.#attachments.eraseDraft(id)
      db.run(`DELETE FROM receipts WHERE result ->> '$.result.id' IN ${listed}`, json)
    })
  }

  *#disownStaged(): Generator<void> {
    const { db } = this.#tables
    const sql = `SELECT id FROM conversations WHERE batch > 0 AND batch IN staged_batches LIMIT ${CONVERSATIONS_PER_STEP}`
    for (let ids; (ids = db.column<string>(sql)).length > 0;) yield this.#disown(ids)
    db.run('DELETE FROM staged_batches')
  }

  /** Removes from ownerless branches all that no other branch refers to. A branch goes before its parent. */
  *#sweep(): Generator<void> {
    const sql = 'SELECT id FROM branches WHERE conversation_id IS NULL AND id < ? ORDER BY id DESC LIMIT 1'
    for (
      let id: number | undefined = Infinity;
      (id = this.#tables.db.value<number>(sql, id)) !== undefined;
    ) {
      while (!this.#trim(id)) yield
      yield
    }
  }

  /** Takes one step, and says whether the branch is done. */
  #trim(id: number): boolean {
    const { db, items, folds } = this.#tables
    const neededUpTo = db.value<number>('SELECT max(fork) FROM branches WHERE parent_id = ?', id)
    const keep = neededUpTo ?? this.#branches.get(id)?.fork ?? 0
    const end = items.end(id) ?? keep
    if (end > keep) {
      const from = Math.max(keep, end - ITEMS_PER_STEP)
      items.remove(id, from, end)
      db.run('INSERT INTO scrubs VALUES (NULL, ?, ?, ?)', id, from, end)
      return false
    }
    folds.erase(id, neededUpTo ?? -1, (card) => card.seq >= keep)
    folds.collect(id)
    if (neededUpTo === undefined) db.run('DELETE FROM branches WHERE id = ?', id)
    return true
  }

  async #scrub(): Promise<void> {
    const { db, index } = this.#tables
    if (!db.sqlite.isOpen) return
    const due = db.all<Segment & { n: number }>(
      'SELECT n, branch_id AS branchId, first AS "from", end AS "to" FROM scrubs',
    )
    await this.#run(this.#attachments.dropInSteps())
    if (due.length === 0) return
    await this.#run(index.removeInSteps(due))
    await this.#run(index.purgeInSteps())
    const wiped = await this.#wipeFiles()
    if (!db.sqlite.isOpen) return
    if (wiped) db.run('DELETE FROM scrubs WHERE n <= ?', due.at(-1)!.n)
    else setTimeout(() => void this.scrub().catch(() => {}), RETRY_MS).unref()
  }

  /** Says whether it finished. It cannot while another process reads from the log. */
  async #wipeFiles(): Promise<boolean> {
    const { db } = this.#tables
    if (!this.#files || !db.sqlite.isOpen) return true
    const { log, descriptor } = this.#files
    const steps = wipePageGaps(descriptor, db.value<number>('PRAGMA page_size')!)
    for (const pace = db.pacer(); await log.empty(); await pace()) {
      // Something may have been written since the log was emptied.
      const done = db.transaction(() => log.isEmpty && steps.next().done)
      // A cached page would bring its old gap back with the next write.
      db.run('PRAGMA shrink_memory')
      if (!done) continue
      await promisify(fdatasync)(descriptor)
      return true
    }
    return false
  }
}
