import { stateOfCut, type RequestContext } from '../../context/request-context.ts'
import { PleatError } from '../../failures/failure.ts'
import type { Pin } from '../../history/pin.ts'
import type { Checkpoint, Cut, Trigger } from '../../history/records.ts'
import { cardsRepayCacheMiss } from '../../memory/cards/early-cards.ts'
import { pinsFor } from '../../memory/pins/choose-pins.ts'
import { type Candidate, candidateFor, crowdsOutNewest, squeezed, withCards } from './candidate.ts'
import { beforePinCuts, cutBefore, undoableCut } from './chain.ts'
import type { CutPlan } from './cut.ts'

/** Originals come back when the window has grown by this factor since they were folded. */
export const RESTORE_GROWTH = 1.5
const CHOSEN_BY_USER: ReadonlySet<Trigger> = new Set(['manual', 'edit', 'undo', 'erase'])

/** The state that an earlier cut had, with today's pins. */
function stateOf(context: RequestContext, cut: Cut | undefined): Candidate {
  const { history } = context
  const { head, cards } = stateOfCut(history, cut)
  // The cut may come from another branch, whose later items are not ours.
  const ours = cards.filter((card) => history.read(card.seq, card.seq + 1)[0]?.id === card.itemId)
  return withCards(context, head, ours)
}

/** Puts a finished fold in force, with recent results cut down too if that is what makes it fit. */
export function foldCut(context: RequestContext, head: Checkpoint | undefined, trigger: Trigger): CutPlan {
  const next = candidateFor(context, head)
  const tight = squeezed(context, next)
  return { next: tight.size.fits ? tight : next, trigger }
}

/** After it, automatic compaction waits until the request would not fit (H4). */
export function undoCut(context: RequestContext): CutPlan {
  const undone = undoableCut(context.history)
  if (!undone) throw new PleatError('invalid-input', 'There is no compaction to undo.')
  const target = beforePinCuts(context.history, cutBefore(context.history, undone))
  return {
    next: stateOf(context, target),
    trigger: 'undo',
    links: { undoToId: target?.undoToId, held: true },
  }
}

/** A pin was placed, removed or revoked on a folded item, or another window changed how many fit. */
export function pinsCut(context: RequestContext, now: Candidate): CutPlan | undefined {
  const cut = context.history.cut()
  if (!cut) return undefined
  const keyOf = (pins: readonly Pin[]): string =>
    pins.map((pin) => [pin.id, pin.text.length, pin.later?.length]).join()
  const unchanged = keyOf(pinsFor(context, now.head)) === keyOf(now.pins)
  if (unchanged && (now.pins.length === 0 || cut.metrics.window === context.budget.limits.window))
    return undefined
  const next = withCards(context, now.head, now.cards)
  if (unchanged && next.pins.every((pin, index) => pin.suspended === now.pins[index]!.suspended))
    return undefined
  return { next, trigger: 'pins', links: { undoToId: cut.id, held: cut.held } }
}

/** After a switch to a larger model, takes back the automatic cuts that only the smaller one needed. */
export function restoringCut(context: RequestContext): CutPlan | undefined {
  const { history, budget, modelLimits } = context
  const isOutgrown = ({ metrics, modelKey }: Cut): boolean =>
    metrics.window * RESTORE_GROWTH <= budget.limits.window &&
    !CHOSEN_BY_USER.has(metrics.trigger) &&
    // A learned limit that merely expired will be learned again.
    (metrics.windowSource !== 'learned' || modelKey !== modelLimits.profile.key)

  let ready: CutPlan | undefined
  for (let cut = history.cut(); cut && (cut.metrics.trigger === 'pins' || isOutgrown(cut));) {
    const onlyPins = cut.metrics.trigger === 'pins'
    cut = cutBefore(history, cut)
    if (onlyPins) continue
    const next = stateOf(context, cut)
    if (!next.size.fits || next.size.used >= budget.cutAt) break
    ready = { next, trigger: 'restore', links: { undoToId: cut?.undoToId } }
  }
  return ready
}

/** Cards, or the summary that was prepared in the background. `preparing` says that a better one is on its way. */
export function thresholdCut(
  context: RequestContext,
  now: Candidate,
  preparing: boolean,
): CutPlan | undefined {
  const { history, budget } = context
  const { used, fits } = now.size
  if (fits && history.cut()?.held) return undefined
  if (fits && used < budget.cutAt) {
    const repays = !history.prepared() && cardsRepayCacheMiss(context, now, now.size.resultTokens)
    return repays ? { next: candidateFor(context, now.head), trigger: 'threshold' } : undefined
  }

  const trigger = fits ? 'threshold' : 'overflow'
  const helps = (next: Candidate): boolean =>
    next.size.fits && !crowdsOutNewest(context, next) && (!fits || next.size.used <= used - budget.leastGain)
  const carded = candidateFor(context, now.head)
  if (helps(carded) && carded.least <= budget.enoughAt) return { next: carded, trigger }

  const prepared = history.prepared()
  const folded = prepared && candidateFor(context, prepared)
  if (folded && helps(folded) && (!fits || !preparing || folded.least <= budget.enoughAt)) {
    return { next: folded, trigger }
  }
  // Cards that do not free enough still spare the user a wait.
  return !fits && helps(carded) ? { next: carded, trigger } : undefined
}
