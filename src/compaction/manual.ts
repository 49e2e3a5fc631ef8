import { scaled } from '../context/budget.ts'
import { isDraft } from '../memory/cards/card.ts'
import { PleatError } from '../failures/failure.ts'
import type { Item } from '../history/item.ts'
import { endOf, subtract } from '../history/ranges.ts'
import type { Checkpoint, Cut } from '../history/records.ts'
import { recordTokens } from '../context/request-context.ts'
import { summaryText } from '../memory/record-text.ts'
import { inForce, type RequestContext, tokensIn } from '../context/request-context.ts'
import { recordsOf, withoutRecords } from '../memory/summary/records.ts'
import { checkFixedParts } from './check-fit.ts'
import { type Candidate, candidateFor, current, squeezed, withCards } from './candidate.ts'
import { bearsOnPins } from '../memory/pins/carried-pins.ts'
import { Compaction, failureOf } from './compaction.ts'
import type { Compactor } from './compactor.ts'
import { type FoldPlan, planFold } from './plan-fold.ts'
import { cutBefore, stateOf } from './ready-cut.ts'
import { baseOf, headBefore, planRedo, type RedoPlan, runRedo } from './redo.ts'
import { MAX_STAGES, Run, type RunOptions } from './run.ts'
import { foldByModel } from './stages.ts'

export interface ManualFold {
  focus?: string
  upToSeq?: number
  quick?: boolean
}

/** A fold that is written but not in force. It can be applied until the history changes. */
export interface Preview {
  next: Candidate
  replacesId: string | undefined
  revision: number
  calls: number
}

/** Compacts now. A model that fails is reported, not replaced by the quick summary (S5). */
export async function compactNow(compactor: Compactor, fold: ManualFold, signal: AbortSignal): Promise<Cut> {
  const { context, now, base, plan } = begin(compactor, fold)
  const compaction = new Compaction(compactor.journal, context, 'manual', now.size)
  return compaction.during(signal, async () => {
    const run = await runFold(context, base, plan, fold, { signal, onStage: compaction.onStage })
    if (run.calls > 0) compactor.maintenance.report(undefined)
    compaction.calls = run.calls
    return compaction.complete(run.context, resultOf(run))
  })
}

export async function previewFold(
  compactor: Compactor,
  fold: ManualFold,
  signal: AbortSignal,
): Promise<Preview> {
  const { context, now, base, plan } = begin(compactor, fold)
  const { revision } = context.history
  const run = await runFold(context, base, plan, fold, { signal, aside: true }).catch((error: unknown) => {
    throw new PleatError(failureOf(error, signal))
  })
  return { next: resultOf(run), replacesId: now.head?.id, revision, calls: run.calls }
}

export function applyPreview(compactor: Compactor, preview: Preview): Cut {
  const { context, now } = takeOver(compactor)
  if (preview.revision !== context.history.revision || preview.replacesId !== now.head?.id)
    throw new PleatError('stale')
  const compaction = new Compaction(compactor.journal, context, 'manual', now.size)
  compaction.calls = preview.calls
  return compaction.complete(context, candidateFor(context, preview.next.head))
}

/** The newest cut that an undo would take back, if any. A change of pins is not one. */
export function undoableCut({ history }: RequestContext): Cut | undefined {
  let cut = history.cut()
  while (cut?.metrics.trigger === 'pins') cut = cutBefore(history, cut)
  return cut && (cut.headId !== undefined || cut.cards.length > 0) ? cut : undefined
}

export function undoCut(compactor: Compactor): Cut {
  const { context, now } = takeOver(compactor)
  const undone = undoableCut(context)
  if (!undone) throw new PleatError('invalid-input', 'There is no compaction to undo.')
  const target = cutBefore(context.history, undone)
  const compaction = new Compaction(compactor.journal, context, 'undo', now.size)
  return compaction.complete(context, stateOf(context, target), { undoToId: target?.undoToId, held: true })
}

/** The records that the user adds or changes are carried unchanged by later summaries. */
export function editSummary(compactor: Compactor, text: string, signal: AbortSignal): Cut {
  const { context, now } = takeOver(compactor)
  const { budget, count } = context
  if (!now.head) throw new PleatError('invalid-input', 'There is no summary to edit yet.')
  const records = recordsOf(text)
  const summary = records.join('\n')
  const tokens = count(summary)
  if (tokens > Math.max(budget.summary, count(now.head.summary))) {
    const sizes = `The summary is ${scaled(budget, tokens)} tokens and may be ${scaled(budget, budget.summary)}.`
    throw new PleatError('over-limit', `${sizes} Shorten it, or pin the detail instead.`)
  }
  const unedited = new Set(recordsOf(withoutRecords(now.head.summary, now.head.userRecords)))
  const userRecords = records.filter((record) => !unedited.has(record))
  const bound = { outcome: 'within' as const, before: tokens, after: tokens, budget: budget.summary }
  const run = new Run(context, now.head, { trigger: 'edit', signal, aside: true })
  const content = { sources: [], messageCount: 0, instructions: now.head.instructions }
  // The user has now vouched for this text, so it is no longer redone unasked.
  run.accept({
    ...run.checkpoint(content, { summary, userRecords, bound }, { author: 'user' }),
    firstOutageId: undefined,
  })
  return new Compaction(compactor.journal, context, 'edit', now.size).complete(
    context,
    withCards(context, run.head, now.cards),
  )
}

