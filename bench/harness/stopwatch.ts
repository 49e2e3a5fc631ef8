import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Cell, figure, type Result, timed, type Verdict } from './measure.ts'

interface Timing {
  ms: number
  /** The longest that the event loop was held. */
  blockMs: number
  /** Its job is ten times as large at ten times the size. Otherwise it is the same job. */
  linear: boolean
}

export type Timings = Record<string, Timing>

/** Times operations one after another. */
export class Stopwatch {
  readonly timings: Timings = {}

  async time<Output>(name: string, work: () => Promise<Output>, linear = false): Promise<Output> {
    const delay = monitorEventLoopDelay({ resolution: 1 })
    delay.enable()
    // The monitor needs a tick on each side of a block to see it.
    await sleep(3)
    let output!: Output
    const ms = await timed(async () => (output = await work()))
    await sleep(3)
    delay.disable()
    this.timings[name] = { ms, blockMs: delay.max / 1e6, linear }
    return output
  }
}

/** Below this, a difference is noise and nobody waits for it. */
const INSTANT_MS = 20
const LONGEST_BLOCK_MS = 200

function worst(
  target: string,
  values: [name: string, value: number][],
  limit: number,
  unit: string,
): Verdict {
  const sorted = values.toSorted((a, b) => b[1] - a[1])
  const over = sorted.filter(([, value]) => value > limit)
  const named = (over.length > 0 ? over : sorted.slice(0, 1)).map(
    ([name, value]) => `${name}: ${figure(value)}${unit}`,
  )
  return { target, measured: named.join('; '), met: over.length === 0 }
}

/** The same operations at the usual size and at ten times it. */
export function compareSizes(
  heading: string,
  usual: Timings,
  large: Timings,
  { blocks }: { blocks: boolean },
): Result {
  const all = Object.entries(large).map(([name, timing]) => ({ name, small: usual[name]!, ...timing }))
  const blockOf = ({ small, blockMs }: (typeof all)[number]): number => Math.max(small.blockMs, blockMs)
  const rows = all.map((row): [string, Cell[]] => [
    row.name,
    [row.small.ms, row.ms, ...(blocks ? [blockOf(row)] : [])],
  ])
  const growth = all.map(({ name, small, ms, linear }): [string, number] => [
    name,
    ms / Math.max(INSTANT_MS, small.ms * (linear ? 10 : 1)),
  ])
  const verdicts = [worst('Ten times the size costs at most twice what the job grows by', growth, 2, 'x')]
  if (blocks) {
    verdicts.push(
      worst(
        `No block of the event loop over ${LONGEST_BLOCK_MS} ms`,
        all.map((row) => [row.name, blockOf(row)]),
        LONGEST_BLOCK_MS,
        ' ms',
      ),
    )
  }
  const columns = [heading, 'Usual, ms', 'Ten times, ms', ...(blocks ? ['Longest block, ms'] : [])]
  return { tables: [{ columns, rows: Object.fromEntries(rows) }], verdicts }
}
