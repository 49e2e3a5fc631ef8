import { stateOfCut } from '../../context/request-context.ts'
import type { ReadonlyHistory } from '../../history/history.ts'
import { subtract } from '../../history/ranges.ts'
import type { Checkpoint, Cut } from '../../history/records.ts'

export function parentOf(
  history: ReadonlyHistory,
  checkpoint: Checkpoint | undefined,
): Checkpoint | undefined {
  return checkpoint?.previousId === undefined ? undefined : history.checkpoint(checkpoint.previousId)
}

/** `head` and its ancestors, newest first, up to but not including `base`. */
export function* chainBackTo(
  history: ReadonlyHistory,
  head: Checkpoint | undefined,
  base?: Checkpoint,
): Generator<Checkpoint> {
  for (let link = head; link && link.id !== base?.id; link = parentOf(history, link)) yield link
}

/** The cut that an undo of this one returns to. */
export function cutBefore(history: ReadonlyHistory, cut: Cut): Cut | undefined {
  return cut.undoToId === undefined ? undefined : history.cut(cut.undoToId)
}

/** The cut itself or, if it only changed pins, the last before it that did more. */
export function beforePinCuts(history: ReadonlyHistory, cut: Cut | undefined): Cut | undefined {
  while (cut?.metrics.trigger === 'pins') cut = cutBefore(history, cut)
  return cut
}

/** The newest cut that an undo would take back, if any. */
export function undoableCut(history: ReadonlyHistory): Cut | undefined {
  const cut = beforePinCuts(history, history.cut())
  return cut && (cut.headId !== undefined || cut.cards.length > 0) ? cut : undefined
}

/** The head that was in force before the last fold that `cut` holds. Edits and redos of that fold are passed over. */
export function headBefore(history: ReadonlyHistory, cut: Cut, head: Checkpoint): Checkpoint | undefined {
  for (let earlier = cutBefore(history, cut); earlier; earlier = cutBefore(history, earlier)) {
    const base = stateOfCut(history, earlier).head
    if (subtract(head.folded, base?.folded ?? []).length > 0) return base
  }
  return undefined
}
