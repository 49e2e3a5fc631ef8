import type { History } from '../../src/history/history.ts'
import type { Item, NewItem } from '../../src/history/item.ts'
import type { TurnRecall } from '../../src/history/passage.ts'
import type { PinMark } from '../../src/history/pin.ts'
import { endOf } from '../../src/history/ranges.ts'
import type { Checkpoint, Cut } from '../../src/history/records.ts'
import type { PassageIndex } from '../../src/history/search/passage-index.ts'
import { lastStarted, type Place, type Segment } from './item-key.ts'
import { allOf } from './search-index.ts'
import type { Store } from './store.ts'

export type Tables = Pick<Store, 'db' | 'items' | 'folds' | 'index' | 'pins'>

/** What a turn asks for many times over. Null: there is none. */
interface Known {
  writes: number
  length?: number
  revision?: number
  cut?: Cut | null
  marks?: PinMark[]
  isIndexed?: boolean
}

/** A branch in the database. It remembers nothing past the next write, so any number of them agree. */
export class SqliteHistory implements History {
  readonly branchId: number
  /** Oldest first. The last is this branch's own, and is open-ended. */
  readonly segments: readonly Segment[]
  readonly #tables: Tables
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

  readonly index: PassageIndex = {
    find: (terms, { from, to }, limit) =>
      this.#tables.index.find(allOf(terms), this.#indexed(from, to), limit).map(({ key }) => key),
    opening: (seq) => this.#indexed(seq, seq + 1)[0] && this.#tables.index.opening(this.#placeOf(seq)),
  }

  ownerOf(seq: number): number {
    return this.segments[this.#segmentAt(seq)]!.branchId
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
    this.#tables.items.put(this.branchId, placed)
    return placed
  }

  /** Stores the next state of a streaming reply or a running compaction row. */
  update(item: Item): void {
    this.#tables.items.put(this.ownerOf(item.seq), item)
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

  successors(previousId: string | undefined): Checkpoint[] {
    return this.#tables.folds
      .following(previousId, this.segments[0]!.branchId, this.branchId)
      .filter(({ branchId, seq }) => this.ownerOf(seq) === branchId)
      .flatMap(({ id }) => this.checkpoint(id) ?? [])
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
    const { db, folds } = this.#tables
    db.transaction(() => {
      if (cut.headId !== undefined && cut.headId === this.prepared()?.id) {
        db.run('UPDATE branches SET prepared_id = NULL WHERE id = ?', this.branchId)
      } else if (cut.headId !== this.cut()?.headId) folds.voidWork(this.branchId)
      folds.addCut(this.branchId, cut)
    })
  }

  pinMarks(): PinMark[] {
    return (this.#current.marks ??= this.#tables.pins.on(this.segments))
  }

  setPinMark(id: string, mark: PinMark | undefined): void {
    const { pins } = this.#tables
    if (mark) return pins.set(this.branchId, this.#placeOf(mark.seq), mark)
    const old = this.pinMarks().find((placed) => placed.id === id)
    if (old) pins.remove(this.branchId, this.#placeOf(old.seq), old)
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

  #segmentAt(seq: number): number {
    return Math.max(
      0,
      lastStarted(this.segments, ({ from }) => from <= seq),
    )
  }

  #placeOf(seq: number): Place {
    return { branchId: this.ownerOf(seq), seq }
  }

  #within(from: number, to: number): Segment[] {
    if (from >= to) return []
    const parts = this.segments.slice(this.#segmentAt(from), this.#segmentAt(to - 1) + 1)
    for (const end of [0, parts.length - 1]) {
      const part = parts[end]!
      parts[end] = { branchId: part.branchId, from: Math.max(from, part.from), to: Math.min(to, part.to) }
    }
    return parts
  }

  #indexed(from: number, to: number): Segment[] {
    const { items } = this.#tables
    const parts = this.#within(from, Math.min(to, this.length))
    if (!(this.#current.isIndexed ??= items.nextUnindexed(this.segments) === undefined)) items.indexNow(parts)
    return parts
  }
}
