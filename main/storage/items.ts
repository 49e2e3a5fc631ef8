import { LRUCache } from 'lru-cache'
import { PleatError } from '../../src/failures/failure.ts'
import type { Item } from '../../src/history/item.ts'
import { HISTORY_TOOLS } from '../../src/memory/recall/history-tools.ts'
import type { Attachments } from './attachments.ts'
import { type Database, LISTED } from './database.ts'
import {
  itemKey,
  keysOf,
  lastStarted,
  type Placed,
  placeOf,
  POSITIONS_PER_BRANCH,
  type Segment,
} from './item-key.ts'
import { type IndexRow, indexRows, MOST_ITEMS, rowsIfShort, type SearchIndex } from './search-index.ts'

const UNRECORDED = ''

/** Room for the tail of a million-token window, in characters. */
const CACHE_SIZE = 8_000_000

/** `REPLACE` would open a savepoint, at which FTS5 flushes: a fifth of the time of an import. */
const UPSERT = `INSERT OR FAIL INTO items VALUES (?, ?, ?, ?)
  ON CONFLICT DO UPDATE SET tokens = excluded.tokens, unfinished = excluded.unfinished, data = excluded.data`

/** The tokens of each run of this many items are summed once, so that a long range costs little. */
const BLOCK_ITEMS = 1024
const blockOf = (key: number): number => key - (key % BLOCK_ITEMS)

export function isRunning(item: Item): boolean {
  if (item.role === 'compaction') return item.compaction.status === 'running'
  return item.role === 'assistant' && item.status === 'streaming'
}

/** Items under the branch that owns them, with the search index and attachment links kept in step. */
export class Items {
  readonly #index: SearchIndex
  readonly #scheduleIndexing: () => void
  readonly #db: Database
  readonly #attachments: Attachments
  readonly #cache: LRUCache<number, Item>
  readonly #blockTokens: Map<number, number>
  /** Endings that the disk refused. They are read from here until they are stored. */
  readonly #unsaved = new Map<number, Item>()

  constructor(db: Database, index: SearchIndex, attachments: Attachments, scheduleIndexing: () => void) {
    this.#attachments = attachments
    this.#db = db
    this.#index = index
    this.#scheduleIndexing = scheduleIndexing
    this.#cache = db.track(new LRUCache({ maxSize: CACHE_SIZE }))
    this.#blockTokens = db.track(new Map())
  }

  /** Items that are read only `once` are not cached, so that they push no conversation's tail out. */
  read(branchId: number, from: number, to: number, once = false): Item[] {
    const items = this.#readStored(branchId, from, to, once)
    for (const [key, item] of this.#unsaved) {
      if (itemKey(branchId, from) <= key && key < itemKey(branchId, to)) items[item.seq - from] = item
    }
    return items
  }

