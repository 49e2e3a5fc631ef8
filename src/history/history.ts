import type { Item, NewItem } from './item.ts'
import type { TurnRecall } from './passage.ts'
import type { PinMark } from './pin.ts'
import type { Checkpoint, Cut } from './records.ts'
import type { PassageIndex } from './search/passage-index.ts'

/** One branch of a conversation, as the compactor sees it. Writes are durable on return. */
export interface History {
  readonly length: number
  /** Changes when work in progress becomes void: an item was erased, or a cut put in force a head that was not prepared. */
  readonly revision: number
  readonly index: PassageIndex

  /** Items `from` up to but not including `to`, in order. Callers must not change them. */
  read(from: number, to: number): Item[]
  /** The sum of the items' raw token counts, without reading them. */
  tokens(from: number, to: number): number
  append(item: NewItem): Item

  checkpoint(id: string): Checkpoint | undefined
  /** Writes nothing if the history changed after `revision`. With `prepared`, the next run continues from it. It may be stored already. */
  appendCheckpoint(checkpoint: Checkpoint, revision: number, prepared: boolean): 'saved' | 'stale'
  /**
   * The checkpoints that follow the one with this id, or none, and fold only items of this branch, whichever branch
   * wrote them (M6). Newest first.
   */
  successors(previousId: string | undefined): Checkpoint[]
  /** The newest checkpoint that continues the head and is not in force yet. */
  prepared(): Checkpoint | undefined

  /** The cut with this id or, without one, the cut in force. */
  cut(id?: string): Cut | undefined
  /** A cut that changes the head also forgets what was prepared. */
  appendCut(cut: Cut): void

  /** Marks on items of this branch, oldest first. */
  pinMarks(): PinMark[]
  /** Replaces the mark with this id, or removes it. */
  setPinMark(id: string, mark: PinMark | undefined): void

  recall(): TurnRecall | undefined
  setRecall(recall: TurnRecall): void
}

/** All that planning and assembling a request may do with a history. */
export type ReadonlyHistory = Omit<
  History,
  'append' | 'appendCheckpoint' | 'appendCut' | 'setPinMark' | 'setRecall'
>
