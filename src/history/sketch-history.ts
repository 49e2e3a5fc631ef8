import { ArrayHistory } from './array-history.ts'
import type { History, ReadonlyHistory } from './history.ts'
import type { Item, NewItem } from './item.ts'
import type { TurnRecall } from './passage.ts'
import type { PinMark } from './pin.ts'
import type { Checkpoint, Cut } from './records.ts'
import type { PassageIndex } from './search/passage-index.ts'

/** Reads through to another history and keeps its own writes in memory: for asking what would happen. */
export class SketchHistory implements History {
  readonly revision = 0
  readonly #base: ReadonlyHistory
  readonly #baseLength: number
  readonly #added = new ArrayHistory()

  constructor(base: ReadonlyHistory) {
    this.#base = base
    this.#baseLength = base.length
    const cut = base.cut()
    const prepared = base.prepared()
    if (cut) this.#added.appendCut(cut)
    if (prepared) this.#added.appendCheckpoint(prepared, this.#added.revision, true)
  }

  get length(): number {
    return this.#baseLength + this.#added.length
  }

  get index(): PassageIndex {
    return this.#base.index
  }

  read(from: number, to: number): Item[] {
    const offset = this.#baseLength
    const added = this.#added
      .read(from - offset, to - offset)
      .map((item) => ({ ...item, seq: item.seq + offset }))
    return [...this.#base.read(from, Math.min(to, offset)), ...added]
  }

  tokens(from: number, to: number): number {
    const offset = this.#baseLength
    return (
      this.#base.tokens(from, Math.min(to, offset)) +
      this.#added.tokens(Math.max(0, from - offset), to - offset)
    )
  }

  append(item: NewItem): Item {
    return { ...this.#added.append(item), seq: this.length - 1 }
  }

  checkpoint(id: string): Checkpoint | undefined {
    return this.#added.checkpoint(id) ?? this.#base.checkpoint(id)
  }

  appendCheckpoint(checkpoint: Checkpoint, _revision: number, prepared: boolean): 'saved' | 'stale' {
    return this.#added.appendCheckpoint(checkpoint, this.#added.revision, prepared)
  }

  successors(previousId: string | undefined): Checkpoint[] {
    return this.#base.successors(previousId)
  }

  prepared(): Checkpoint | undefined {
    return this.#added.prepared()
  }

  cut(id?: string): Cut | undefined {
    return this.#added.cut(id) ?? (id === undefined ? undefined : this.#base.cut(id))
  }

  appendCut(cut: Cut): void {
    this.#added.appendCut(cut)
  }

  pinMarks(): PinMark[] {
    return [...this.#base.pinMarks(), ...this.#added.pinMarks()]
  }

  setPinMark(id: string, mark: PinMark | undefined): void {
    this.#added.setPinMark(id, mark)
  }

  recall(): TurnRecall | undefined {
    return this.#added.recall() ?? this.#base.recall()
  }

  setRecall(recall: TurnRecall): void {
    this.#added.setRecall(recall)
  }
}
