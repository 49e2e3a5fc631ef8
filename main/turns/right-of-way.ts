import type { ModelProfile } from '../../src/context/model-profile.ts'
import type { Thread } from '../service/thread.ts'
import type { Threads } from '../service/threads.ts'

/** A reply that has not begun by then is taken to be queued behind a summary. */
const QUEUED_AFTER_MS = 1500

/** On a server that answers one request at a time, hidden summaries yield to the user's turn (M2). */
export class RightOfWay {
  readonly #threads: Threads
  /** Models that were seen to begin a reply while a summary was running. */
  readonly #parallel = new Set<string>()

  constructor(threads: Threads) {
    this.#threads = threads
  }

  claim(model: ModelProfile): { answered(): void; release(): void } {
    const unknown = model.concurrency === undefined && !this.#parallel.has(model.key)
    const rivals = (): Thread[] =>
      this.#threads.all().filter((thread) => {
        const writer = thread.compactor.task && thread.models().writer?.modelLimits.profile
        return writer && (writer.key === model.key || writer.concurrency === model.concurrency)
      })
    const clear = (): void => rivals().forEach((thread) => thread.compactor.cancelTask())
    if (model.concurrency === 'serial') clear()

    const waiting = unknown ? rivals().map((thread) => [thread, thread.compactor.task] as const) : []
    let timer = waiting.length > 0 ? setTimeout(clear, QUEUED_AFTER_MS) : undefined
    const release = (): void => {
      clearTimeout(timer)
      timer = undefined
    }
    return {
      release,
      answered: () => {
        if (!timer) return
        // The summary may simply not have been sent yet, which an instant reply would not show.
        const overlapped = waiting.some(([thread, task]) => thread.compactor.task === task)
        if (overlapped && performance.now() - waiting[0]![1]!.startedAt > QUEUED_AFTER_MS)
          this.#parallel.add(model.key)
        release()
      },
    }
  }
}
