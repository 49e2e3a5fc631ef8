/** The size of one request: by our count, and as the server reported it. */
export interface Reading {
  raw: number
  reported: number
  /** The item that the request starts with. Requests that share it hold much the same text. */
  startId?: string
}

/** No server cuts a request down to less, so a smaller reading is just wrong. */
export const SMALLEST_TRUNCATION = 900
const READINGS_NEEDED = 3
const READINGS_KEPT = 6

/**
 * Adds a reading to the run of those that came out low. One that is far from the others starts a new run, since a
 * server that truncates reports about the same size each time. So does another conversation, whose text may count differently.
 */
export function withReading(run: readonly Reading[], next: Reading): Reading[] {
  const alike = run.filter(
    ({ raw, reported, startId }) =>
      startId === next.startId &&
      raw !== next.raw &&
      Math.abs(reported - next.reported) < 0.3 * next.reported,
  )
  return [...alike, next].slice(-READINGS_KEPT)
}

/**
 * The size at which the readings level off while the requests grow, if nothing but truncation explains that (R8).
 * Another tokenizer's readings grow in step with the requests. A server that leaves out cached tokens reports only
 * what each request added.
 */
export function ceilingOf(run: readonly Reading[]): number | undefined {
  if (run.length < READINGS_NEEDED) return undefined
  const bySize = run.toSorted((a, b) => a.raw - b.raw)
  const [smallest, largest] = [bySize[0]!, bySize.at(-1)!]
  const isLevel = Math.abs(largest.reported - smallest.reported) < 0.3 * (largest.raw - smallest.raw)
  const isFarShort = largest.reported < 0.85 * largest.raw
  const beyondWhatWasAdded = bySize.filter(
    ({ raw, reported }, at) => at > 0 && reported > 1.25 * (raw - bySize[at - 1]!.raw),
  )
  const isUnexplained = beyondWhatWasAdded.length >= Math.max(READINGS_NEEDED - 1, run.length - 2)
  return isLevel && isFarShort && isUnexplained ? Math.max(...run.map(({ reported }) => reported)) : undefined
}
