import { scaled } from '../context/budget.ts'
import { PleatError } from '../failures/failure.ts'
import { subtract } from '../history/ranges.ts'
import type { Provenance } from '../history/records.ts'
import { newestUserItem } from '../history/turns.ts'
import { unlessAborted } from '../pace.ts'
import { inForce, type RequestContext, contextOf } from '../context/request-context.ts'
import { type Candidate, candidateFor, squeezed } from './candidate.ts'
import { type Compaction, failureOf } from './compaction.ts'
import type { Maintenance } from './maintenance.ts'
import { type FoldPlan, planFold } from './plan-fold.ts'
import { Run } from './run.ts'
import { foldByModel } from './stages.ts'

/** A plan is an estimate, so one that comes out too large is tightened this many times. */
const MOST_PLANS = 3

/** Walks the whole ladder for a request that does not fit, and returns what to put in force. */
export async function makeRoom(
  start: RequestContext,
  maintenance: Maintenance,
  compaction: Compaction,
  signal: AbortSignal,
): Promise<{ context: RequestContext; next: Candidate }> {
  let useModel = await joinHiddenTask(maintenance, compaction, signal)
  const context = contextOf(start)
  const { history, writer } = context
  const base = history.prepared() ?? inForce(history).head
  let next = candidateFor(context, base)
  if (next.size.fits) return { context, next }

  // The hidden task, if it still runs, would write beside this run.
  if (useModel) maintenance.cancel()
  if (useModel) maintenance.backoff.runStarted()
  const run = new Run(context, base, { trigger: 'overflow', signal, onStage: compaction.onStage })
  const quickReason: Provenance['reason'] = writer ? 'outage' : 'no-model'

  const fold = async (plan: FoldPlan): Promise<void> => {
    if (writer && useModel && plan.pending.length > 0) {
      const failure = await foldByModel(run, writer, plan).then(
        () => undefined,
        (error: unknown) => failureOf(error, signal),
      )
      if (failure?.code === 'cancelled' || failure?.code === 'stale') throw new PleatError(failure)
      maintenance.report(failure)
      useModel = !failure
    }
    const left = subtract(plan.pending, run.head?.folded ?? [])
    if (left.length > 0) await run.foldQuickly(left, quickReason)
    await run.rebound(useModel)
  }

  for (let plans = 0, slack = 0; plans < MOST_PLANS; plans++) {
    await fold(planFold(run.context, run.head, { forced: true, slack }))
    next = squeezed(run.context, candidateFor(run.context, run.head))
    compaction.calls = run.calls
    if (next.size.fits) return { context: run.context, next }
    slack += Math.max(0, next.size.used - run.context.budget.usable) + run.context.budget.pins
  }
  throw noRoom(run.context)
}

/** Waits for a summary that is being prepared (M2, M3). Says whether the model is worth asking afterwards. */
async function joinHiddenTask(
  maintenance: Maintenance,
  compaction: Compaction,
  signal: AbortSignal,
): Promise<boolean> {
  const { task, backoff } = maintenance
  // During an outage the task is left to find out whether the model is back.
  if (backoff.outage && (task || backoff.paused)) return false
  if (task?.kind === 'prepare') {
    maintenance.onStage = compaction.onStage
    const failure = await unlessAborted(task.done, signal).finally(() => (maintenance.onStage = undefined))
    if (failure && failure.code !== 'stale' && failure.code !== 'cancelled') return false
  }
  return !backoff.capped
}

function noRoom(context: RequestContext): PleatError {
  const { history, budget } = context
  const message = newestUserItem(history, history.length)
  if (!message || message.tokens < budget.usable / 2) return new PleatError('no-room')
  const size = `It is ${scaled(budget, message.tokens)} tokens, and the window is ${budget.limits.window}.`
  return new PleatError('message-too-large', size)
}
