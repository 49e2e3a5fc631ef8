import { bodyOf, type Item } from '../../src/history/item.ts'
import { entriesOf } from '../../src/history/search/passage-index.ts'
import { KEYS_PER_ITEM, type PassageKey, seqOf } from '../../src/history/search/passage-key.ts'
import type { Database } from './database.ts'
import { itemKey, type Place, placeOf, type Segment, segmentUpTo } from './item-key.ts'

/** A row id is a branch id followed by a passage key, so that a segment is a range. Together they have 63 bits. */
const KEY_BITS = 43
const KEY_MASK = 2 ** KEY_BITS - 1
export const MOST_BRANCHES = 2 ** (63 - KEY_BITS) - 1
export const MOST_ITEMS = 2 ** KEY_BITS / KEYS_PER_ITEM

/** A longer item, in characters, is indexed afterwards, in steps. */
const LONGEST_INDEXED_AT_ONCE = 100_000
const LEAST_SCANNED = 128

/** A passage, under the branch that owns its item. */
export interface Found {
  branchId: number
  key: PassageKey
}

const rowIdOf = (branchId: number, key: number): bigint =>
  (BigInt(branchId) << BigInt(KEY_BITS)) + BigInt(key)
const firstRowId = ({ branchId, from }: Segment): bigint => rowIdOf(branchId, from * KEYS_PER_ITEM)
const lastRowId = ({ branchId, to }: Segment): bigint =>
  rowIdOf(branchId, Math.min(to, MOST_ITEMS) * KEYS_PER_ITEM - 1)

/** A passage as the index stores it. Its key leaves out the item's position, which may not be known yet. */
export type IndexRow = [key: number, terms: string]

export function* indexRows(item: Item): Generator<IndexRow> {
  for (const { key, terms } of entriesOf(item)) yield [key % KEYS_PER_ITEM, terms.join(' ')]
}

/** Undefined for an item that is too long to be indexed as it is stored. */
export function rowsIfShort(item: Item): IndexRow[] | undefined {
  return bodyOf(item).length <= LONGEST_INDEXED_AT_ONCE ? [...indexRows(item)] : undefined
}

/** An FTS5 query. Terms are letters, digits and marks, so quotes are all it takes to keep them from being syntax. */
export function allOf(terms: readonly string[]): string {
  return terms.map((term) => `"${term}"`).join(' AND ')
}

/** The full-text index of every conversation: it finds candidates for recall, and serves search. */
export class SearchIndex {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
  }

  /** Adding a row again does no harm. */
  add({ branchId, seq }: Place, [key, terms]: IndexRow): void {
    const rowId = rowIdOf(branchId, seq * KEYS_PER_ITEM + key)
    this.#db.run('REPLACE INTO passages (rowid, terms) VALUES (?, ?)', rowId, terms)
  }

  /** The words stay in the file until `rewrite`. */
  remove(segment: Segment): void {
    this.#db.run('DELETE FROM passages WHERE rowid BETWEEN ? AND ?', firstRowId(segment), lastRowId(segment))
  }

  /** Drops the words of removed items (H5). The first run may only finish a merge that began before their removal. */
  rewrite(): void {
    for (let run = 0; run < 2; run++) this.#db.run(`INSERT INTO passages (passages) VALUES ('optimize')`)
  }

  /** The first passage of an item. */
  opening({ branchId, seq }: Place): PassageKey | undefined {
    const segment = { branchId, from: seq, to: seq + 1 }
    const sql = `SELECT rowid & ${KEY_MASK} FROM passages WHERE rowid BETWEEN ? AND ? ORDER BY rowid LIMIT 1`
    return this.#db.value(sql, firstRowId(segment), lastRowId(segment))
  }

  /**
   * The last `limit` passages in `segments` that match, newest first. One scan crosses any number of segments. Rows
   * that lie between them are passed over, and a scan that ends among those skips ahead to the next segment.
   */
  find(query: string, segments: readonly Segment[], limit: number): Found[] {
    const found: Found[] = []
    if (segments.length === 0) return found
    for (let highest = lastRowId(segments.at(-1)!); found.length < limit;) {
      const wanted = Math.max(limit - found.length, segments.length > 1 ? LEAST_SCANNED : 0)
      const rows = this.#scan(query, firstRowId(segments[0]!), highest, wanted)
      let segment = segments[0]!
      for (const row of rows) {
        const seq = seqOf(row.key)
        segment = segmentUpTo(segments, itemKey(row.branchId, seq))!
        if (segment.branchId === row.branchId && seq < segment.to) found.push(row)
      }
      if (rows.length < wanted) break
      const next = rowIdOf(rows.at(-1)!.branchId, rows.at(-1)!.key) - 1n
      highest = next < lastRowId(segment) ? next : lastRowId(segment)
    }
    return found.slice(0, limit)
  }

  /** The items of any branch in which each query matches some passage, newest branch and item first. */
  *itemsMatching(queries: readonly string[]): Generator<Place> {
    let below = itemKey(MOST_BRANCHES, MOST_ITEMS)
    const matches = queries.map((query) => this.#seeker(query))
    while (matches.length > 0) {
      // Each list in turn skips to the newest item that the others still allow.
      const places: Place[] = []
      for (const seek of matches) {
        const place = seek(below)
        if (!place) return
        places.push(place)
        below = itemKey(place.branchId, place.seq) + 1
      }
      if (itemKey(places[0]!.branchId, places[0]!.seq) + 1 !== below) continue
      yield places[0]!
      below--
    }
  }

  /** Gives the newest match before an item key. The keys that it is asked for must not rise. */
  #seeker(query: string): (below: number) => Place | undefined {
    let rows: Found[] = []
    let at = 0
    let wanted = LEAST_SCANNED
    return (below) => {
      while (at < rows.length && itemKey(rows[at]!.branchId, seqOf(rows[at]!.key)) >= below) at++
      if (at === rows.length) {
        const { branchId, seq } = placeOf(below)
        rows = this.#scan(query, 0n, lastRowId({ branchId, from: 0, to: seq }), (wanted *= 2))
        at = 0
      }
      const row = rows[at]
      return row && { branchId: row.branchId, seq: seqOf(row.key) }
    }
  }

  #scan(query: string, lowest: bigint, highest: bigint, limit: number): Found[] {
    // One JSON value crosses into JavaScript several times faster than a row for each passage.
    // With a bare parameter as its limit, SQLite would prepare the statement again for each call.
    const sql = `SELECT json_array(json_group_array(id >> ${KEY_BITS}), json_group_array(id & ${KEY_MASK})) FROM (
      SELECT rowid AS id FROM passages WHERE passages MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT +?)`
    const [owners, keys] = this.#db.records<[number[], PassageKey[]]>(sql, query, lowest, highest, limit)[0]!
    return keys.map((key, at) => ({ branchId: owners[at]!, key }))
  }
}
