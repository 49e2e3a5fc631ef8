import { scaled } from '../budget/budget.ts'
import { PleatError } from '../failures/failure.ts'
import { subtract } from '../history/ranges.ts'
import type { Provenance } from '../history/records.ts'
import { newestUserItem } from '../history/turns.ts'
import { unlessAborted } from '../pace.ts'
import { inForce, type Scene, sceneOf } from '../request/scene.ts'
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
  start: Scene,
  maintenance: Maintenance,
  compaction: Compaction,
  signal: AbortSignal,
): Promise<{ scene: Scene; next: Candidate }> {
  let useModel = await joinHiddenTask(maintenance, compaction, signal)
  const scene = sceneOf(start)
  const { history, writer } = scene
  const base = history.prepared() ?? inForce(history).head
  let next = candidateFor(scene, base)
  if (next.size.fits) return { scene, next }

  // The hidden task, if it still runs, would write beside this run.
  if (useModel) maintenance.cancel()
  if (useModel) maintenance.backoff.runStarted()
  const run = new Run(scene, base, { trigger: 'overflow', signal, onStage: compaction.onStage })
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
    await fold(planFold(run.scene, run.head, { forced: true, slack }))
    next = squeezed(run.scene, candidateFor(run.scene, run.head))
    compaction.calls = run.calls
    if (next.size.fits) return { scene: run.scene, next }
    slack += Math.max(0, next.size.used - run.scene.budget.usable) + run.scene.budget.pins
  }
  throw noRoom(run.scene)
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

function noRoom(scene: Scene): PleatError {
  const { history, budget } = scene
  const message = newestUserItem(history, history.length)
  if (!message || message.tokens < budget.usable / 2) return new PleatError('no-room')
  const size = `It is ${scaled(budget, message.tokens)} tokens, and the window is ${budget.limits.window}.`
  return new PleatError('message-too-large', size)
}
