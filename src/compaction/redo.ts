import type { History } from '../history/history.ts'
import { subtract } from '../history/ranges.ts'
import type { Checkpoint, Cut } from '../history/records.ts'
import { newestUserItem } from '../history/turns.ts'
import { stateOfCut, type RequestContext } from '../context/request-context.ts'
import type { SummaryWriter } from '../context/summarizer.ts'
import type { FoldPlan } from './plan-fold.ts'
import { cutBefore } from './ready-cut.ts'
import { Run, type RunOptions } from './run.ts'
import { estimateCalls, foldByModel } from './stages.ts'

/** Summarizing again, from the originals, what `head` folds beyond `base`. */
export interface RedoPlan extends FoldPlan {
  head: Checkpoint
  base: Checkpoint | undefined
  /** An estimate. */
  calls: number
}

export function planRedo(
  context: RequestContext,
  writer: SummaryWriter,
  head: Checkpoint,
  base: Checkpoint | undefined,
): RedoPlan {
  const { history } = context
  const pending = subtract(head.folded, base?.folded ?? [])
  // A hole in the folded ranges is the user message of a turn whose rounds were folded.
  const last = head.folded.at(-1)!
  const insideTurn = last.from > context.start ? newestUserItem(history, last.from)?.seq : undefined
  const calls = estimateCalls(context, writer, head.foldedTokens - (base?.foldedTokens ?? 0))
  return { head, base, pending, insideTurn, calls }
}

/** The checkpoint before the one with this id. */
export function baseOf({ history }: RequestContext, checkpointId: string): Checkpoint | undefined {
  const previousId = history.checkpoint(checkpointId)?.previousId
  return previousId === undefined ? undefined : history.checkpoint(previousId)
}

/** The head that was in force before the last fold that `cut` holds. Edits and redos of that fold are passed over. */
export function headBefore(history: History, cut: Cut, head: Checkpoint): Checkpoint | undefined {
  for (let earlier = cutBefore(history, cut); earlier; earlier = cutBefore(history, earlier)) {
    const base = stateOfCut(history, earlier).head
    if (subtract(head.folded, base?.folded ?? []).length > 0) return base
  }
  return undefined
}

/** Returns the finished run. Its head is stored, but no cut names it yet. */
export async function runRedo(
  context: RequestContext,
  writer: SummaryWriter,
  plan: RedoPlan,
  options: RunOptions,
): Promise<Run> {
  const run = new Run(context, plan.base, { ...options, aside: true, userRecords: plan.head.userRecords })
  await foldByModel(run, writer, plan)
  return run
}
