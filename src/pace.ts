const SLICE_MS = 50
/** A timer can be lost, as when a test swaps the clock. That must not hold up all work for ever. */
const LONGEST_WAIT_MS = 200

const sleep = (ms = 0): Promise<void> => new Promise((resume) => setTimeout(resume, ms))
let lastInLine: Promise<void> | undefined

/** Resolves in a turn of the event loop that no other long work shares, or their slices would add up to one block. */
export function ownTurn(): Promise<void> {
  // The first timer is set before the slice ahead has run, so it can fire with nothing let in between.
  const ahead = lastInLine && Promise.race([lastInLine, sleep(LONGEST_WAIT_MS)]).then(() => sleep())
  const turn = (ahead ? ahead.then(() => sleep()) : sleep()).then(() => {
    if (lastInLine === turn) lastInLine = undefined
  })
  return (lastInLine = turn)
}

/** Returns a function to await between steps of long work. It lets other work run once a slice of time is spent. */
export function createPacer(signal?: AbortSignal): () => Promise<void> {
  let sliceStart = performance.now()
  return async () => {
    if (performance.now() - sliceStart > SLICE_MS) {
      await ownTurn()
      sliceStart = performance.now()
    }
    signal?.throwIfAborted()
  }
}

/** Settles with `work`, or rejects as soon as the signal fires, even if the work ignores it. */
export function unlessAborted<Result>(work: PromiseLike<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error)
    if (signal.aborted) abort()
    else signal.addEventListener('abort', abort, { once: true })
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort))
  })
}

/** Runs work that yields between its steps, letting other work in when due. */
export async function runPaced<Result>(
  steps: Generator<void, Result>,
  pace: () => Promise<void>,
): Promise<Result> {
  for (;;) {
    const step = steps.next()
    if (step.done) return step.value
    await pace()
  }
}
