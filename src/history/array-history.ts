import type { History } from './history.ts'
import type { Item, NewItem } from './item.ts'
import type { TurnRecall } from './passage.ts'
import type { PinMark } from './pin.ts'
import type { Checkpoint, Cut } from './records.ts'
import { createMemoryIndex } from './search/memory-index.ts'
import type { PassageIndex } from './search/passage-index.ts'

/** A history in plain arrays, for a host that keeps its own messages. */
export class ArrayHistory implements History {
  revision = 0
  readonly #findIndex: (() => PassageIndex) | undefined
  readonly #ownIndex = createMemoryIndex()
  readonly #items: Item[] = []
  /** The sum of the tokens before each position. */
  readonly #tokensBefore = [0]
  readonly #checkpoints = new Map<string, Checkpoint>()
  readonly #cuts: Cut[] = []
  readonly #marks = new Map<string, PinMark>()
  #prepared: Checkpoint | undefined
  #recall: TurnRecall | undefined

  /** `findIndex` gives an index that others with the same items may have filled already. */
  constructor(findIndex?: () => PassageIndex) {
    this.#findIndex = findIndex
  }

  get index(): PassageIndex {
    if (this.#findIndex) return this.#findIndex()
    while (this.#ownIndex.addNext(this.#items));
    return this.#ownIndex
  }

  get length(): number {
    return this.#items.length
  }

  /** Oldest first, as are `cuts`. */
  get checkpoints(): Checkpoint[] {
    return [...this.#checkpoints.values()]
  }

  get cuts(): readonly Cut[] {
    return this.#cuts
  }

  read(from: number, to: number): Item[] {
    return this.#items.slice(Math.max(0, from), Math.max(0, to))
  }

  tokens(from: number, to: number): number {
    const end = Math.min(to, this.#items.length)
    return from < end ? this.#tokensBefore[end]! - this.#tokensBefore[from]! : 0
  }

  append(item: NewItem): Item {
    const placed = { ...item, seq: this.length }
    this.appendPlaced(placed)
    return placed
  }

  /** Adds an item that has the next position already, without copying it. */
  appendPlaced(item: Item): void {
    this.#tokensBefore.push(this.#tokensBefore[this.#items.length]! + item.tokens)
    this.#items.push(item)
  }

  checkpoint(id: string): Checkpoint | undefined {
    return this.#checkpoints.get(id)
  }

  appendCheckpoint(checkpoint: Checkpoint, revision: number, prepared: boolean): 'saved' | 'stale' {
    if (revision !== this.revision) return 'stale'
    this.#checkpoints.set(checkpoint.id, checkpoint)
    if (prepared) this.#prepared = checkpoint
    return 'saved'
  }

  successors(previousId: string | undefined): Checkpoint[] {
    return this.checkpoints.filter((checkpoint) => checkpoint.previousId === previousId).reverse()
  }

  prepared(): Checkpoint | undefined {
    return this.#prepared
  }

  cut(id?: string): Cut | undefined {
    return id === undefined ? this.#cuts.at(-1) : this.#cuts.find((cut) => cut.id === id)
  }

  appendCut(cut: Cut): void {
    if (cut.headId !== this.cut()?.headId) {
      if (cut.headId === undefined || cut.headId !== this.#prepared?.id) this.revision++
      this.#prepared = undefined
    }
    this.#cuts.push(cut)
  }

  pinMarks(): PinMark[] {
    return [...this.#marks.values()].toSorted((a, b) => a.seq - b.seq)
  }

  setPinMark(id: string, mark: PinMark | undefined): void {
    this.#marks.delete(id)
    if (mark) this.#marks.set(id, mark)
  }

  recall(): TurnRecall | undefined {
    return this.#recall
  }

  setRecall(recall: TurnRecall): void {
    this.#recall = recall
  }
}
