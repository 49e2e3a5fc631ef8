import { scaled } from '../context/budget.ts'
import { type CutState, stateOfCut, type RequestContext } from '../context/request-context.ts'
import { PleatError } from '../failures/failure.ts'
import type { Pin } from '../history/pin.ts'
import { includes, type Range, sizeOf, subtract } from '../history/ranges.ts'
import type { Checkpoint } from '../history/records.ts'
import { batchesOf } from '../history/turns.ts'
import { createLossReport } from '../memory/loss/loss-report.ts'
import type { LossReport } from '../memory/loss/loss.ts'
import { allPins } from '../memory/pins/pinning.ts'
import { storedRecall } from '../memory/recall/turn-recall.ts'
import { createPacer } from '../pace.ts'
import type { CompactionDetail, ContextState, Meter } from '../protocol/context-views.ts'
import { measure, scaledParts, scaledTotal, sumOf } from '../request/measure.ts'
import { fingerprint } from '../text/fingerprint.ts'
import { current } from './plan/candidate.ts'
import { headBefore, undoableCut } from './plan/chain.ts'
import { planRedo } from './plan/plan.ts'

/** What the meter and the marks in the thread show. */
export function describeContext(context: RequestContext): { meter: Meter; context: ContextState } {
  const { budget, history } = context
  const { window, windowSource, reserve, calibrated } = budget.limits
  const now = current(context)
  const recall = storedRecall(context, now, now.size.used)
  const parts = scaledParts(context, { ...now.size.raw, recall: recall.tokens })
  const cutAt = scaled(budget, budget.fixed + budget.cutAt)
  return {
    meter: {
      parts,
      used: sumOf(parts),
      limit: window - reserve,
      cutAt,
      window,
      windowSource,
      estimated: !calibrated,
      learned: budget.limits.learned,
      model: context.modelLimits.profile.name || undefined,
    },
    context: {
      cutId: history.cut()?.id,
      folded: now.head?.folded ?? [],
      requestKey: fingerprint(
        [
          history.cut()?.id,
          history.prepared()?.id,
          context.system,
          context.carried,
          context.toolTokens,
          context.modelLimits.profile.key,
          context.autoCompact,
          budget.usable,
        ].join(),
      ),
      summaryId: now.head?.id,
      shortened: now.cards.flatMap(({ itemId, parts = [] }) =>
        parts.map(({ attachment, length, kept }) => ({ itemId, attachment, length, sent: sizeOf(kept) })),
      ),
      cardItemIds: now.cards.map((card) => card.itemId),
      pins: allPins(context),
      recalled: recall.passages,
      summaryAuthor: now.head?.provenance.author,
      canUndo: undoableCut(history) !== undefined,
      redoCalls: now.head?.firstQuickId && context.writer ? planRedo(context).calls : undefined,
    },
  }
}

/** What a cut did, by its id. Without one, all that is folded now. */
export async function describeCut(context: RequestContext, cutId?: string): Promise<CompactionDetail> {
  const { history } = context
  const cut = history.cut(cutId)
  if (!cut) throw new PleatError('not-found')
  const next = stateOfCut(history, cut)
  const before = cutId === undefined || !next.head ? undefined : headBefore(history, cut, next.head)
  const { inputTokens: tokensBefore, tokensAfter, outcome } = cut.metrics
  const foldsNothing = cutId !== undefined && (outcome === 'cards' || outcome === 'unfolded')
  return {
    ...(await describeFold(context, foldsNothing ? next.head : before, next)),
    tokensBefore,
    tokensAfter,
  }
}

/** What a cut to `next` would do. */
export async function describePreview(context: RequestContext, next: CutState): Promise<CompactionDetail> {
  const now = current(context)
  const sizes = {
    tokensBefore: scaledTotal(context, now.size),
    tokensAfter: scaledTotal(context, measure(context, next)),
  }
  return { ...(await describeFold(context, now.head, next)), ...sizes }
}

/** What going from `before` to `next` folds, and what of that is in neither its summary nor its pins. */
async function describeFold(
  context: RequestContext,
  before: Checkpoint | undefined,
  next: CutState,
): Promise<Omit<CompactionDetail, 'tokensBefore' | 'tokensAfter'>> {
  const summary = next.head?.summary ?? ''
  const sources = subtract(next.head?.folded ?? [], before?.folded ?? [])
  const { losses, omitted } = next.head
    ? await lossesOf(context, next.head, sources, next.pins)
    : { losses: [], omitted: 0 }
  // Today's pins count too, so that a loss leaves the report once it is pinned.
  const pinned = [...next.pins, ...allPins(context)].filter((pin) => !pin.suspended)
  const lossReport = {
    losses: losses.filter(({ text }) => !pinned.some((pin) => pin.text.includes(text))),
    omitted,
  }
  return {
    summaryId: next.head?.id,
    works: next.head?.works,
    summary,
    provenance: next.head?.provenance,
    sources,
    pins: [...next.pins],
    lossReport,
  }
}

/** A report reads every source, so it is made once for each fold. */
function lossesOf(
  { history, memo }: RequestContext,
  head: Checkpoint,
  sources: Range[],
  pins: readonly Pin[],
): Promise<LossReport> {
  const found = pins.filter((pin) => pin.source !== 'user' && !pin.suspended)
  const read = async (): Promise<LossReport> => {
    const kept = [head.summary, ...found.map((pin) => pin.text)].join('\n')
    const instructions = head.instructions.filter(
      (pin) => pin.source === 'automatic' && includes(sources, pin.seq),
    )
    const report = createLossReport({ kept, instructions })
    const pace = createPacer()
    for (const batch of batchesOf(history, sources)) {
      if (!report.add(batch)) break
      await pace()
    }
    return report.finish()
  }
  return memo.get(head, JSON.stringify(['losses', sources, found.map((pin) => pin.id)]), read)
}
