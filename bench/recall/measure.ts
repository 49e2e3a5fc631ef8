import { loadTokenCounter } from '../../src/text/counter.ts'
import { figure, median, type Bench, type Result, type Verdict } from '../harness/measure.ts'
import { baselinesFor } from './baselines.ts'
import { answerable, type DataSets } from './data-set.ts'
import { afterCompaction, afterReplay } from './pleat.ts'
import { recallTimes } from './speed.ts'

const TARGETS: Record<string, number> = { locomo: 87, beam: 63 }
const COMPACTED = 'Pleat, straight after a compaction'
const SLOWEST_MS = 20

/** The share of questions whose evidence is all in a 4,000-token request, for each data set. */
export async function measureEvidence(sets: DataSets): Promise<Result> {
  const count = await loadTokenCounter()
  const columns = ['Evidence in the request, %']
  const rows: Record<string, number[]> = {}
  const verdicts: Verdict[] = []
  for (const [name, conversations] of sets) {
    const outcomes: Record<string, boolean[]> = {}
    const note = (method: string, results: boolean[]): number => (outcomes[method] ??= []).push(...results)
    for (const conversation of conversations) {
      for (const [method, ask] of Object.entries(baselinesFor(conversation, count))) {
        note(method, await answerable(conversation, ask))
      }
      note(COMPACTED, await afterCompaction(conversation))
      note('Pleat, after a replay turn by turn', await afterReplay(conversation, count))
    }
    columns.push(`${name} (${outcomes[COMPACTED]!.length} questions)`)
    for (const [method, results] of Object.entries(outcomes)) {
      ;(rows[method] ??= []).push((100 * results.filter(Boolean).length) / results.length)
    }
    const [target, reached] = [TARGETS[name], rows[COMPACTED]!.at(-1)!]
    if (target)
      verdicts.push({
        target: `${target}% on ${name}`,
        measured: `${figure(reached)}%`,
        met: reached >= target,
      })
  }
  return { tables: [{ columns, rows }], verdicts }
}

export async function measureSpeed(
  sets: DataSets,
  folders: Pick<Bench, 'data' | 'scratch'>,
): Promise<Result> {
  const conversations = [...sets.values()].flat()
  const questions = conversations.flatMap((one) => one.questions.map(({ question }) => question))
  const sizes = [1000, 100_000]
  const rows: Record<string, number[]> = {}
  for (const items of sizes) {
    for (const [clock, times] of Object.entries(await recallTimes(folders, items, questions))) {
      const slow = times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.95)]!
      ;(rows[`Median, ${clock}`] ??= []).push(median(times))
      ;(rows[`95th percentile, ${clock}`] ??= []).push(slow)
    }
  }
  const columns = ['Request with recall, ms', ...sizes.map((items) => `${figure(items)} items`)]
  const target = `Under ${SLOWEST_MS} ms at the 95th percentile with ${columns.at(-1)}`
  const largest = rows['95th percentile, elapsed']!.at(-1)!
  return {
    tables: [{ columns, rows }],
    verdicts: [{ target, measured: `${figure(largest)} ms`, met: largest < SLOWEST_MS }],
  }
}
