import { scaled } from '../../context/budget.ts'
import { type CutState, inForce, type RequestContext } from '../../context/request-context.ts'
import type { ReadonlyHistory } from '../../history/history.ts'
import type { CompactionProgress } from '../../history/item.ts'
import { endOf, subtract } from '../../history/ranges.ts'
import type { Checkpoint, Cut, CutMetrics, Trigger } from '../../history/records.ts'
import { isDraft } from '../../memory/cards/card.ts'
import { finishCard } from '../../memory/cards/finish-card.ts'
import { measure, sumOf } from '../../request/measure.ts'
import { parentOf } from './chain.ts'

/** What a cut is to put in force. Without `links`, an undo returns to the cut that it replaces. */
export interface CutPlan {
  next: CutState
  trigger: Trigger
  links?: Pick<Cut, 'undoToId' | 'held'>
}

type Cost = Pick<CutMetrics, 'inputTokens' | 'summaryCalls' | 'durationMs'>

/** The cut with its metrics (B4), and what its row says of it. */
export function makeCut(
  context: RequestContext,
  { next, trigger, links }: CutPlan,
  cost: Cost,
): { cut: Cut; ending: Partial<CompactionProgress> } {
  const { history, modelLimits } = context
  const previous = inForce(history)
  const cards = next.cards.map((card) => finishCard(context, card))
  const metrics = metricsOf(context, trigger, previous.head, { ...next, cards }, cost)
  const cut = {
    id: crypto.randomUUID(),
    headId: next.head?.id,
    foldedEnd: endOf(next.head?.folded ?? []),
    cards,
    pins: [...next.pins],
    ...(links ?? { undoToId: history.cut()?.id }),
    modelKey: modelLimits.profile.key,
    metrics,
  }
  const newPins = next.pins.filter(
    (pin) => pin.source === 'automatic' && !previous.pins.some(({ id }) => id === pin.id),
  )
  const ending = {
    status: 'completed' as const,
    cutId: cut.id,
    tokensAfter: metrics.tokensAfter,
    author: metrics.outcome === 'cards' ? undefined : next.head?.provenance.author,
    foldedItems: metrics.foldedByModel + metrics.foldedByQuick,
    quickItems: metrics.foldedByQuick,
    newCards: next.cards.filter(isDraft).length,
    // A deletion finds all the old pins again.
    ...(newPins.length > 0 && trigger !== 'erase' && { newPinIds: newPins.map(({ id }) => id) }),
  }
  return { cut, ending }
}

function metricsOf(
  context: RequestContext,
  trigger: Trigger,
  previousHead: Checkpoint | undefined,
  next: CutState,
  cost: Cost,
): CutMetrics {
  const { budget, history } = context
  const after = measure(context, next)
  const sameHead = next.head?.id === previousHead?.id
  const written = sameHead ? [] : newlyInForce(history, next.head, previousHead, trigger)
  const foldedBy = (author: string): number =>
    written.reduce(
      (sum, { provenance, messageCount }) => sum + (provenance.author === author ? messageCount : 0),
      0,
    )
  const unfolds = subtract(previousHead?.folded ?? [], next.head?.folded ?? []).length > 0
  return {
    trigger,
    forced: trigger === 'overflow',
    outcome: unfolds ? 'unfolded' : sameHead ? 'cards' : (next.head?.provenance.author ?? 'unfolded'),
    ...cost,
    retainedTokens: scaled(budget, after.raw.tail),
    summaryTokens: scaled(budget, next.head?.provenance.bound.after ?? 0),
    tokensAfter: scaled(budget, sumOf(after.raw)),
    summaryBudget: scaled(budget, budget.summary),
    overBudget: written.some(({ provenance }) => provenance.bound.outcome !== 'within'),
    window: budget.limits.window,
    windowSource: budget.limits.windowSource,
    thresholds: {
      prepare: scaled(budget, budget.fixed + budget.prepareAt),
      cut: scaled(budget, budget.fixed + budget.cutAt),
      source: budget.prepareSource,
    },
    foldedByModel: foldedBy('model'),
    foldedByQuick: foldedBy('quick'),
    at: new Date().toISOString(),
  }
}

/** The checkpoints that a cut newly puts in force, newest first. */
function newlyInForce(
  history: ReadonlyHistory,
  head: Checkpoint | undefined,
  old: Checkpoint | undefined,
  trigger: Trigger,
): Checkpoint[] {
  if (trigger === 'undo' || trigger === 'restore') return []
  const written: Checkpoint[] = []
  // A redo branches off the old chain further back, so both chains are walked until they meet.
  for (let next = head, other = old; next && next.id !== other?.id;) {
    if (
      other &&
      (endOf(other.folded) > endOf(next.folded) || (trigger === 'redo' && other.sources.length === 0))
    ) {
      other = parentOf(history, other)
    } else {
      written.push(next)
      next = parentOf(history, next)
    }
  }
  return written
}
