import type { PinMark } from '../../src/history/pin.ts'
import type { Database } from './database.ts'
import { itemKey, keysOf, type Place, type Segment, segmentUpTo } from './item-key.ts'

const CONVERSATION_OF = 'SELECT conversation_id FROM branches WHERE id = ?'

/**
 * What the user did to pins. A mark by the item's own conversation holds wherever the item does. A mark on an inherited
 * item is scoped to the conversation that made it, and there overrides the other.
 */
export class PinMarks {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
  }

  /** The marks that hold on a branch, in the order of their items. */
  on(segments: readonly Segment[]): PinMark[] {
    return [...new Map(this.#rowsOn(segments).map(({ mark }) => [mark.id, mark])).values()]
  }

  /** Those that an archive lists with a branch: on the items that it owns, and in its conversation's scope. */
  ownedBy(segments: readonly Segment[]): PinMark[] {
    const fork = segments.at(-1)!.from
    return this.#rowsOn(segments).flatMap(({ mark, scope }) => (scope || mark.seq >= fork ? mark : []))
  }

  set(branchId: number, place: Place, mark: PinMark): void {
    const values = [
      itemKey(place.branchId, place.seq),
      mark.id,
      this.#scope(branchId, place),
      JSON.stringify(mark),
    ]
    this.#db.run('REPLACE INTO pins VALUES (?, ?, ?, ?)', ...values)
  }

  remove(branchId: number, place: Place, mark: PinMark): void {
    const key = itemKey(place.branchId, place.seq)
    const match = 'FROM pins WHERE item_key = ? AND id = ? AND scope = ?'
    this.#db.run(`DELETE ${match}`, key, mark.id, this.#scope(branchId, place))
    if (this.#db.value(`SELECT 1 ${match}`, key, mark.id, ''))
      this.set(branchId, place, { ...mark, dismissed: true })
  }

  /** Gives a conversation the scoped marks of the branch that it starts from. */
  inherit(conversationId: string, fromBranchId: number): void {
    const sql = `INSERT OR IGNORE INTO pins SELECT item_key, id, ?, data FROM pins WHERE scope > '' AND scope = (${CONVERSATION_OF})`
    this.#db.run(sql, conversationId, fromBranchId)
  }

  #scope(branchId: number, place: Place): string {
    const [own, owner] = [branchId, place.branchId].map((id) => this.#db.value<string>(CONVERSATION_OF, id))
    return own === owner ? '' : (own ?? '')
  }

  #rowsOn(segments: readonly Segment[]): { mark: PinMark; scope: string }[] {
    // One query spans every segment, with the marks of whatever branches lie between them.
    const sql = `SELECT item_key AS key, scope, data FROM pins
      WHERE item_key >= ? AND item_key < ? AND scope IN ('', (${CONVERSATION_OF})) ORDER BY item_key, scope, rowid`
    const own = segments.at(-1)!
    return this.#db
      .all<{ key: number; scope: string; data: string }>(
        sql,
        keysOf(segments[0]!)[0],
        keysOf(own)[1],
        own.branchId,
      )
      .filter(({ key }) => key < keysOf(segmentUpTo(segments, key)!)[1])
      .map(({ scope, data }) => ({ mark: JSON.parse(data) as PinMark, scope }))
  }
}
