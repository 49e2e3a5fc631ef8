import { LRUCache } from 'lru-cache'
import { endOf } from '../../src/history/ranges.ts'
import type { Card, Checkpoint, Cut, CutMetrics } from '../../src/history/records.ts'
import type { Continuation } from './conversations.ts'
import type { Database } from './database.ts'
import type { Place } from './item-key.ts'

/** A cut that was stored before version 3 has its pins in its own row. */
const WHOLE_CUTS = `SELECT iif(pins IS NULL, data, json_set(data, '$.pins', json(pins)))
  FROM cuts LEFT JOIN cut_pins ON cut_id = id`

/** Checkpoints and cuts. Both are immutable, except that erasing an item takes its text out of them. */
export class FoldRecords {
  readonly #db: Database
  readonly #checkpoints: LRUCache<string, Checkpoint>
  readonly #cuts: LRUCache<number, Cut>

  constructor(db: Database) {
    this.#db = db
    this.#checkpoints = db.track(new LRUCache({ max: 64 }))
    this.#cuts = db.track(new LRUCache({ max: 64 }))
  }

  checkpoint(id: string): Checkpoint | undefined {
    const found =
      this.#checkpoints.get(id) ??
      this.#db.records<Checkpoint>('SELECT data FROM checkpoints WHERE id = ?', id)[0]
    this.#checkpoints.set(id, found)
    return found
  }

  addCheckpoint(checkpoint: Checkpoint, writtenOn: number, lastSourceOwner: number): void {
    const { id, previousId = null, folded } = checkpoint
    const values = [id, previousId, writtenOn, lastSourceOwner, endOf(folded), JSON.stringify(checkpoint)]
    this.#db.run('INSERT OR IGNORE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)', ...values)
  }

  /** The checkpoints after this one whose last source is owned by a branch with an id in the range, newest first. */
  following(
    previousId: string | undefined,
    firstOwner: number,
    lastOwner: number,
  ): (Place & { id: string })[] {
    const sql = `SELECT id, branch_id AS branchId, folded_end - 1 AS seq FROM checkpoints
      WHERE previous_id IS ? AND branch_id BETWEEN ? AND ? ORDER BY rowid DESC`
    return this.#db.all(sql, previousId ?? null, firstOwner, lastOwner)
  }

  /** The summary that a continuation starts from. A deletion takes that with it, and may leave an earlier or a quick one. */
  carriedBy({ branchId, end, summaryId }: Continuation): Checkpoint | undefined {
    if (summaryId === undefined) return undefined
    return this.checkpoint(summaryId) ?? this.checkpoint(this.newestCut(branchId, end)?.headId ?? '')
  }

  /** Makes a branch's prepared and running summary work stale. */
  voidWork(branchId: number): void {
    this.#db.run('UPDATE branches SET revision = revision + 1, prepared_id = NULL WHERE id = ?', branchId)
  }

  /** The newest cut on a branch that folds nothing at or after `before`. */
  newestCut(branchId: number, before = Number.MAX_SAFE_INTEGER): Cut | undefined {
    const sql = 'SELECT n FROM cuts WHERE branch_id = ? AND folded_end <= ? ORDER BY n DESC LIMIT 1'
    return this.#cutAt(this.#db.value<number>(sql, branchId, before))
  }

  /** The highest id below this one of a branch that has a cut. */
  lastCutBranchBefore(branchId: number): number | undefined {
    return this.#db.value('SELECT max(branch_id) FROM cuts WHERE branch_id < ?', branchId)
  }

  /** An inherited cut is stored again on the new branch under the same id; that copy comes first. */
  cutById(id: string, branchId: number): Cut | undefined {
    const sql = 'SELECT n FROM cuts WHERE id = ? ORDER BY branch_id = ? DESC, n LIMIT 1'
    return this.#cutAt(this.#db.value<number>(sql, id, branchId))
  }

  /** Oldest first. */
  cutsOn(branchId: number): Cut[] {
    return this.#db.records<Cut>(`${WHOLE_CUTS} WHERE branch_id = ? ORDER BY n`, branchId)
  }

  /** Of every cut on any of a conversation's branches, oldest first. */
  metricsOf(conversationId: string): CutMetrics[] {
    const sql = `SELECT data -> '$.metrics' FROM cuts WHERE n IN (
      SELECT min(n) FROM cuts JOIN branches ON branches.id = branch_id WHERE conversation_id = ? GROUP BY cuts.id
    ) ORDER BY n`
    return this.#db.records<CutMetrics>(sql, conversationId)
  }

  addCut(branchId: number, cut: Cut): void {
    const db = this.#db
    const values = [cut.id, branchId, cut.headId ?? null, cut.foldedEnd, JSON.stringify({ ...cut, pins: [] })]
    db.transaction(() => {
      db.run('INSERT INTO cuts VALUES (NULL, ?, ?, ?, ?, ?)', ...values)
      if (cut.pins.length > 0)
        db.run('INSERT OR IGNORE INTO cut_pins VALUES (?, ?)', cut.id, JSON.stringify(cut.pins))
    })
  }

  /** Removes from a branch every summary that reaches past `end`, and the cards that `isGone` names. */
  erase(branchId: number, end: number, isGone: (card: Card) => boolean): void {
    this.#db.run('DELETE FROM checkpoints WHERE branch_id = ? AND folded_end > ?', branchId, end)
    this.#db.run('DELETE FROM cuts WHERE branch_id = ? AND folded_end > ?', branchId, end)
    const carded = `SELECT n, data FROM cuts WHERE branch_id = ? AND NOT instr(data, '"cards":[]')`
    for (const { n, data } of this.#db.all<{ n: number; data: string }>(carded, branchId)) {
      const cut = JSON.parse(data) as Cut
      if (!cut.cards.some(isGone)) continue
      const cards = cut.cards.filter((card) => !isGone(card))
      this.#db.run('UPDATE cuts SET data = ? WHERE n = ?', JSON.stringify({ ...cut, cards }), n)
    }
    this.#checkpoints.clear()
    this.#cuts.clear()
  }

  /** Removes the checkpoints that deleted conversations wrote and no other uses. They may hold a focus or a correction. */
  *collectInSteps(): Generator<void> {
    const newestFirst = `SELECT id FROM checkpoints
      WHERE written_on NOT IN (SELECT id FROM branches WHERE conversation_id IS NOT NULL) ORDER BY rowid DESC`
    const remove = `DELETE FROM checkpoints WHERE id = ?
      AND NOT EXISTS (SELECT 1 FROM cuts WHERE head_id = checkpoints.id)
      AND NOT EXISTS (SELECT 1 FROM branches WHERE prepared_id = checkpoints.id)
      AND NOT EXISTS (SELECT 1 FROM checkpoints AS later WHERE later.previous_id = checkpoints.id)`
    for (const id of this.#db.column<string>(newestFirst)) yield void this.#db.run(remove, id)
  }

  #cutAt(n: number | undefined): Cut | undefined {
    if (n === undefined) return undefined
    const found = this.#cuts.get(n) ?? this.#db.records<Cut>(`${WHOLE_CUTS} WHERE n = ?`, n)[0]
    this.#cuts.set(n, found)
    return found
  }
}
