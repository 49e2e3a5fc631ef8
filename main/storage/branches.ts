import { LRUCache } from 'lru-cache'
import { PleatError } from '../../src/failures/failure.ts'
import type { Cut } from '../../src/history/records.ts'
import type { Continuation, StoredConversation } from './conversations.ts'
import { Forks } from './forks.ts'
import { lastStarted, POSITIONS_PER_BRANCH, type Segment } from './item-key.ts'
import { MOST_BRANCHES } from './search-index.ts'
import { SqliteHistory, type Tables } from './sqlite-history.ts'

export interface Branch {
  id: number
  conversationId: string | null
  parentId: number | null
  fork: number
  shownAt: number
}

/** The first `at` items of a branch, which a new one continues. */
export interface BranchSource {
  from: SqliteHistory
  at: number
  /** The inherited cut folds nothing from here on (H4). Default `at`. */
  keepFrom?: number
  /** No cut or pin is inherited, since a restore brings its own. */
  itemsOnly?: boolean
}

const COLUMNS = 'id, conversation_id AS conversationId, parent_id AS parentId, fork, shown_at AS shownAt'

/** The tree of branches. A branch refers to the items before its fork and owns the rest. */
export class Branches {
  readonly forks: Forks
  readonly #tables: Tables
  /** A branch never changes its parent or its fork. */
  readonly #segments: LRUCache<number, readonly Segment[]>

  constructor(tables: Tables) {
    this.#tables = tables
    this.forks = new Forks(tables)
    this.#segments = tables.db.track(new LRUCache({ max: 64 }))
  }

  get(id: number): Branch | undefined {
    return this.#tables.db.all<Branch>(`SELECT ${COLUMNS} FROM branches WHERE id = ?`, id)[0]
  }

  /** False once a continuation's source has been deleted, even if an import has brought one back under its id. */
  holds({ conversationId, branchId }: Continuation): boolean {
    return this.get(branchId)?.conversationId === conversationId
  }

  /** Oldest first, so a branch comes after its parent. */
  of(conversationId: string): Branch[] {
    const sql = `SELECT ${COLUMNS} FROM branches WHERE conversation_id = ? ORDER BY id`
    return this.#tables.db.all<Branch>(sql, conversationId)
  }

  /** The branch on show or, if that was made for a reply that has not begun, the one that was shown before. */
  lastComplete({ id, branchId, lastSentId }: StoredConversation): number {
    const { length, segments } = this.history(branchId)
    if (lastSentId === undefined || length > segments.at(-1)!.from) return branchId
    const branches = this.of(id)
    if (branches[0]?.id === branchId) return branchId
    return branches
      .filter((other) => other.id !== branchId)
      .reduce((latest, other) => (other.shownAt > latest.shownAt ? other : latest)).id
  }

  history(id: number): SqliteHistory {
    const newest: Segment[] = []
    let known: readonly Segment[] | undefined
    let to = POSITIONS_PER_BRANCH
    for (let next: number | null = id; next !== null && !known;) {
      const branch = this.get(next)
      if (!branch) throw new PleatError('not-found')
      newest.push({ branchId: branch.id, from: branch.fork, to })
      known = this.#segments.get(next)
      to = branch.fork
      next = branch.parentId
    }
    const segments = (known ?? []).slice(0, -1).concat(newest.toReversed())
    this.#segments.set(id, segments)
    return new SqliteHistory(this.#tables, segments)
  }

  /**
   * Starts a branch: empty, or continuing another with the newest cut that suits. One of no conversation is
   * hidden, and is swept away unless it is adopted.
   */
  create(conversationId: string | null, source?: BranchSource): SqliteHistory {
    const { db, folds, pins } = this.#tables
    const at = source?.at ?? 0
    // Hanging it on the owner of the item before the fork keeps a thousand regenerations one level deep.
    const parentId = source && at > 0 ? source.from.ownerOf(at - 1) : null
    return db.transaction(() => {
      // `RETURNING` would open a savepoint, at which FTS5 flushes.
      db.run('UPDATE OR FAIL branch_ids SET last = last + 1')
      const id = db.value<number>('SELECT last FROM branch_ids')!
      if (id > MOST_BRANCHES)
        throw new PleatError(
          'over-limit',
          'This data folder can take no more conversations or versions. Restore a backup into a new one.',
        )
      const sql = 'INSERT INTO branches (id, conversation_id, parent_id, fork) VALUES (?, ?, ?, ?)'
      db.run(sql, id, conversationId, parentId, at)
      const inherits = source && !source.itemsOnly
      const cut = inherits && at > 0 ? this.#inheritedCut(source.from, source.keepFrom ?? at) : undefined
      if (cut) folds.addCut(id, { ...cut, cards: cut.cards.filter((card) => card.seq < at) })
      if (conversationId === null) return this.history(id)
      if (inherits && this.get(source.from.branchId)?.conversationId !== conversationId)
        pins.inherit(conversationId, source.from.branchId)
      this.forks.changed(conversationId, at)
      return this.history(id)
    })
  }

  adopt(conversationId: string, id: number): void {
    this.#tables.db.run('UPDATE branches SET conversation_id = ? WHERE id = ?', conversationId, id)
    this.markShown(conversationId, id)
  }

  /** Remembers the order in which branches were shown, which a clock could get wrong. */
  markShown(conversationId: string, id: number): void {
    const latest = '(SELECT max(shown_at) FROM branches WHERE conversation_id = ?)'
    this.#tables.db.run(`UPDATE branches SET shown_at = ${latest} + 1 WHERE id = ?`, conversationId, id)
    this.forks.changed(conversationId, this.get(id)?.fork ?? 0)
  }

  /** Every branch that holds the item at `seq` of `ownerId`, the owner first. */
  holding(ownerId: number, seq: number): Branch[] {
    const sql = `SELECT ${COLUMNS} FROM branches WHERE id IN (
      WITH RECURSIVE holders(holder) AS (
        VALUES (?) UNION ALL SELECT id FROM branches JOIN holders ON parent_id = holder WHERE fork > ?
      ) SELECT holder FROM holders) ORDER BY id`
    return this.#tables.db.all<Branch>(sql, ownerId, seq)
  }

  #inheritedCut({ segments }: SqliteHistory, before: number): Cut | undefined {
    const { folds } = this.#tables
    for (let segment = segments.at(-1); segment;) {
      const { branchId, to } = segment
      const cut = folds.newestCut(branchId, Math.min(before, to))
      // An ancestor's own cards past the segment belong to items that this branch does not hold.
      if (cut) return { ...cut, cards: cut.cards.filter((card) => card.seq < to) }
      const next = folds.lastCutBranchBefore(branchId) ?? -1
      segment = segments[lastStarted(segments, (earlier) => earlier.branchId <= next)]
    }
    return undefined
  }
}
