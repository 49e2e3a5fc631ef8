import { inForce, type RequestContext } from '../context/request-context.ts'
import type { execute } from './execute.ts'
import { failureOf } from './failure-of.ts'
import type { HiddenTask } from './hidden-task.ts'
import { candidateFor, crowdsOutNewest, squeezed } from './plan/candidate.ts'
import { noRoom } from './plan/check-fit.ts'
import type { CutPlan } from './plan/cut.ts'
import { type Plan, planOverflow } from './plan/plan.ts'
import { MAX_STAGES } from './plan/stage-room.ts'

/** A plan is an estimate, so one that comes out too large is tightened this many times. */
const MOST_PLANS = 3

/** Walks the whole ladder for a request that does not fit: the hidden task's summary, the model, the quick summary. */
export async function makeRoom(
  contextNow: () => RequestContext,
  task: Pick<HiddenTask, 'finish' | 'handOver' | 'report'>,
  run: (plan: Plan) => ReturnType<typeof execute>,
  { signal, deadline }: { signal: AbortSignal; deadline: AbortSignal },
): Promise<CutPlan> {
  let stagesLeft = (await task.finish(signal, deadline)) ? MAX_STAGES : 0
  let context = contextNow()
  const ready = candidateFor(context, context.history.prepared() ?? inForce(context.history).head)
  if (ready.size.fits && !crowdsOutNewest(context, ready)) return { next: ready, trigger: 'overflow' }

  if (stagesLeft > 0) task.handOver()
  for (let plans = 0, slack = 0; plans < MOST_PLANS;) {
    const plan = planOverflow(context, slack)
    const byModel = !plan.quick && stagesLeft > 0
    const done = await run(byModel ? { ...plan, maxStages: stagesLeft } : { quick: 'outage', ...plan }).catch(
      (error: unknown) => {
        const failure = failureOf(error, signal)
        if (!byModel || failure.code === 'cancelled' || failure.code === 'stale') throw error
        task.report(failure)
      },
    )
    context = contextNow()
    stagesLeft = done ? stagesLeft - done.stages : 0
    if (!done) continue
    const next = squeezed(context, candidateFor(context, done.head))
    if (next.size.fits) return { next, trigger: 'overflow' }
    slack += Math.max(0, next.size.used - context.budget.usable) + context.budget.pins
    plans++
  }
  throw noRoom(context)
}
