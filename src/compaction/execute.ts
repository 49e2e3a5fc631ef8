import { cardsById, contextOf, inForce, type RequestContext, tokensIn } from '../context/request-context.ts'
import { Attempts } from '../failures/attempts.ts'
import { PleatError } from '../failures/failure.ts'
import type { Stage } from '../history/item.ts'
import { subtract } from '../history/ranges.ts'
import type { Checkpoint } from '../history/records.ts'
import { createPacer } from '../pace.ts'
import type { CallTerms } from './call-writer.ts'
import { candidateFor, squeezed } from './plan/candidate.ts'
import type { Plan } from './plan/plan.ts'
import { digestOf, outlineOf, suits } from './plan/reuse.ts'
import { stageRoom } from './plan/stage-room.ts'
import { BOUND_STEP, endOfUnreachable, planStage, quickStep, type Step } from './plan/step.ts'
import type { SharedWork } from './shared-work.ts'
import { writeCheckpoint, type Written } from './write-checkpoint.ts'

/** A summary this far over its budget is bounded before the next stage, to leave that room for sources. */
const OVERGROWN = 1.25

/** The effects that carrying out a plan needs. */
export interface Effects extends Pick<CallTerms, 'deferred' | 'onCall'> {
  signal: AbortSignal
  /** Ends model calls only. The quick summary still runs after it. */
  deadline?: AbortSignal
  shared: SharedWork
  /** Durable on return (S3). It throws if the history has changed under the run. */
  store(checkpoint: Checkpoint): void
  onStage(stage: Stage): void
}

/** After a step: whether the run has freed enough to stop short of its plan. */
type Progress = 'enough' | 'go-on'

/** Writes a plan's checkpoints, oldest first, and returns the last. It throws a named failure, keeping those it stored. */
export async function execute(
  context: RequestContext,
  plan: Plan,
  effects: Effects,
): Promise<{ head: Checkpoint | undefined; stages: number; answered: boolean }> {
  const { history, count } = context
  const attempts = context.writer && new Attempts(context.writer.modelLimits, { waits: false })
  const cards = cardsById(inForce(history).cards)
  let head = plan.base
  let stages = 0
  let answered = false
  /** One call is tried first, unless its input is known not to fit (S1). */
  let staged = false
  /** By how much prompts have turned out larger than planned. */
  let excess = 0
  /** What the stages cannot reach is worked out again only when their room has shrunk. */
  let leastRoom = Infinity

  function nextStep(): Step | undefined {
    const fold = { ...plan, pending: subtract(plan.pending, head?.folded ?? []) }
    const writer = plan.quick ? undefined : context.writer
    const done = fold.pending.length === 0
    const overBudget = count(head?.summary ?? '') / context.budget.summary
    // After a deletion, the user's records need a checkpoint even if all is folded again already.
    const owesRecords = plan.trigger === 'erase' && head === plan.base
    if (done) return overBudget > 1 || owesRecords ? BOUND_STEP : undefined
    if (!writer) return quickStep(fold, plan.quick ?? 'no-model')
    if (overBudget > OVERGROWN) return BOUND_STEP

    const roomTokens = stageRoom(context, writer, head?.summary, plan.focus) - excess
    if (roomTokens <= 0) throw new PleatError('turn-too-large')
    const input = { ...fold, history, cards, roomTokens }
    const step = planStage(input)
    staged ||= step.kind !== 'model' || !step.final
    if (!staged) return step
    const isOutOfStages = step.kind === 'model' && stages === plan.maxStages
    if (plan.unhurried) return isOutOfStages ? undefined : step
    if (roomTokens < leastRoom && stages < plan.maxStages) {
      leastRoom = roomTokens
      const end = endOfUnreachable(input, plan.maxStages - stages)
      if (end > 0) return quickStep(fold, 'too-long', end)
    }
    if (isOutOfStages) throw new PleatError('too-many-stages')
    return step
  }

  /** Stores a step's checkpoint, or learns why there is none. */
  function take(step: Step, written: Written, reused: boolean): Progress {
    effects.signal.throwIfAborted()
    if (written.kind === 'too-large') {
      excess += written.excess
      return 'go-on'
    }
    const called = step.kind === 'model' && !reused
    if (called && staged) stages++
    if (written.kind === 'refused') {
      staged = true
      const writer = { ...context.writer!, window: written.window ?? context.writer!.window }
      context = contextOf({ ...context, writer }, context.memo)
      return 'go-on'
    }
    if (step.kind === 'model' && plan.resumable) checkGain(context, plan, written.checkpoint, stages)
    answered ||= called
    effects.store((head = written.checkpoint))
    // A few turns more than another branch folded are not worth a call of their own.
    const isAutomatic = plan.trigger === 'threshold' || plan.trigger === 'overflow'
    const isEnough = reused && isAutomatic && candidateFor(context, head).least < context.budget.prepareAt
    return isEnough ? 'enough' : 'go-on'
  }

  /** Takes a checkpoint that is stored, else one that is being written, else a new one (M6). */
  function obtain(step: Step): Progress | Promise<Progress> {
    const { shared, deadline } = effects
    const outline = outlineOf(context, plan, head, step)
    const stored = history.successors(head?.id).find((checkpoint) => suits(plan, outline, checkpoint))
    if (stored) return take(step, { kind: 'written', checkpoint: stored }, true)

    const callsModel = !plan.quick && step.kind !== 'quick'
    const signal = deadline && callsModel ? AbortSignal.any([effects.signal, deadline]) : effects.signal
    signal.throwIfAborted()
    // The quick summary stands in for a model that fails, so it must not wait for one.
    const running = shared.find(
      (other) =>
        other.callsModel === callsModel &&
        suits(plan, outline, other.outline) &&
        other.digest === digestOf(history, other.outline.sources),
    )
    const work =
      running ??
      shared.start({ outline, callsModel, digest: digestOf(history, step.sources) }, (own) =>
        writeCheckpoint(
          context,
          plan,
          { head, step, outline },
          { ...effects, attempts, trigger: plan.trigger, signal: own },
        ),
      )
    return shared.wait(work, signal, (written) => take(step, written, work === running))
  }

  const pace = createPacer(effects.signal)
  for (let step = nextStep(); step; step = nextStep()) {
    if (step.kind === 'model' && staged)
      effects.onStage({ index: stages + 1, maxStages: plan.maxStages, final: step.final })
    if ((await obtain(step)) === 'enough') break
    // A summarizer that answers at once never lets other work run.
    await pace()
  }
  return { head, stages, answered }
}

/** A run that frees no room fails by name (S4). Early stages may be small; it is the whole fold that has to gain. */
function checkGain(context: RequestContext, plan: Plan, checkpoint: Checkpoint, stages: number): void {
  const { history, count } = context
  const isLast = subtract(plan.pending, checkpoint.folded).length === 0
  if (
    isLast &&
    count(checkpoint.summary) >= count(plan.base?.summary ?? '') + tokensIn(history, plan.pending)
  ) {
    throw new PleatError('no-progress')
  }
  if (
    stages === plan.maxStages &&
    isLast &&
    !squeezed(context, candidateFor(context, checkpoint)).size.fits
  ) {
    throw new PleatError('no-room')
  }
}
