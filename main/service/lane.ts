/** Runs a conversation's turns and compactions one at a time, in order. */
export class Lane {
  readonly #onBusy: (busy: boolean) => void
  #last: Promise<unknown> = Promise.resolve()
  #jobs = 0
  #running: AbortController | undefined
  #closed = false

  constructor(onBusy: (busy: boolean) => void) {
    this.#onBusy = onBusy
  }

  get busy(): boolean {
    return this.#jobs > 0
  }

  run<Result>(job: (signal: AbortSignal) => Result | Promise<Result>): Promise<Result> {
    const controller = new AbortController()
    // A stop that comes before the first job has started is meant for that job.
    this.#running ??= controller
    if (this.#jobs++ === 0) this.#onBusy(true)
    const result = this.#last
      .then(() => {
        this.#running = controller
        if (this.#closed) controller.abort()
        return job(controller.signal)
      })
      .finally(() => {
        this.#running = undefined
        if (--this.#jobs === 0) this.#onBusy(false)
      })
    this.#last = result.catch(() => {})
    return result
  }

  /** For a job that reports its own failures, and that nobody waits for. */
  start(job: (signal: AbortSignal) => Promise<void>): void {
    this.run(job).catch(() => {})
  }

  /** Stops the running job. Those behind it still run. */
  stop(): void {
    this.#running?.abort()
  }

  /** Stops every job. */
  async close(): Promise<void> {
    this.#closed = true
    this.stop()
    await this.settled()
  }

  get closed(): boolean {
    return this.#closed
  }

  async settled(): Promise<void> {
    while (this.busy) await this.#last
  }
}
