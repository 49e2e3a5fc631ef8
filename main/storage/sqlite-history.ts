import type { History } from '../../src/history/history.ts'
import type { Item, NewItem } from '../../src/history/item.ts'
import { endOf, type Range } from '../../src/history/ranges.ts'
import type { Checkpoint, Cut } from '../../src/history/records.ts'
import type { TurnRecall } from '../../src/history/passage.ts'
import type { PinMark } from '../../src/history/pin.ts'
import type { PassageIndex } from '../../src/history/search/passage-index.ts'
import type { SearchIndex } from '../search/search-index.ts'
import type { Database } from './database.ts'
import type { FoldRecords } from './fold-records.ts'
import { itemKey, type Items, POSITIONS_PER_BRANCH } from './items.ts'

/** A stretch of a branch, with the branch that owns its items. */
export interface Segment extends Range {
  branchId: number
}

export interface Tables {
  db: Database
  items: Items
  folds: FoldRecords
  index: SearchIndex
}

/** What a turn asks for many times over. Null: there is none. */
interface Known {
  writes: number
  length?: number
  revision?: number
  cut?: Cut | null
  marks?: PinMark[]
}

/** A branch in the database. It remembers nothing past the next write, so any number of them agree. */
export class SqliteHistory implements History {
  readonly branchId: number
  /** Oldest first. The last is this branch's own, and is open-ended. */
  readonly segments: readonly Segment[]
  readonly #tables: Tables
  #index: PassageIndex | undefined
  #known: Known = { writes: -1 }

  constructor(tables: Tables, segments: readonly Segment[]) {
    this.#tables = tables
    this.segments = segments
    this.branchId = segments.at(-1)!.branchId
  }

  get length(): number {
    return (this.#current.length ??= this.#tables.items.end(this.branchId) ?? this.segments.at(-1)!.from)
  }

  get revision(): number {
    const sql = 'SELECT revision FROM branches WHERE id = ?'
    return (this.#current.revision ??= this.#tables.db.value<number>(sql, this.branchId) ?? -1)
  }

  get index(): PassageIndex {
    const { index, items } = this.#tables
    return (this.#index ??= index.forBranch(({ from, to }) => {
      items.indexer.catchUp(to)
      return this.#within(from, Math.min(to, this.length))
    }))
  }

  ownerOf(seq: number): number {
    return this.segments.find((segment) => seq < segment.to)!.branchId
  }

  read(from: number, to: number, once = false): Item[] {
    const { items } = this.#tables
    return this.#within(from, to).flatMap((part) => items.read(part.branchId, part.from, part.to, once))
  }

  tokens(from: number, to: number): number {
    const { items } = this.#tables
    return this.#within(from, to).reduce(
      (sum, part) => sum + items.tokens(part.branchId, part.from, part.to),
      0,
    )
  }

  append(item: NewItem): Item {
    const placed = { ...item, seq: this.length }
    this.#tables.items.put(this.branchId, placed, 'later')
    return placed
  }

  /** Stores the next state of a streaming reply or a running compaction row. */
  update(item: Item): void {
    this.#tables.items.put(this.ownerOf(item.seq), item, 'later')
  }

  checkpoint(id: string): Checkpoint | undefined {
    return this.#tables.folds.checkpoint(id)
  }

  appendCheckpoint(checkpoint: Checkpoint, revision: number, prepared: boolean): 'saved' | 'stale' {
    if (revision !== this.revision) return 'stale'
    const { db, folds } = this.#tables
    db.transaction(() => {
      folds.addCheckpoint(checkpoint, this.branchId, this.ownerOf(endOf(checkpoint.folded) - 1))
      if (prepared) db.run('UPDATE branches SET prepared_id = ? WHERE id = ?', checkpoint.id, this.branchId)
    })
    return 'saved'
  }

  prepared(): Checkpoint | undefined {
    const id = this.#tables.db.value<string>('SELECT prepared_id FROM branches WHERE id = ?', this.branchId)
    return id === undefined ? undefined : this.checkpoint(id)
  }

  cut(id?: string): Cut | undefined {
    const { folds } = this.#tables
    if (id !== undefined) return folds.cutById(id, this.branchId)
    const known = this.#current
    if (known.cut === undefined) known.cut = folds.newestCut(this.branchId) ?? null
    return known.cut ?? undefined
  }

  appendCut(cut: Cut): void {
    const { db, folds, items } = this.#tables
    db.transaction(() => {
      // A process that only reads cannot index, and must recall the same.
      items.indexer.catchUp()
      if (cut.headId !== undefined && cut.headId === this.prepared()?.id) {
        db.run('UPDATE branches SET prepared_id = NULL WHERE id = ?', this.branchId)
      } else if (cut.headId !== this.cut()?.headId) this.voidWork()
      folds.addCut(this.branchId, cut)
    })
  }

  /** Makes prepared and running summary work stale. */
  voidWork(): void {
    const sql = 'UPDATE branches SET revision = revision + 1, prepared_id = NULL WHERE id = ?'
    this.#tables.db.run(sql, this.branchId)
  }

  pinMarks(): PinMark[] {
    return (this.#current.marks ??= this.#readPinMarks())
  }

  #readPinMarks(): PinMark[] {
    // One query spans every segment, with the marks of whatever branches lie between them.
    const sql = 'SELECT item_key FROM pin_marks WHERE item_key >= ? AND item_key < ? GROUP BY item_key'
    const { db } = this.#tables
    const isOurs = (key: number): boolean => {
      const seq = key % POSITIONS_PER_BRANCH
      return itemKey(this.ownerOf(seq), seq) === key
    }
    return db
      .column<number>(sql, itemKey(this.segments[0]!.branchId, 0), itemKey(this.branchId + 1, 0))
      .filter(isOurs)
      .flatMap((key) =>
        db.records<PinMark>('SELECT data FROM pin_marks WHERE item_key = ? ORDER BY rowid', key),
      )
  }

  setPinMark(id: string, mark: PinMark | undefined): void {
    const { db } = this.#tables
    if (!mark) {
      const seq = this.pinMarks().find((placed) => placed.id === id)?.seq
      if (seq === undefined) return
      return void db.run(
        'DELETE FROM pin_marks WHERE item_key = ? AND id = ?',
        itemKey(this.ownerOf(seq), seq),
        id,
      )
    }
    db.run(
      'REPLACE INTO pin_marks VALUES (?, ?, ?)',
      id,
      itemKey(this.ownerOf(mark.seq), mark.seq),
      JSON.stringify(mark),
    )
  }

  recall(): TurnRecall | undefined {
    const sql = 'SELECT recall FROM branches WHERE id = ? AND recall IS NOT NULL'
    return this.#tables.db.records<TurnRecall>(sql, this.branchId)[0]
  }

  setRecall(recall: TurnRecall): void {
    this.#tables.db.run('UPDATE branches SET recall = ? WHERE id = ?', JSON.stringify(recall), this.branchId)
  }

  get #current(): Known {
    const { writes } = this.#tables.db
    return this.#known.writes === writes ? this.#known : (this.#known = { writes })
  }

  #within(from: number, to: number): Segment[] {
    const parts: Segment[] = []
    for (const segment of this.segments) {
      if (segment.to <= from || segment.from >= to) continue
      const part = { ...segment, from: Math.max(from, segment.from), to: Math.min(to, segment.to) }
      if (part.from < part.to) parts.push(part)
    }
    return parts
  }
}
