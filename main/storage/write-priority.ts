import { setImmediate } from 'node:timers'

const LONGEST_WAIT_MS = 200

/**
 * Puts the main thread's writes before the worker's. SQLite's lock has no queue, so a worker that writes without a
 * pause would otherwise take it again each time before a waiting message could.
 */
export class WritePriority {
  readonly #claimed: Int32Array
  readonly memory: SharedArrayBuffer

  constructor(memory = new SharedArrayBuffer(4)) {
    this.memory = memory
    this.#claimed = new Int32Array(memory)
  }

  /** For the main thread. The claim lasts for this turn of the event loop, so that a run of writes waits only once. */
  claim(): void {
    if (Atomics.exchange(this.#claimed, 0, 1) === 1) return
    setImmediate(() => {
      Atomics.store(this.#claimed, 0, 0)
      Atomics.notify(this.#claimed, 0)
    })
  }

  /** For the worker. */
  giveWay(): void {
    Atomics.wait(this.#claimed, 0, 1, LONGEST_WAIT_MS)
  }
}
