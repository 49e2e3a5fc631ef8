import type { DatabaseSync, StatementSync } from 'node:sqlite'
import type { Item } from '../../src/history/item.ts'
import type { Range } from '../../src/history/ranges.ts'
import { entriesOf, type PassageIndex } from '../../src/history/search/passage-index.ts'
import { KEYS_PER_ITEM, type PassageKey, seqOf } from '../../src/history/search/passage-key.ts'
import { searchExpression, allOf } from './expression.ts'

/**
 * Erasing for good means rewriting an FTS5 table: its `secure-delete` is slow for many rows and leaves the starts of
 * words among its page keys. Branches are spread over several tables, so that a rewrite touches a small part.
 */
export const SHARDS = 16

/** A row id is a branch id followed by a passage key, so that one branch, or a run of its items, is a range. */
const KEY_BITS = 45

const MOST_HITS = 200
const LEAST_SCANNED = 128
const PASSAGES_PER_STEP = 64
const REMOVALS_PER_STEP = 250
const PAGES_PER_STEP = 64
/** FTS5 merges a fixed number of its pages inside a commit, so small pages keep that commit short. */
const PAGE_BYTES = 1000
const ROWS_READ_AT_ONCE = 5000

/** FTS5 notes removed rows on pages with ids from here on, until a merge has dropped their words. */
const FIRST_TOMBSTONE_PAGE = 2n ** 53n

const TABLES = Array.from({ length: SHARDS }, (_, shard) => `passages_${shard}`)

/** The tables hold terms that `entriesOf` made, and no text. Merging while rows are being removed is wasted work. */
export const SEARCH_SCHEMA = TABLES.map(
  (table) =>
    `CREATE VIRTUAL TABLE IF NOT EXISTS ${table} USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '_'");
     INSERT INTO ${table} (${table}, rank) VALUES ('deletemerge', 0), ('pgsz', ${PAGE_BYTES});`,
).join('\n')

/** The items `from` up to but not including `to`, stored under the branch that owns them. */
export interface Segment {
  branchId: number
  from: number
  to: number
}

const tableOf = (branchId: number): string => `passages_${branchId % SHARDS}`
const rowIdOf = (branchId: number, key: number): bigint =>
  (BigInt(Math.floor(branchId / SHARDS)) << BigInt(KEY_BITS)) + BigInt(key)
const KEY_MASK = 2 ** KEY_BITS - 1

/** The full-text index of every conversation: it finds candidates for recall, and serves search. */
export class SearchIndex {
  readonly #db: DatabaseSync
  readonly #statements = new Map<string, StatementSync>()

  constructor(db: DatabaseSync) {
    this.#db = db
  }

  add(branchId: number, item: Item): void {
    const steps = this.addInSteps(branchId, item)
    while (!steps.next().done);
  }

  /** `add` for a very long item: each step takes a few milliseconds. Adding an item again does no harm. */
  *addInSteps(branchId: number, item: Item): Generator<void> {
    const insert = this.#prepared(`INSERT OR REPLACE INTO ${tableOf(branchId)} (rowid, terms) VALUES (?, ?)`)
    let added = 0
    for (const { key, terms } of entriesOf(item)) {
      insert.run(rowIdOf(branchId, key), terms.join(' '))
      if (++added % PASSAGES_PER_STEP === 0) yield
    }
  }

  /** Takes the items out of the index. Their words stay in the file until `purgeInSteps` has run. */
  *removeInSteps(segments: readonly Segment[]): Generator<void> {
    for (const [table, own] of Map.groupBy(segments, ({ branchId }) => tableOf(branchId))) {
      const slice = `SELECT id FROM ${table}_docsize WHERE id BETWEEN ? AND ? LIMIT ${REMOVALS_PER_STEP}`
      const remove = this.#prepared(`DELETE FROM ${table} WHERE rowid IN (${slice})`)
      let rows = this.#number(`SELECT count(*) FROM ${table}_docsize`)
      let rowsWhenPurged = rows
      for (const segment of own) {
        for (let removed; (removed = Number(remove.run(...rowIdsOf(segment)).changes)) > 0;) {
          yield
          rows -= removed
          // A merge step ends when it has written enough, so it would read a table of nothing but removed rows in one go.
          if (rowsWhenPurged < ROWS_READ_AT_ONCE || rows * 8 > rowsWhenPurged) continue
          yield* this.#purge(table)
          rowsWhenPurged = rows
        }
      }
    }
  }

  /**
   * Rewrites the tables that still hold words of removed items (H5). It needs no record of what was removed, so it
   * also finishes after a crash, and costs next to nothing when there is nothing to do. Writes may come between steps.
   */
  *purgeInSteps(): Generator<void> {
    for (const table of TABLES) yield* this.#purge(table)
  }

