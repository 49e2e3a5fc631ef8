import type { Failure } from '../failures/failure.ts'
import type { ThreadState } from '../protocol/views.ts'
import { unlessAborted } from '../unless-aborted.ts'
import { Backoff } from './backoff.ts'
import { failureOf } from './failure-of.ts'

const SLOW_MS = 3000

export type MaintenanceStatus = ThreadState['maintenance']

/** Summary work that nobody waits for yet. It writes checkpoints and never a cut. */
export interface Job {
  kind: 'prepare' | 'redo'
  run(signal: AbortSignal): Promise<void>
  /** Whether the branch that is now on show can use what it writes. */
  isOfUse(): boolean
}

interface Running extends Job {
  startedAt: number
  controller: AbortController
  /** Resolves to how it failed, if it did. */
  done: Promise<Failure | undefined>
}

/** A compactor's one hidden task (M1), and when it may call the model. */
export class HiddenTask {
  readonly #backoff = new Backoff()
  readonly #dueJob: () => Job | undefined
  readonly #onStatus: (status: MaintenanceStatus) => void
  #running: Running | undefined
  #askedAgain = false

  constructor(dueJob: () => Job | undefined, onStatus: (status: MaintenanceStatus) => void) {
    this.#dueJob = dueJob
    this.#onStatus = onStatus
  }

  get running(): Pick<Running, 'kind' | 'startedAt'> | undefined {
    return this.#running
  }

  turnStarted(): void {
    this.#backoff.turnStarted()
  }

  /** Starts the job that is due. Requests made meanwhile are answered by one more look when it ends. */
  async request(): Promise<void> {
    if (this.#running) {
      this.#askedAgain = true
      await this.#running.done
      return
    }
    do {
      this.#askedAgain = false
      const job = this.#backoff.paused ? undefined : this.#dueJob()
      if (!job || (await this.#start(job))) return
    } while (this.#askedAgain && !this.#running)
  }

  /** Finished stages are kept. */
  cancel(): void {
    if (!this.#running) return
    this.#running.controller.abort()
    this.#running = undefined
    this.#askedAgain = false
    this.#backoff.runCancelled()
    this.#onStatus({ status: 'quiet' })
  }

  yieldToTurn(): void {
    if (this.#running) this.#backoff.yielded()
    this.cancel()
  }

  branchChanged(): void {
    if (this.#running?.isOfUse()) this.#askedAgain = true
    else this.cancel()
  }

  /** Waits for a summary that is being prepared (M2, M3). Says whether the model is worth asking afterwards. */
  async finish(signal: AbortSignal, deadline: AbortSignal): Promise<boolean> {
    const running = this.#running
    // During an outage the task is left to find out whether the model is back.
    if (this.#backoff.outage && (running || this.#backoff.paused)) return false
    if (running?.kind !== 'prepare') return !this.#backoff.capped
    try {
      const failure = await unlessAborted(running.done, AbortSignal.any([signal, deadline]))
      return (!failure || failure.code === 'stale' || failure.code === 'cancelled') && !this.#backoff.capped
    } catch (error) {
      signal.throwIfAborted()
      this.cancel()
      this.report(failureOf(error, signal))
      return false
    }
  }

  /** A turn is about to call the model itself, and the task must not write beside it. */
  handOver(): void {
    this.cancel()
    this.#backoff.runStarted()
  }

  /** Records how a run that called the model ended, whoever started it. Stale work still shows that the model answers. */
  report(failure: Failure | undefined): void {
    const failed = failure !== undefined && failure.code !== 'stale'
    if (failed) this.#backoff.failed(failure)
    else this.#backoff.answered()
    this.#onStatus(failed ? { status: 'failed', failure } : { status: 'quiet' })
  }

  #start(job: Job): Promise<Failure | undefined> {
    const controller = new AbortController()
    const { signal } = controller
    const slow = setTimeout(() => signal.aborted || this.#onStatus({ status: 'slow' }), SLOW_MS)
    this.#backoff.runStarted()
    const done = job
      .run(signal)
      .then(
        () => undefined,
        (error: unknown) => failureOf(error, signal),
      )
      .then((failure) => {
        clearTimeout(slow)
        if (signal.aborted) return failure
        this.#running = undefined
        if (failure) this.report(failure)
        else this.#onStatus({ status: 'quiet' })
        return failure
      })
    this.#running = { ...job, startedAt: performance.now(), controller, done }
    return done
  }
}
