import { PleatError } from '../failures/failure.ts'

/** What a job is, and the id by which a client can cancel it. */
export interface JobLabel {
  kind: 'turn' | 'compaction'
  id?: string
}

interface Job extends JobLabel {
  controller: AbortController
  /** Resolves when the jobs ahead have ended. */
  start: PromiseWithResolvers<void>
}

/** Runs a conversation's turns and compactions one at a time, in order. */
export class Lane {
  readonly #onChange: () => void
  /** The first is running. */
  readonly #jobs: Job[] = []
  #idle: PromiseWithResolvers<void> | undefined
  readonly #closing = new AbortController()

  /** `onChange` is called when a job is added and when one ends. */
  constructor(onChange: () => void) {
    this.#onChange = onChange
  }

  get running(): JobLabel['kind'] | undefined {
    return this.#jobs[0]?.kind
  }

  get busy(): boolean {
    return this.#jobs.length > 0
  }

  get closed(): boolean {
    return this.closing.aborted
  }

  get closing(): AbortSignal {
    return this.#closing.signal
  }

  async run<Result>(
    label: JobLabel,
    work: (signal: AbortSignal) => Result | Promise<Result>,
  ): Promise<Result> {
    if (this.closed) throw new PleatError('cancelled')
    const job = { ...label, controller: new AbortController(), start: Promise.withResolvers<void>() }
    this.#idle ??= Promise.withResolvers()
    if (this.#jobs.push(job) === 1) job.start.resolve()
    this.#onChange()
    try {
      await job.start.promise
      return await work(job.controller.signal)
    } finally {
      this.#remove(job)
    }
  }

  /** For a job that reports its own failures, and that nobody waits for. */
  start(label: JobLabel, work: (signal: AbortSignal) => Promise<void>): void {
    this.run(label, work).catch(() => {})
  }

  /** Stops the running job. Those behind it still run. */
  stop(): void {
    this.#jobs[0]?.controller.abort()
  }

  /** Stops the jobs that match. One that is still waiting fails at once. */
  cancel(matches: (job: JobLabel) => boolean): void {
    for (const { controller, start } of this.#jobs.filter(matches)) {
      controller.abort()
      start.reject(new PleatError('cancelled'))
    }
  }

  /** Stops every job and takes no more. */
  async close(): Promise<void> {
    this.#closing.abort()
    this.cancel(() => true)
    await this.settled()
  }

  async settled(): Promise<void> {
    while (this.#idle) await this.#idle.promise
  }

  #remove(job: Job): void {
    this.#jobs.splice(this.#jobs.indexOf(job), 1)
    this.#jobs[0]?.start.resolve()
    this.#onChange()
    if (this.busy) return
    this.#idle?.resolve()
    this.#idle = undefined
  }
}
