import { scaled } from '../budget/budget.ts'
import { PleatError } from '../failures/failure.ts'
import { includes, type Range, subtract } from '../history/ranges.ts'
import type { Checkpoint, Pin } from '../history/records.ts'
import { batchesOf } from '../history/turns.ts'
import { createLossReport } from '../loss/loss-report.ts'
import { createPacer } from '../pace.ts'
import type { CompactionDetail, ContextState, LossReport, Meter } from '../protocol/views.ts'
import { scaledParts, sumOf } from '../request/measure.ts'
import { type Force, forceOf, type Scene } from '../request/scene.ts'
import { storedRecall } from '../request/turn-recall.ts'
import { current } from './candidate.ts'
import { planManualRedo, undoableCut } from './manual.ts'
import { allPins } from './pinning.ts'
import { headBefore } from './redo.ts'

/** Summing a long history's tokens for each turn would make turns grow with it. */
const redoCallsOf = new WeakMap<Checkpoint, { writer: string; calls: number | undefined }>()

/** What the meter and the marks in the thread show. */
export function describeContext(scene: Scene): { meter: Omit<Meter, 'model'>; context: ContextState } {
  const { budget, history } = scene
  const { window, windowSource, reserve, calibrated } = budget.limits
  const now = current(scene)
  const recall = storedRecall(scene, now, now.size)
  const parts = scaledParts(scene, { ...now.size.raw, recall: recall.tokens })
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
    },
    context: {
      cutId: history.cut()?.id,
      folded: now.head?.folded ?? [],
      cardItemIds: now.cards.map((card) => card.itemId),
      pins: allPins(scene),
      recalled: recall.passages,
      summaryAuthor: now.head?.provenance.author,
      canUndo: undoableCut(scene) !== undefined,
      redoCalls: now.head?.firstQuickId ? redoCalls(scene, now.head) : undefined,
    },
  }
}

function redoCalls(scene: Scene, head: Checkpoint): number | undefined {
  const writer = `${scene.writer?.gauge.profile.key} ${scene.writer?.gauge.limits().window}`
  let known = redoCallsOf.get(head)
  if (known?.writer !== writer)
    redoCallsOf.set(head, (known = { writer, calls: planManualRedo(scene)?.calls }))
  return known.calls
}

/** What a cut did, by its id. Without one, all that is folded now. */
export async function describeCut(scene: Scene, cutId: string | undefined): Promise<CompactionDetail> {
  const { history } = scene
  const cut = history.cut(cutId)
  if (!cut) throw new PleatError('not-found')
  const next = forceOf(history, cut)
  const before = cutId === undefined || !next.head ? undefined : headBefore(history, cut, next.head)
  const { inputTokens: tokensBefore, tokensAfter, outcome } = cut.metrics
  const foldsNothing = cutId !== undefined && (outcome === 'cards' || outcome === 'unfolded')
  return {
    ...(await describeFold(scene, foldsNothing ? next.head : before, next)),
    tokensBefore,
    tokensAfter,
  }
}

/** What going from `before` to `next` folds, and what of that is in neither its summary nor its pins. */
export async function describeFold(
  scene: Scene,
  before: Checkpoint | undefined,
  next: Force,
): Promise<Omit<CompactionDetail, 'tokensBefore' | 'tokensAfter'>> {
  const summary = next.head?.summary ?? ''
  const sources = subtract(next.head?.folded ?? [], before?.folded ?? [])
  const { losses, omitted } = next.head
    ? await lossesOf(scene, next.head, sources, next.pins)
    : { losses: [], omitted: 0 }
  // Today's pins count too, so that a loss leaves the report once it is pinned.
  const pinned = [...next.pins, ...allPins(scene)].filter((pin) => !pin.suspended)
  const lossReport = {
    losses: losses.filter(({ text }) => !pinned.some((pin) => pin.text.includes(text))),
    omitted,
  }
  return { summary, provenance: next.head?.provenance, sources, pins: [...next.pins], lossReport }
}

/** A report reads every source, so it is made once for each fold. */
const lossReports = new WeakMap<Checkpoint, Map<string, Promise<LossReport>>>()

function lossesOf(
  { history }: Scene,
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
    for (const batch of batchesOf(history, sources, 16)) {
      if (!report.add(batch)) break
      await pace()
    }
    return report.finish()
  }
  const key = JSON.stringify([sources, found.map((pin) => pin.id)])
  const made = lossReports.get(head) ?? new Map<string, Promise<LossReport>>()
  if (!made.has(key)) lossReports.set(head, made.set(key, read()))
  return made.get(key)!
}
