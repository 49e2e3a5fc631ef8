import type { Checkpoint } from '../history/records.ts'
import { unlessAborted } from '../pace.ts'

/** What a checkpoint that is being written will be, so that another run can tell whether it would do. */
export type Promised = Pick<Checkpoint, 'previousId' | 'sources'> & {
  /** Everything else that the checkpoint depends on. */
  terms: string
  /** Stands for the items at `sources`. */
  digest: string
}

interface Work {
  promised: Promised
  result: Promise<Checkpoint | undefined>
  controller: AbortController
  waiters: number
}

/** Checkpoints that are being written. Compactors that share one never pay for the same summary side by side (M6). */
export class SharedWork {
  readonly #running = new Set<Work>()

  /** Waits for running work that `suits`. Returns nothing at once if there is none. */
  join(
    suits: (promised: Promised) => boolean,
    signal: AbortSignal,
  ): Promise<Checkpoint | undefined> | undefined {
    const work = this.#running.values().find(({ promised }) => suits(promised))
    return work && this.#wait(work, signal)
  }

  /** The signal that `write` gets fires once nobody waits any more. */
  start(
    promised: Promised,
    write: (signal: AbortSignal) => Promise<Checkpoint | undefined>,
    signal: AbortSignal,
  ): Promise<Checkpoint | undefined> {
    signal.throwIfAborted()
    const controller = new AbortController()
    const work = { promised, controller, result: write(controller.signal), waiters: 0 }
    this.#running.add(work)
    return this.#wait(work, signal)
  }

  async #wait(work: Work, signal: AbortSignal): Promise<Checkpoint | undefined> {
    const leave = (): void => {
      if (--work.waiters > 0) return
      this.#running.delete(work)
      work.controller.abort(signal.reason)
    }
    signal.throwIfAborted()
    work.waiters++
    signal.addEventListener('abort', leave, { once: true })
    try {
      return await unlessAborted(work.result, signal)
    } finally {
      signal.removeEventListener('abort', leave)
      if (!signal.aborted) this.#running.delete(work)
    }
  }
}