  *#purge(table: string): Generator<void> {
    // A negative number of pages starts a merge of everything, and a positive one goes on with it.
    let pages = -PAGES_PER_STEP
    while (this.#number(`SELECT count(*) FROM ${table}_data WHERE id >= ${FIRST_TOMBSTONE_PAGE}`) > 0) {
      const before = this.#number('SELECT total_changes()')
      this.#db.exec(`INSERT INTO ${table} (${table}, rank) VALUES ('merge', ${pages})`)
      const didWork = this.#number('SELECT total_changes()') - before > 1
      if (!didWork && pages < 0) throw new Error('The search index could not be rewritten.')
      pages = didWork ? PAGES_PER_STEP : -PAGES_PER_STEP
      yield
    }
  }

  /** The index of one branch. `segmentsIn` gives its stretches within a range, oldest first, in a new array. */
  forBranch(segmentsIn: (range: Range) => Segment[]): PassageIndex {
    return {
      find: (terms, range, limit) => this.#find(allOf(terms), segmentsIn(range), limit),
      opening: (seq) => segmentsIn({ from: seq, to: seq + 1 }).map((segment) => this.#first(segment))[0],
    }
  }

  /** FTS5's table of sizes has a row for each passage, and is far quicker to ask than the index. */
  #first(segment: Segment): PassageKey | undefined {
    const sql = `SELECT id & ${KEY_MASK} AS key FROM ${tableOf(segment.branchId)}_docsize WHERE id BETWEEN ? AND ? LIMIT 1`
    return this.#prepared(sql).get(...rowIdsOf(segment))?.key as PassageKey | undefined
  }

  /**
   * Newest first. A branch's ancestors share its table, so one scan crosses many segments however often a reply was
   * regenerated. Rows of other branches between them are passed over, and a scan that ends among those skips ahead.
   */
  #find(expression: string, segments: Segment[], limit: number): PassageKey[] {
    const found: PassageKey[] = []
    let below = Infinity
    for (let newest = segments.at(-1); newest && found.length < limit; newest = segments.at(-1)) {
      const table = tableOf(newest.branchId)
      const wanted = Math.max(limit - found.length, segments.length > 1 ? LEAST_SCANNED : 0)
      const highest = rowIdOf(newest.branchId, Math.min(below, newest.to * KEYS_PER_ITEM, KEY_MASK) - 1)
      const scan = `FROM (SELECT rowid AS id FROM ${table} WHERE ${table} MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?)`
      const bounds = [expression, rowIdsOf(segments[0]!)[0], highest, wanted]
      // One JSON value crosses into JavaScript several times faster than a row for each key.
      const listed = `SELECT json_group_array(id & ${KEY_MASK}) AS keys`
      if (segments.length === 1) {
        const keys: PassageKey[] = JSON.parse(
          String(this.#prepared(`${listed} ${scan}`).get(...bounds)?.keys),
        )
        return found.concat(keys).slice(0, limit)
      }
      const row = this.#prepared(`${listed}, json_group_array(id >> ${KEY_BITS}) AS owners ${scan}`).get(
        ...bounds,
      )
      const owners: number[] = JSON.parse(String(row?.owners))
      const keys: number[] = JSON.parse(String(row?.keys))

      for (const [at, key] of keys.entries()) {
        const branchId = owners[at]! * SHARDS + (newest.branchId % SHARDS)
        while (isAfter(segments.at(-1)!, branchId, seqOf(key))) segments.pop()
        const segment = segments.at(-1)!
        below = segment.branchId === branchId ? key : Infinity
        if (segment.branchId === branchId && seqOf(key) < segment.to) found.push(key)
      }
      if (keys.length < wanted) break
    }
    return found.slice(0, limit)
  }

  /** Items of any conversation with a passage that has every word of the query, newest branch and item first. */
  search(query: string): Iterable<{ branchId: number; seq: number }> {
    const expression = searchExpression(query)
    if (!expression) return []
    const hits = TABLES.flatMap((table, shard) =>
      this.#prepared(
        `SELECT DISTINCT id >> ${KEY_BITS} AS branch, (id & ${KEY_MASK}) / ${KEYS_PER_ITEM} AS seq
         FROM (SELECT rowid AS id FROM ${table} WHERE ${table} MATCH ? ORDER BY rowid DESC LIMIT ${MOST_HITS * 50})
         LIMIT ${MOST_HITS}`,
      )
        .all(expression)
        .map((row) => ({ branchId: Number(row.branch) * SHARDS + shard, seq: Number(row.seq) })),
    )
    return hits.toSorted((a, b) => b.branchId - a.branchId || b.seq - a.seq).slice(0, MOST_HITS)
  }

  #number(sql: string): number {
    return Number(Object.values(this.#prepared(sql).get() ?? {})[0])
  }

  #prepared(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }
}

/** The first and last row id that a segment can have. Its `to` may be `Infinity`. */
function rowIdsOf({ branchId, from, to }: Segment): [bigint, bigint] {
  return [
    rowIdOf(branchId, from * KEYS_PER_ITEM),
    rowIdOf(branchId, Math.min(KEY_MASK, to * KEYS_PER_ITEM - 1)),
  ]
}

/** Whether a segment comes after a row, in the order of row ids. */
function isAfter(segment: Segment, branchId: number, seq: number): boolean {
  return segment.branchId > branchId || (segment.branchId === branchId && segment.from > seq)
}
