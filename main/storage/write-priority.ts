// Puts the main thread's writes before the worker's. SQLite's lock has no queue, so a worker that writes without a
// pause would otherwise take it again each time before a waiting message could.
import { setImmediate } from 'node:timers'

const LONGEST_WAIT_MS = 200

/** A flag that both threads see. */
export const createPriority = (): Int32Array => new Int32Array(new SharedArrayBuffer(4))

/** For the main thread. The claim lasts for this turn of the event loop, so that a run of writes waits only once. */
export function claim(priority: Int32Array): void {
  if (Atomics.exchange(priority, 0, 1) === 1) return
  setImmediate(() => {
    Atomics.store(priority, 0, 0)
    Atomics.notify(priority, 0)
  })
}

/** For the worker. */
export function giveWay(priority: Int32Array): void {
  Atomics.wait(priority, 0, 1, LONGEST_WAIT_MS)
}
