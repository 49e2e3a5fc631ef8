import { inForce, type RequestContext, tokensIn } from '../../context/request-context.ts'
import { PleatError } from '../../failures/failure.ts'
import type { Pin, ProposedPins } from '../../history/pin.ts'
import { endOf, type Range, subtract, union } from '../../history/ranges.ts'
import type { Checkpoint, QuickReason, Trigger } from '../../history/records.ts'
import { newestUserItem } from '../../history/turns.ts'
import { isDraft } from '../../memory/cards/card.ts'
import { proposalsOf } from '../../memory/pins/carried-pins.ts'
import { summaryFrameTokens } from '../../memory/record-text.ts'
import { candidateFor, crowdsOutNewest, current } from './candidate.ts'
import { chainBackTo, headBefore, parentOf } from './chain.ts'
import { checkFixedParts } from './check-fit.ts'
import type { Gap } from './gap.ts'
import { estimateCalls, MAX_STAGES } from './stage-room.ts'
import { type Fold, planFold } from './tail.ts'

/** One compaction, as data. Every trigger makes one of these, and `execute` carries it out. */
export interface Plan extends Fold {
  trigger: Trigger
  /** The checkpoint that the new ones continue. */
  base: Checkpoint | undefined
  /** Why the quick summary writes it. Absent: the model does. */
  quick?: QuickReason
  focus?: string
  /** The user's own records, where they are not those of `base`. */
  userRecords?: readonly string[]
  /** After a deletion: the pins as they were, if it cannot have changed them, or else what a model had proposed. */
  knownPins?: Pin[]
  proposed?: ProposedPins
  /** A checkpoint that another branch or request wrote will do if its sources lie in here (M6). */
  reusable: Range[]
  /** Its checkpoints are left for the next run to continue from (S3). */
  resumable: boolean
  maxStages: number
  /** There is time, so what its stages cannot reach is left for the next run, not the quick summary. */
  unhurried?: boolean
}

/** What the user asks of a manual compaction. */
export interface ManualFold {
  focus?: string
  upToSeq?: number
  quick?: boolean
}

/** A plan with what is usual. */
function planOf(
  { writer }: RequestContext,
  given: Pick<Plan, 'trigger' | 'base' | keyof Fold> & Partial<Plan>,
): Plan {
  const plan = { reusable: given.pending, resumable: false, maxStages: MAX_STAGES, ...given }
  return writer ? plan : { ...plan, quick: 'no-model' }
}

/** For a fold that only makes room, another's tail will do, though it starts a little sooner or later. */
function anyOlderTurns({ history, start }: RequestContext, { pending }: Fold): Range[] {
  return union(pending, [{ from: start, to: newestUserItem(history, history.length)?.seq ?? 0 }])
}

/** The summary to prepare, if the context is past its threshold, cards will not do, and the gain is worth a call. */
export function planThreshold(context: RequestContext): Plan | undefined {
  const { history, budget, count } = context
  const now = current(context)
  if (now.size.used < budget.prepareAt) return undefined
  const prepared = history.prepared()
  const base = prepared ?? now.head
  const enough = prepared ? budget.prepareAt : Math.min(budget.prepareAt, budget.enoughAt)
  if (candidateFor(context, base).least < enough) return undefined
  const fold = planFold(context, base, now.size.used < budget.cutAt ? { tailTokens: budget.earlyTail } : {})
  const summaryGrowth = Math.max(0, budget.summary - count(base?.summary ?? '')) / 2
  if (tokensIn(history, fold.pending) < budget.leastFold + summaryGrowth) return undefined
  return planOf(context, {
    trigger: 'threshold',
    base,
    ...fold,
    resumable: true,
    unhurried: now.size.fits,
    reusable: anyOlderTurns(context, fold),
  })
}

/** Room for a request that does not fit. `slack` is kept free besides, after a plan that came out too large. */
export function planOverflow(context: RequestContext, slack: number): Plan {
  const { history, budget } = context
  const base = history.prepared() ?? inForce(history).head
  const forNewest = crowdsOutNewest(context, candidateFor(context, base)) ? budget.cutAt - budget.enoughAt : 0
  const fold = planFold(context, base, { forced: true, slack: slack + forNewest })
  return planOf(context, {
    trigger: 'overflow',
    base,
    ...fold,
    resumable: true,
    reusable: anyOlderTurns(context, fold),
  })
}

