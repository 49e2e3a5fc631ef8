import type { Failure } from '../failures/failure.ts'
import type { Stage } from '../history/item.ts'
import type { Checkpoint } from '../history/records.ts'
import type { ThreadState } from '../protocol/views.ts'
import { type RequestContext, tokensIn } from '../context/request-context.ts'
import { Backoff } from './backoff.ts'
import { candidateFor, current } from './candidate.ts'
import { failureOf } from './compaction.ts'
import { type FoldPlan, planFold } from './plan-fold.ts'
import { LEAST_GAIN } from './ready-cut.ts'
import { baseOf, planRedo, type RedoPlan, runRedo } from './redo.ts'
import { MAX_STAGES, Run } from './run.ts'
import { foldByModel } from './stages.ts'

const SLOW_MS = 3000

export type MaintenanceStatus = ThreadState['maintenance']

interface Task {
  kind: 'prepare' | 'redo'
  startedAt: number
  controller: AbortController
  /** Never rejects. */
  done: Promise<Failure | undefined>
}

/** The one hidden task of a conversation (M1). It writes checkpoints and never a cut. */
export class Maintenance {
  readonly backoff = new Backoff()
  /** Calls made since the last cut, for its metrics. */
  calls = 0
  /** A finished redo of an outage's quick summary (S6), and the head that it would replace. */
  redone: { head: Checkpoint; replacesId: string } | undefined
  /** Set by a compaction that waits for the task, so that its row shows the stages. */
  onStage: ((stage: Stage) => void) | undefined
  readonly #context: () => RequestContext
  readonly #onStatus: (status: MaintenanceStatus) => void
  #task: Task | undefined
  #askedAgain = false
  #tooLongToRedo: string | undefined

  constructor(context: () => RequestContext, onStatus: (status: MaintenanceStatus) => void) {
    this.#context = context
    this.#onStatus = onStatus
  }

  get task(): Readonly<Task> | undefined {
    return this.#task
  }

  /** Starts the task if work is due. Requests made meanwhile are answered by one more look when it ends. */
  async request(): Promise<void> {
    if (this.#task) {
      this.#askedAgain = true
      await this.#task.done
      return
    }
    do {
      this.#askedAgain = false
      const failure = await this.#start()?.done
      if (failure) return
    } while (this.#askedAgain && !this.#task)
  }

  /** Finished stages are kept. */
  cancel(): void {
    if (!this.#task) return
    this.#task.controller.abort()
    this.#task = undefined
    this.backoff.runCancelled()
    this.#onStatus({ status: 'quiet' })
    this.#askedAgain = false
  }

  /** Records how a run that called the model ended, whoever started it. */
  report(failure: Failure | undefined): void {
    if (failure?.code === 'cancelled') return
    // Stale work still shows that the model answers.
    const failed = failure !== undefined && failure.code !== 'stale'
    if (failed) this.backoff.failed(failure)
    else this.backoff.answered()
    this.#onStatus(failed ? { status: 'failed', failure } : { status: 'quiet' })
  }

  #start(): Task | undefined {
    const context = this.#context()
    const { history, writer } = context
    if (!context.autoCompact || history.cut()?.held || this.backoff.paused) return undefined
    const deferred = context.policy.turnMaintenanceMode === 'background'
    const controller = new AbortController()
    const options = { deferred, signal: controller.signal, onStage: (stage: Stage) => this.onStage?.(stage) }

    const due = foldDue(context)
    if (due) {
      const run = new Run(context, due.base, { ...options, trigger: 'threshold' })
      const fold = () =>
        writer ? foldByModel(run, writer, due.plan) : run.foldQuickly(due.plan.pending, 'no-model')
      return this.#track('prepare', controller, () => fold().finally(() => (this.calls += run.calls)))
    }
    const redo = this.#redoDue(context)
    if (!redo || !writer) return undefined
    return this.#track('redo', controller, async () => {
      const run = await runRedo(context, writer, redo, { ...options, trigger: 'redo' })
      this.calls += run.calls
      this.redone = { head: run.head!, replacesId: redo.head.id }
    })
  }

  #track(kind: Task['kind'], controller: AbortController, work: () => Promise<void>): Task {
    this.backoff.runStarted()
    const slow = setTimeout(() => controller.signal.aborted || this.#onStatus({ status: 'slow' }), SLOW_MS)
    const done = work()
      .then(
        () => undefined,
        (error: unknown) => failureOf(error, controller.signal),
      )
      .then((failure) => {
        clearTimeout(slow)
        if (this.#task?.controller === controller) this.#task = undefined
        if (!controller.signal.aborted) this.report(failure)
        return failure
      })
    return (this.#task = { kind, startedAt: performance.now(), controller, done })
  }

  #redoDue(context: RequestContext): RedoPlan | undefined {
    const { history, writer } = context
    const headId = history.cut()?.headId
    const head = headId === undefined ? undefined : history.checkpoint(headId)
    if (!writer || !head?.firstOutageId || head.firstOutageId === this.#tooLongToRedo) return undefined
    if (history.prepared() || this.redone?.replacesId === head.id) return undefined
    const plan = planRedo(context, writer, head, baseOf(context, head.firstOutageId))
    if (plan.calls <= MAX_STAGES) return plan
    this.#tooLongToRedo = head.firstOutageId
    return undefined
  }
}

/** The fold to prepare, if the context is past its threshold, cards will not do, and the gain is worth a call. */
function foldDue(context: RequestContext): { base: Checkpoint | undefined; plan: FoldPlan } | undefined {
  const { history, budget, count } = context
  const now = current(context)
  if (now.size.used < budget.prepareAt) return undefined
  const prepared = history.prepared()
  const base = prepared ?? now.head
  const enough = prepared ? budget.prepareAt : Math.min(budget.prepareAt, budget.enoughAt)
  if (candidateFor(context, base).size.used < enough) return undefined
  const plan = planFold(context, base)
  const summaryGrowth = Math.max(0, budget.summary - count(base?.summary ?? '')) / 2
  return tokensIn(history, plan.pending) >= LEAST_GAIN * budget.usable + summaryGrowth
    ? { base, plan }
    : undefined
}