  #readStored(branchId: number, from: number, to: number, once: boolean): Item[] {
    const items: Item[] = []
    const end = itemKey(branchId, to)
    let key = itemKey(branchId, from)
    for (let item; key < end && (item = this.#cache.get(key)); key++) items.push(item)
    if (key >= end) return items
    const sql = 'SELECT key, data FROM items WHERE key >= ? AND key < ?'
    for (const row of this.#db.all<{ key: number; data: string }>(sql, key, end)) {
      const item = this.#cache.get(row.key) ?? (this.#attachments.parse(row.data) as Item)
      if (!once) this.#remember(row.key, item, row.data)
      items.push(item)
    }
    return items
  }

  tokens(branchId: number, from: number, to: number): number {
    const sql = 'SELECT total(tokens) FROM items INDEXED BY items_tokens WHERE key >= ? AND key < ?'
    const end = itemKey(branchId, Math.min(to, this.end(branchId) ?? 0))
    let total = 0
    for (let key = itemKey(branchId, from), next; key < end; key = next) {
      next = Math.min(end, blockOf(key) + BLOCK_ITEMS)
      const isBlock = next - key === BLOCK_ITEMS
      const sum = (isBlock && this.#blockTokens.get(key)) || this.#db.value<number>(sql, key, next)!
      if (isBlock) this.#blockTokens.set(key, sum)
      total += sum
    }
    return total
  }

  /** One past the last position that the branch owns, if it owns any. */
  end(branchId: number): number | undefined {
    const first = itemKey(branchId, 0)
    const sql = 'SELECT max(key) FROM items WHERE key >= ? AND key < ?'
    const next = first + POSITIONS_PER_BRANCH
    const unsaved = this.#unsaved.keys().filter((key) => first <= key && key < next)
    const last = Math.max(this.#db.value<number>(sql, first, next) ?? -1, ...unsaved)
    return last < 0 ? undefined : last - first + 1
  }

  /** Stores how a running item ended. If that fails, it still reads as ended, and `saveEndings` tries again. */
  settle(branchId: number, item: Item): void {
    this.#unsaved.set(itemKey(branchId, item.seq), item)
    this.saveEndings()
  }

  /** Call outside a transaction, whose rollback would lose them. */
  saveEndings(): void {
    for (const [key, item] of this.#unsaved) {
      this.#db.syncedTransaction(() => this.put(placeOf(key).branchId, item))
      this.#unsaved.delete(key)
    }
  }

  /** Writes a new item, or the next state of a stored one. */
  put(branchId: number, item: Item): void {
    const key = itemKey(branchId, item.seq)
    const json = this.#db.transaction(() => {
      const wasIndexed = this.#db.value('SELECT 1 FROM items WHERE key = ? AND NOT unfinished', key)
      if (wasIndexed) this.#index.remove({ branchId, from: item.seq, to: item.seq + 1 })
      return this.add(branchId, item)
    })
    this.#remember(key, item, json)
  }

  /** Within a transaction, writes an item that the index does not have, and caches nothing. Returns it as stored. */
  add(branchId: number, item: Item, rows?: IndexRow[]): string {
    const db = this.#db
    if (item.seq >= MOST_ITEMS)
      throw new PleatError('over-limit', `A conversation holds at most ${MOST_ITEMS} messages.`)
    const key = itemKey(branchId, item.seq)
    const json = this.#attachments.serialize(item)
    this.#blockTokens.delete(blockOf(key))
    db.run(UPSERT, key, item.tokens, Number(isRunning(item)), json)
    if (!isRunning(item)) this.#addToIndex(key, rows ?? rowsIfShort(item))
    for (const { id } of (item.role === 'user' && item.attachments) || [])
      db.run('INSERT OR IGNORE INTO attachment_uses VALUES (?, ?)', key, id)
    for (const { itemId, conversationId = null } of sourcesOf(item))
      db.run('INSERT OR IGNORE INTO copies VALUES (?, ?, ?)', key, itemId, conversationId)
    return json
  }

  /** Removes items with all that is kept about them, and the attachments that nothing else uses. */
  remove(segment: Segment): void {
    const keys = keysOf(segment)
    const drop = (rows: string, column: string, returning = ''): string[] =>
      this.#db.column(`DELETE FROM ${rows} WHERE ${column} >= ? AND ${column} < ? ${returning}`, ...keys)
    this.#db.transaction(() => {
      for (let [key] = keys; key < keys[1]; key++) {
        this.#cache.delete(key)
        this.#blockTokens.delete(blockOf(key))
        this.#unsaved.delete(key)
      }
      this.#index.remove(segment)
      for (const table of ['items', 'unindexed']) drop(table, 'key')
      for (const table of ['pins', 'copies']) drop(table, 'item_key')
      for (const id of drop('attachment_uses', 'item_key', 'RETURNING attachment_id'))
        this.#attachments.release(id)
    })
  }

  /** Replies and compaction rows that have not ended. */
  running(): Placed[] {
    return this.#placed('SELECT key FROM items WHERE unfinished > 0 AND unfinished = 1')
  }

  /** The results of Pleat's own tools that quote these. Those that do not record what they quote match any item. */
  copiesOf(sources: { itemIds: readonly string[] } | { conversationIds: readonly string[] }): Placed[] {
    const [column, ids] =
      'itemIds' in sources
        ? ['source_id', [...sources.itemIds, UNRECORDED]]
        : ['source_conversation_id', sources.conversationIds]
    const sql = `SELECT DISTINCT item_key FROM copies WHERE ${column} IN ${LISTED}`
    return this.#placed(sql, JSON.stringify(ids))
  }

  /** The key of the first item that the index lacks, in some segments or anywhere. */
  nextUnindexed(segments?: readonly Segment[]): number | undefined {
    const firstFrom = (key: number): number | undefined =>
      this.#db.value('SELECT min(key) FROM unindexed WHERE key >= ?', key)
    let key = firstFrom(0)
    while (segments && key !== undefined) {
      const at = lastStarted(segments, (segment) => keysOf(segment)[0] <= key!)
      if (segments[at] && key < keysOf(segments[at])[1]) break
      key = segments[at + 1] && firstFrom(keysOf(segments[at + 1]!)[0])
    }
    return key
  }

  /** Indexes what is left, in some segments or everywhere. */
  *indexInSteps(segments?: readonly Segment[]): Generator<void> {
    for (let key; (key = this.nextUnindexed(segments)) !== undefined;) {
      const place = placeOf(key)
      const json = this.#db.value<string>('SELECT data FROM items WHERE key = ? AND unfinished != 1', key)
      for (const row of json && place.seq < MOST_ITEMS
        ? indexRows(this.#attachments.parse(json) as Item)
        : []) {
        yield this.#index.add(place, row)
        // It can be erased between any two steps.
        if (!this.#db.value('SELECT 1 FROM unindexed WHERE key = ?', key)) break
      }
      yield void this.#db.run('DELETE FROM unindexed WHERE key = ?', key)
    }
  }

  indexNow(segments?: readonly Segment[]): void {
    if (this.nextUnindexed(segments) === undefined) return
    const index = (): void => void Array.from(this.indexInSteps(segments))
    if (this.#db.readOnly) this.#db.joined(index)
    else this.#db.transaction(index)
  }

  #addToIndex(key: number, rows: IndexRow[] | undefined): void {
    if (rows) return rows.forEach((row) => this.#index.add(placeOf(key), row))
    this.#db.run('INSERT OR IGNORE INTO unindexed VALUES (?)', key)
    this.#scheduleIndexing()
  }

  /** A huge attachment is charged less than its size, or it would be parsed again for every read. */
  #remember(key: number, item: Item, json: string): void {
    this.#cache.set(key, item, { size: Math.min(Math.max(json.length, item.tokens), CACHE_SIZE / 8) })
  }

  #placed(keysSql: string, ...values: string[]): Placed[] {
    return this.#db.column<number>(keysSql, ...values).flatMap((key) => {
      const { branchId, seq } = placeOf(key)
      return this.read(branchId, seq, seq + 1).map((item) => ({ branchId, item }))
    })
  }
}

/** An archive of version 1 holds results of Pleat's own tools without their sources. */
function sourcesOf(item: Item): readonly { itemId: string; conversationId?: string }[] {
  if (item.role !== 'tool') return []
  return (
    item.sources ?? (HISTORY_TOOLS.some(({ name }) => name === item.toolName) ? [{ itemId: UNRECORDED }] : [])
  )
}