/** Throws if there is nothing to do. */
export function planManual(context: RequestContext, { focus, upToSeq, quick }: ManualFold): Plan {
  const { history } = context
  checkFixedParts(context)
  const now = current(context)
  const prepared = history.prepared()
  const continues =
    prepared && prepared.provenance.focus === focus && endOf(prepared.folded) <= (upToSeq ?? Infinity)
  const base = continues ? prepared : now.head
  const goal = { upToSeq, forced: !now.size.fits }
  let fold = planFold(context, base, goal)
  // A first summary brings its frame with it, so folding a few words would make the request larger.
  const least = now.head || upToSeq !== undefined ? 0 : 2 * summaryFrameTokens(context)
  const nothingNew = (): boolean => base === now.head && tokensIn(history, fold.pending) <= least
  // The user asked for room, so a conversation that is all tail keeps only its last turns.
  if (nothingNew()) fold = planFold(context, base, { ...goal, tailTokens: 0 })
  if (nothingNew() && now.size.fits && !candidateFor(context, base).cards.some(isDraft)) {
    throw new PleatError('nothing-to-fold')
  }
  const endsAnywhere = upToSeq === undefined && !quick
  // After an undo, the user does not want the same summary back.
  const reusable = history.cut()?.held ? [] : endsAnywhere ? anyOlderTurns(context, fold) : fold.pending
  const plan = { trigger: 'manual' as const, base, ...fold, focus, resumable: true, reusable }
  return planOf(context, quick ? { ...plan, quick: 'asked' } : plan)
}

/** Summarizing again, from the originals, what `head` folds beyond `base`. `calls` is an estimate. */
function planAgain(
  context: RequestContext,
  head: Checkpoint,
  base: Checkpoint | undefined,
): Plan & { calls: number } {
  const { history, start } = context
  // A hole in the folded ranges is the user message of a turn whose rounds were folded.
  const last = head.folded.at(-1)!
  const plan = planOf(context, {
    trigger: 'redo',
    base,
    pending: subtract(head.folded, base?.folded ?? []),
    insideTurn: last.from > start ? newestUserItem(history, last.from)?.seq : undefined,
    userRecords: head.userRecords,
    focus: chainBackTo(history, head, base).find((link) => link.provenance.author !== 'user')?.provenance
      .focus,
  })
  return { ...plan, calls: estimateCalls(context, head.foldedTokens - (base?.foldedTokens ?? 0)) }
}

/** The model's redo of a quick summary that stood in for it, if one run suffices (S6). */
export function planOutageRedo(context: RequestContext): Plan | undefined {
  const { history, writer } = context
  const { head } = inForce(history)
  if (!writer || !head?.firstOutageId || history.prepared()) return undefined
  const plan = planAgain(context, head, parentOf(history, history.checkpoint(head.firstOutageId)))
  return plan.calls <= MAX_STAGES ? plan : undefined
}

/** The redo that the user asks for: all that the quick summary wrote or, if it wrote nothing, the last fold. */
export function planRedo(context: RequestContext, focus?: string): Plan & { calls: number } {
  const { history, writer } = context
  const { head } = inForce(history)
  if (!writer) throw new PleatError('no-model')
  if (!head) throw new PleatError('invalid-input', 'There is no summary to redo yet.')
  const plan = head.firstQuickId
    ? planAgain(context, head, parentOf(history, history.checkpoint(head.firstQuickId)))
    : { ...planAgain(context, head, headBefore(history, history.cut()!, head)), reusable: [] }
  // The user chose this knowing the number of calls, so one run's allowance does not apply.
  return { ...plan, focus: focus ?? plan.focus, maxStages: Math.max(MAX_STAGES, Math.ceil(plan.calls * 1.5)) }
}

/** Folds again what was folded before a deletion took its summaries with it, until the model can redo it (H5). */
export function planGap(context: RequestContext, gap: Gap): Plan | undefined {
  const { userRecords, instructions } = gap
  const base = inForce(context.history).head
  const pending = subtract(gap.folded, base?.folded ?? [])
  // A turn that was running may have folded it all again, without the user's records.
  const lacksRecords = userRecords.some((record) => !base?.userRecords.includes(record))
  if (pending.length === 0 && !lacksRecords) return undefined
  const pins =
    gap.pinsInDoubt || pending.length === 0
      ? { proposed: proposalsOf(instructions) }
      : { knownPins: instructions }
  return planOf(context, { trigger: 'erase', base, pending, userRecords, ...pins, quick: 'erased' })
}
