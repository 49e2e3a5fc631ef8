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
