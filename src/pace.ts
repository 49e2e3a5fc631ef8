const SLICE_MS = 50

/** Returns a function to await between steps of long work. It lets other work run once a slice of time is spent. */
export function createPacer(signal?: AbortSignal): () => Promise<void> {
  let sliceStart = performance.now()
  return async () => {
    if (performance.now() - sliceStart > SLICE_MS) {
      await new Promise((resume) => setTimeout(resume))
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
