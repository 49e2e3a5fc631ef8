import type { Compactor } from '../compaction/compactor.ts'
import { unlessAborted } from '../unless-aborted.ts'

/** Enough for a host to send the request that it was just given. */
const HEAD_START_MS = 100

/** When a conversation's work runs: the host's calls in order, and summaries in the background. */
export class Jobs {
  readonly #compactor: Compactor
  readonly #save: () => void
  #queue: Promise<unknown> = Promise.resolve()
  #background: Promise<unknown> = Promise.resolve()
  #headStart: ReturnType<typeof setTimeout> | undefined

  constructor(compactor: Compactor, save: () => void) {
    this.#compactor = compactor
    this.#save = save
  }

  /** Runs one job at a time, since each works on the messages that it gave. */
  run<Result>(job: () => Result | Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const result = this.#queue.then(() => {
      signal?.throwIfAborted()
      return job()
    })
    this.#queue = result.catch(() => {})
    return signal ? unlessAborted(result, signal) : result
  }

  /** Starts the next summary, if one is due. */
  maintain(): Promise<void> {
    this.#endHeadStart()
    const work = this.#compactor.maintain()
    // A run that stores nothing may still have learned a limit.
    const saved = this.#compactor.task ? work.then(this.#save) : work
    this.#background = Promise.all([this.#background.catch(() => {}), saved])
    // A failure is for `settled` to report.
    this.#background.catch(() => {})
    return work
  }

  /** Lets the host's own request go first, since a server with one slot answers in order (M2). */
  maintainSoon(): void {
    this.#headStart ??= setTimeout(() => void this.#maintainIfPutOff(), HEAD_START_MS)
  }

  /** Stops the summary that is being written, or is about to be. */
  cancelSummary(): void {
    this.#endHeadStart()
    this.#compactor.cancelTask()
  }

  async settled(): Promise<void> {
    await this.#maintainIfPutOff()
    await this.#background
  }

  #maintainIfPutOff(): Promise<void> {
    return this.run(() => {
      if (this.#headStart) void this.maintain()
    })
  }

  #endHeadStart(): void {
    clearTimeout(this.#headStart)
    this.#headStart = undefined
  }
}
