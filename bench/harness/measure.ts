export type Cell = number | string

export interface Table {
  /** The first is the heading of the row names. */
  columns: string[]
  rows: Record<string, Cell[]>
  /** Set to draw the rows as lines over the columns, with this title. */
  plot?: string
}

export interface Verdict {
  target: string
  measured: string
  met: boolean
}

export interface Result {
  tables: Table[]
  verdicts: Verdict[]
}

export interface Bench {
  /** The folder of conversations given on the command line. */
  data: string
  /** A folder that lasts for this run. */
  scratch: string
  /** 1, or less for a quick run on smaller inputs. */
  scale: number
  /** History lengths, in messages: 100, 1,000, 10,000 and 100,000 at full scale. */
  sizes: [number, number, number, number]
  rounds: number
}

export type Measure = (bench: Bench) => Promise<Result>

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2
}

/** Three significant digits, or a whole number. */
export function figure(value: number): string {
  return value.toLocaleString(
    'en-US',
    value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  )
}

export function atMost(target: string, ratio: number, limit: number): Verdict {
  return { target, measured: `${figure(ratio)}x`, met: ratio <= limit }
}

export function atLeast(target: string, ratio: number, limit: number): Verdict {
  return { target, measured: `${figure(ratio)}x`, met: ratio >= limit }
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** Runs every contender once a round, so that a slow minute hits them all, and gives the median of each figure. */
export async function interleave<Name extends string>(
  rounds: number,
  names: readonly Name[],
  run: (name: Name) => Promise<number[]>,
): Promise<Record<Name, number[]>> {
  const runs = new Map(names.map((name) => [name, [] as number[][]]))
  for (let round = 0; round < rounds; round++) {
    for (const name of round % 2 ? names.toReversed() : names) runs.get(name)!.push(await run(name))
  }
  const medians = [...runs].map(([name, all]) => [
    name,
    all[0]!.map((_, at) => median(all.map((one) => one[at]!))),
  ])
  return Object.fromEntries(medians) as Record<Name, number[]>
}
