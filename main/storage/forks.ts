import { LRUCache } from 'lru-cache'
import type { Fork } from '../../src/protocol/views.ts'
import { lastStarted, POSITIONS_PER_BRANCH, type Segment } from './item-key.ts'
import type { SqliteHistory, Tables } from './sqlite-history.ts'

interface Link {
  id: number
  parentId: number | null
  fork: number
  /** The position of the last item that it owns. */
  last: number | null
}

/** In the order in which they were shown. One JSON value crosses into JavaScript faster than a row for each. */
const LINKS = `SELECT json_group_array(json_object('id', id, 'parentId', parent_id, 'fork', fork, 'last', (
    SELECT max(key) % ${POSITIONS_PER_BRANCH} FROM items
    WHERE key >= id * ${POSITIONS_PER_BRANCH} AND key < (id + 1) * ${POSITIONS_PER_BRANCH}
  )) ORDER BY shown_at, id) FROM branches`

interface Known {
  segments: readonly Segment[]
  forks: Fork[]
  /** Branches have changed from this position on. */
  staleFrom: number
}

/** The places where a conversation's other branches leave one. From these, every stored item can be reached. */
export class Forks {
  readonly #tables: Tables
  /** By conversation. Regenerating on every turn makes thousands of forks, of which only the last few change. */
  readonly #known: LRUCache<string, Known>

  constructor(tables: Tables) {
    this.#tables = tables
    this.#known = tables.db.track(new LRUCache({ max: 32 }))
  }

  on(conversationId: string, history: SqliteHistory): Fork[] {
    const { segments } = history
    const known = this.#known.get(conversationId) ?? { segments: [], forks: [], staleFrom: 0 }
    const other = segments.find(
      (segment, at) =>
        segment.branchId !== known.segments[at]?.branchId || segment.to !== known.segments[at].to,
    )
    const from = Math.min(known.staleFrom, (other ?? segments.at(-1)!).from)
    const newer = [...this.#waysFrom(conversationId, history, from)]
      .map(([seq, branchIds]) => ({
        seq,
        index: branchIds.indexOf(history.branchId),
        count: branchIds.length,
      }))
      .toSorted((a, b) => a.seq - b.seq)
    const forks = known.forks.filter(({ seq }) => seq < from).concat(newer)
    this.#known.set(conversationId, { segments, forks, staleFrom: Infinity })
    return forks
  }

  /** The branch to show for each way on from a fork: the one that was shown last. */
  waysAt(conversationId: string, history: SqliteHistory, seq: number): number[] {
    return this.#waysFrom(conversationId, history, seq).get(seq) ?? []
  }

  /** Call when a branch that starts at `seq` is made or left, since it may have got its first item. */
  changed(conversationId: string, seq: number): void {
    const known = this.#known.peek(conversationId)
    if (known) known.staleFrom = Math.min(known.staleFrom, seq)
  }

  #waysFrom(conversationId: string, history: SqliteHistory, from: number): Map<number, number[]> {
    const links = (where: string, ...values: (string | number)[]): Link[] =>
      this.#tables.db.records<Link[]>(`${LINKS} WHERE ${where}`, ...values)[0]!
    // A branch that parts at `from` or later either starts there or later, or owns the item before.
    const branches = links(
      'conversation_id = ? AND fork >= ? OR id = ? AND +conversation_id = ?',
      conversationId,
      from,
      history.ownerOf(from - 1),
      conversationId,
    )
    const byId = new Map(branches.map((branch) => [branch.id, branch]))
    const find = (id: number): Link | undefined => byId.get(id) ?? links('id = ?', id)[0]
    const ways = new Map<number, Map<number, number>>()
    for (const branch of branches) {
      if (branch.id === history.branchId) continue
      const { seq, ownerId } = partingOf(branch, history.segments, find)
      // A branch that has not got past the parting offers nothing to switch to.
      if (seq < from || (find(ownerId)?.last ?? -1) < seq) continue
      const ours = ways.get(seq) ?? new Map([[history.ownerOf(seq), history.branchId]])
      ways.set(seq, ours.set(ownerId, branch.id))
    }
    const inOrder = (shown: Map<number, number>): number[] =>
      [...shown].toSorted(([a], [b]) => a - b).map(([, branchId]) => branchId)
    return new Map(ways.entries().map(([seq, shown]) => [seq, inOrder(shown)]))
  }
}

/** Where a branch leaves the line of `segments`, and who owns its first item from there. */
function partingOf(
  branch: Link,
  segments: readonly Segment[],
  find: (id: number) => Link | undefined,
): { seq: number; ownerId: number } {
  let way = { seq: POSITIONS_PER_BRANCH, ownerId: branch.id }
  for (let at: Link | undefined = branch; at; at = at.parentId === null ? undefined : find(at.parentId)) {
    const { id } = at
    const shared = segments[lastStarted(segments, ({ branchId }) => branchId <= id)]
    if (shared?.branchId === id) return shared.to < way.seq ? { seq: shared.to, ownerId: id } : way
    way = { seq: at.fork, ownerId: id }
  }
  return way
}
