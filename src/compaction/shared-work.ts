import { unlessAborted } from '../unless-aborted.ts'
import type { Outline } from './plan/reuse.ts'
import type { Written } from './write-checkpoint.ts'

interface Subject {
  outline: Outline
  callsModel: boolean
  /** Stands for the items that it folds. */
  digest: string
}

interface Work extends Subject {
  result: Promise<Written>
  controller: AbortController
  waiters: number
}

/** Checkpoints that are being written. Compactors that share one never pay for the same summary side by side (M6). */
export class SharedWork {
  readonly #running = new Set<Work>()

  find(suits: (subject: Subject) => boolean): Work | undefined {
    return this.#running.values().find(suits)
  }

  /** The signal that `write` gets fires once nobody waits any more. */
  start(subject: Subject, write: (signal: AbortSignal) => Promise<Written>): Work {
    const controller = new AbortController()
    const work = { ...subject, controller, result: write(controller.signal), waiters: 0 }
    this.#running.add(work)
    return work
  }

  /** `store` keeps the result. Until it has, the work is still found here, so that nobody pays for it again. */
  async wait<Result>(work: Work, signal: AbortSignal, store: (written: Written) => Result): Promise<Result> {
    work.waiters++
    try {
      return store(await unlessAborted(work.result, signal))
    } finally {
      const isAbandoned = --work.waiters === 0 && signal.aborted
      if (isAbandoned) work.controller.abort(signal.reason)
      if (isAbandoned || !signal.aborted) this.#running.delete(work)
    }
  }
}