/** What a redo would cover: all that the quick summary wrote or, if it wrote nothing, the last fold. */
export function planManualRedo(context: RequestContext): RedoPlan | undefined {
  const { history, writer } = context
  const { head } = inForce(history)
  if (!head || !writer) return undefined
  if (head.firstQuickId) return planRedo(context, writer, head, baseOf(context, head.firstQuickId))
  return planRedo(context, writer, head, headBefore(history, history.cut()!, head))
}

export async function redoWithModel(
  compactor: Compactor,
  focus: string | undefined,
  signal: AbortSignal,
): Promise<Cut> {
  const { context, now } = takeOver(compactor)
  const { writer } = context
  if (!writer) throw new PleatError('no-model')
  const plan = planManualRedo(context)
  if (!plan) throw new PleatError('invalid-input', 'There is no summary to redo yet.')
  const compaction = new Compaction(compactor.journal, context, 'redo', now.size)
  return compaction.during(signal, async () => {
    // The user chose this knowing the number of calls, so one run's allowance does not apply.
    const maxStages = Math.max(MAX_STAGES, Math.ceil(plan.calls * 1.5))
    const options = { trigger: 'redo' as const, signal, focus, maxStages, onStage: compaction.onStage }
    const run = await runRedo(context, writer, plan, options)
    compactor.maintenance.report(undefined)
    compaction.calls = run.calls
    return compaction.complete(run.context, candidateFor(run.context, run.head))
  })
}

/** After an erasure took summaries with it, folds again what was folded before, until the model can redo it (H5). */
export async function coverErasure(
  compactor: Compactor,
  before: { head: Checkpoint | undefined; erased: readonly Item[] },
  signal: AbortSignal,
): Promise<void> {
  const { context, now } = takeOver(compactor)
  const gap = subtract(before.head?.folded ?? [], now.head?.folded ?? [])
  if (gap.length === 0) return
  const run = new Run(context, now.head, { trigger: 'erase', signal, aside: true })
  const known = before.erased.some((item) => bearsOnPins(item, context.policy))
    ? undefined
    : before.head?.instructions.filter((pin) => !before.erased.some(({ id }) => id === pin.itemId))
  await run.foldQuickly(gap, 'outage', known)
  new Compaction(compactor.journal, context, 'erase', now.size).complete(
    context,
    candidateFor(context, run.head),
  )
}

/** The user's own actions never race the hidden task (M3). */
function takeOver(compactor: Compactor): { context: RequestContext; now: Candidate } {
  compactor.maintenance.cancel()
  const context = compactor.context()
  return { context, now: current(context) }
}

function begin(compactor: Compactor, { focus, upToSeq }: ManualFold) {
  const { context, now } = takeOver(compactor)
  checkFixedParts(context)
  const prepared = context.history.prepared()
  const reusable =
    prepared && prepared.provenance.focus === focus && endOf(prepared.folded) <= (upToSeq ?? Infinity)
  const base = reusable ? prepared : now.head
  const goal = { upToSeq, forced: !now.size.fits }
  let plan = planFold(context, base, goal)
  // A first summary brings its frame with it, so folding a few words would make the request larger.
  const least = now.head || upToSeq !== undefined ? 0 : 2 * recordTokens(context, summaryText('…'))
  const nothingNew = (): boolean => base === now.head && tokensIn(context.history, plan.pending) <= least
  // The user asked for room, so a conversation that is all tail keeps only its last turns.
  if (nothingNew()) plan = planFold(context, base, { ...goal, tailTokens: 0 })
  if (nothingNew() && now.size.fits && !candidateFor(context, base).cards.some(isDraft)) {
    throw new PleatError('nothing-to-fold')
  }
  return { context, now, base, plan }
}

async function runFold(
  context: RequestContext,
  base: Checkpoint | undefined,
  plan: FoldPlan,
  { focus, quick }: ManualFold,
  options: Omit<RunOptions, 'trigger'>,
): Promise<Run> {
  const run = new Run(context, base, { ...options, trigger: 'manual', focus })
  const writer = quick ? undefined : context.writer
  if (writer) await foldByModel(run, writer, plan)
  else if (plan.pending.length > 0) await run.foldQuickly(plan.pending, context.writer ? 'asked' : 'no-model')
  await run.rebound(writer !== undefined)
  return run
}

function resultOf(run: Run): Candidate {
  const next = candidateFor(run.context, run.head)
  const tight = squeezed(run.context, next)
  return tight.size.fits ? tight : next
}
