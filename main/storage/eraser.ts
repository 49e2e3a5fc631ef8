import { isMessage, type Item } from '../../src/history/item.ts'
import { LISTED } from './database.ts'
import type { SqliteHistory } from './sqlite-history.ts'
import type { Store } from './store.ts'

const ITEMS_PER_STEP = 64

type EraserTables = Pick<Store, 'db' | 'items' | 'folds' | 'branches' | 'attachments' | 'upkeep'>

/** The only code that destroys text (H5). A deletion takes effect at once, and the scrub follows by itself. */
export class Eraser {
  readonly #tables: EraserTables

  constructor(tables: EraserTables) {
    this.#tables = tables
  }

  /** Leaves a blank in each item's place. */
  eraseItems(history: SqliteHistory, erased: readonly Item[]): void {
    this.#deleting(() => {
      for (const { id, seq, role: was } of erased.filter(isMessage))
        this.replaceItem(history.ownerOf(seq), { id, seq, role: 'erased', was, text: '', tokens: 0 })
    })
  }

  /** Erases the item at the replacement's position, with its pins, cards and unsent edits, and every summary that could have seen it. */
  replaceItem(ownerId: number, replacement: Item): void {
    const { db, items, folds, branches } = this.#tables
    const { id, seq } = replacement
    this.#deleting(() => {
      items.remove({ branchId: ownerId, from: seq, to: seq + 1 })
      items.put(ownerId, replacement)
      for (const holder of branches.holding(ownerId, seq)) {
        folds.erase(holder.id, seq, (card) => card.itemId === id)
        folds.voidWork(holder.id)
        const edits = `DELETE FROM unsent_edits WHERE conversation_id = ? AND (id = ? OR kind = 'summary')`
        db.run(edits, holder.conversationId, id)
      }
    })
  }

  /** A few small writes, however long the conversations are. Their items are left for the sweep. */
  eraseConversations(ids: readonly string[]): void {
    this.#deleting(() => this.#disown(ids))
  }

  /** Removes what imports have written and not published. Call it while none is running. */
  discardStaged(): void {
    const { db } = this.#tables
    if (!db.value('SELECT 1 FROM staged_batches LIMIT 1')) return
    db.transaction(() => {
      this.#disown(db.column('SELECT id FROM conversations WHERE batch > 0 AND batch IN staged_batches'))
      db.run('DELETE FROM staged_batches')
    })
  }

  /** Whether a scrub has anything to do. */
  hasLeftovers(): boolean {
    const sql = `SELECT EXISTS (SELECT 1 FROM scrubs) OR EXISTS (SELECT 1 FROM dropped_attachments) OR EXISTS (
      SELECT 1 FROM branches WHERE conversation_id IS NULL
        AND NOT EXISTS (SELECT 1 FROM branches AS child WHERE child.parent_id = branches.id))`
    return this.#tables.db.value(sql) === 1
  }

  /** Removes from ownerless branches all that no other branch refers to. A branch goes before its parent. */
  *sweepInSteps(): Generator<void> {
    const { db, folds, attachments } = this.#tables
    for (const id of db.column<number>(
      'SELECT id FROM branches WHERE conversation_id IS NULL ORDER BY id DESC',
    )) {
      while (!this.#trim(id)) yield
      yield
    }
    yield* folds.collectInSteps()
    yield* attachments.dropInSteps()
  }

  #deleting(work: () => void): void {
    const { db, upkeep } = this.#tables
    db.syncedTransaction(() => {
      work()
      db.run('INSERT INTO scrubs DEFAULT VALUES')
    })
    upkeep.schedule()
  }

  /** Removes conversations, and leaves their branches ownerless. */
  #disown(ids: readonly string[]): void {
    const { db, attachments } = this.#tables
    const json = JSON.stringify(ids)
    const run = (sql: string): void => void db.run(`${sql} IN ${LISTED}`, json)
    run('UPDATE branches SET conversation_id = NULL, recall = NULL, prepared_id = NULL WHERE conversation_id')
    run('DELETE FROM conversations WHERE id')
    run('DELETE FROM drafts WHERE conversation_id')
    run('DELETE FROM unsent_edits WHERE conversation_id')
    run(`DELETE FROM pins WHERE scope > '' AND scope`)
    run(`DELETE FROM receipts WHERE result ->> '$.result.id'`)
    const waiting = `SELECT attachment_id FROM draft_attachments WHERE conversation_id IN ${LISTED}
      UNION SELECT file.value ->> 'id' FROM outbox, json_each(data, '$.attachments') AS file WHERE conversation_id IN ${LISTED}`
    const fileIds = db.column<string>(waiting, json, json)
    run('DELETE FROM outbox WHERE conversation_id')
    run('DELETE FROM draft_attachments WHERE conversation_id')
    for (const id of fileIds) attachments.release(id)
  }

  /** Takes one step, and says whether the branch is done. */
  #trim(id: number): boolean {
    const { db, items, folds, branches } = this.#tables
    const neededUpTo = db.value<number>('SELECT max(fork) FROM branches WHERE parent_id = ?', id)
    const keep = neededUpTo ?? branches.get(id)?.fork ?? 0
    const end = items.end(id) ?? keep
    if (end > keep) {
      items.remove({ branchId: id, from: Math.max(keep, end - ITEMS_PER_STEP), to: end })
      return false
    }
    folds.erase(id, neededUpTo ?? -1, (card) => card.seq >= keep)
    if (neededUpTo === undefined) db.run('DELETE FROM branches WHERE id = ?', id)
    return true
  }
}
