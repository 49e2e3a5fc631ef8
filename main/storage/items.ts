import { LRUCache } from 'lru-cache'
import type { Item } from '../../src/history/item.ts'
import type { SearchIndex } from '../search/search-index.ts'
import type { Attachments } from './attachments.ts'
import type { Database } from './database.ts'
import { Due, Indexer, keysWith, type Placed } from './indexer.ts'

export const POSITIONS_PER_BRANCH = 2 ** 26

/** Room for the tail of a million-token window, in characters. */
const CACHE_SIZE = 8_000_000

/** `REPLACE` would open a savepoint, at which FTS5 flushes: a fifth of the time of an import. */
const UPSERT = `INSERT OR FAIL INTO items VALUES (?, ?, ?, ?)
  ON CONFLICT DO UPDATE SET tokens = excluded.tokens, unfinished = excluded.unfinished, data = excluded.data`

/** The tokens of each run of this many items are summed once, so that a long range costs little. */
const BLOCK_ITEMS = 1024
const blockOf = (key: number): number => key - (key % BLOCK_ITEMS)

export function itemKey(branchId: number, seq: number): number {
  return branchId * POSITIONS_PER_BRANCH + seq
}

export function isRunning(item: Item): boolean {
  if (item.role === 'compaction') return item.compaction.status === 'running'
  return item.role === 'assistant' && item.status === 'streaming'
}

/** Items under the branch that owns them, with the search index and attachment links kept in step. */
export class Items {
  readonly indexer: Indexer
  readonly #db: Database
  readonly #attachments: Attachments
  readonly #cache: LRUCache<number, Item>
  readonly #blockTokens: Map<number, number>
  /** Endings that the disk refused. They are read from here until they are stored. */
  readonly #unsaved = new Map<number, Item>()

  constructor(db: Database, index: SearchIndex, attachments: Attachments) {
    this.#attachments = attachments
    this.#db = db
    this.indexer = new Indexer(db, index, (key) => this.#at(key))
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
      this.put(Math.floor(key / POSITIONS_PER_BRANCH), item, 'later')
      this.#unsaved.delete(key)
    }
  }

  /** Writes a new item, or the next state of one that is still running. */
  put(branchId: number, item: Item, indexed: 'now' | 'later' = 'now'): void {
    const key = itemKey(branchId, item.seq)
    const data = this.#attachments.serialize(item)
    this.#blockTokens.delete(blockOf(key))
    this.#db.transaction(() => {
      const due = isRunning(item) ? Due.ending : this.indexer.admit({ branchId, item }, indexed)
      this.#db.run(UPSERT, key, item.tokens, due, data)
      if (item.role !== 'user') return
      for (const { id } of item.attachments ?? []) {
        this.#db.run('INSERT OR IGNORE INTO attachment_uses VALUES (?, ?)', key, id)
      }
    })
    this.#remember(key, item, data)
  }

  /** Removes items with their pin marks and the attachments that nothing else uses. The caller clears the index. */
  remove(branchId: number, from: number, to: number): void {
    const keys = [itemKey(branchId, from), itemKey(branchId, to)]
    this.#db.transaction(() => {
      for (let key = keys[0]!; key < keys[1]!; key++) {
        this.#cache.delete(key)
        this.#blockTokens.delete(blockOf(key))
        this.#unsaved.delete(key)
      }
      this.#db.run('DELETE FROM items WHERE key >= ? AND key < ?', ...keys)
      this.#db.run('DELETE FROM pin_marks WHERE item_key >= ? AND item_key < ?', ...keys)
      const unlink =
        'DELETE FROM attachment_uses WHERE item_key >= ? AND item_key < ? RETURNING attachment_id'
      for (const id of this.#db.column<string>(unlink, ...keys)) this.#attachments.release(id)
    })
  }

  /** Replies and compaction rows that have not ended. */
  running(): Placed[] {
    return keysWith(this.#db, Due.ending).map((key) => this.#at(key))
  }

  /** A huge attachment is charged less than its size, or it would be parsed again for every read. */
  #remember(key: number, item: Item, json: string): void {
    this.#cache.set(key, item, { size: Math.min(Math.max(json.length, item.tokens), CACHE_SIZE / 8) })
  }

  #at(key: number): Placed {
    const branchId = Math.floor(key / POSITIONS_PER_BRANCH)
    const seq = key % POSITIONS_PER_BRANCH
    return { branchId, item: this.read(branchId, seq, seq + 1)[0]! }
  }
}
