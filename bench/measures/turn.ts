import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { type EngineName, loadEngine } from '../engines/engine.ts'
import { Corpus } from '../harness/corpus.ts'
import { isolate } from '../harness/isolate.ts'
import {
  atLeast,
  atMost,
  type Bench,
  figure,
  interleave,
  type Measure,
  median,
  timed,
} from '../harness/measure.ts'
import { copyOfStored, grownSession, instantModel, newFolder, prepareStored } from '../harness/stored.ts'

/** These store each turn. */
const STORING = ['Pleat', 'Pleat, recall off', 'pi'] as const
/** These only prepare requests. Pleat's is given every message each turn. */
const WHOLE_HISTORY = [
  'Pleat compactor',
  'Pleat compactor, nothing to recall',
  'Pleat compactor, rebuilt from JSON',
  'The JSON copy alone',
] as const
/** These drop what they summarize, so past one compaction the length of the history makes no difference. */
const FORGETTING = ['context-chef', 'AI SDK recipe', 'LangChain'] as const
const TURNS = 30
const TIME_BOX_MS = 1500

export async function millisecondsPerTurn(bench: Bench, name: EngineName): Promise<number[]> {
  const engine = await loadEngine(name)
  const isOneOf = (names: readonly EngineName[]): boolean => names.includes(name)
  const storing = isOneOf(STORING) ? (name === 'pi' ? name : 'Pleat') : undefined
  const sizes = storing ? bench.sizes : bench.sizes.slice(0, -1)
  const longest = isOneOf(FORGETTING) ? bench.sizes[1] : Infinity
  const corpus = new Corpus(bench.data, 0.6)
  const figures: number[] = []
  // The first runs only warm the compiler.
  for (const size of [bench.sizes[1], bench.sizes[0], bench.sizes[1], ...sizes]) {
    const model = instantModel(corpus)
    const folder = storing ? copyOfStored(bench, storing, size) : newFolder(bench)
    const session = await (storing
      ? engine.start({ folder, model })
      : grownSession(bench, name, Math.min(size, longest), model, folder))
    await session.turn(corpus.take())
    gc?.()
    model.replies = 0
    const times: number[] = []
    for (
      const end = performance.now() + TIME_BOX_MS;
      times.length < TURNS && (times.length < 5 || performance.now() < end);
    ) {
      const text = name === 'Pleat compactor, nothing to recall' ? 'Thanks, go on.' : corpus.take()
      times.push(await timed(() => session.turn(text)))
    }
    assert.equal(model.replies, times.length)
    await session.close()
    rmSync(folder, { recursive: true })
    figures.push(median(times))
  }
  return figures.slice(-sizes.length)
}

export const measure: Measure = async (bench) => {
  await prepareStored(bench, ['Pleat', 'pi'], bench.sizes)
  const run = (name: EngineName): Promise<number[]> =>
    isolate(import.meta.url, millisecondsPerTurn, bench, name)
  const prepared = await interleave(bench.rounds, [...WHOLE_HISTORY, ...FORGETTING], run)
  const stored = await interleave(bench.rounds, STORING, run)
  const kept = prepared['Pleat compactor, nothing to recall'][2]!
  const rebuilt = prepared['Pleat compactor, rebuilt from JSON'][2]! / prepared['The JSON copy alone'][2]!
  const columns = bench.sizes.map(figure)
  return {
    tables: [
      { columns: ['ms per turn, nothing stored', ...columns.slice(0, -1)], rows: prepared },
      {
        columns: ['ms per stored turn', ...columns],
        rows: stored,
        plot: 'Milliseconds for a whole stored turn with an instant model',
      },
    ],
    verdicts: [
      {
        target: 'Kept alive, nothing to recall: under 1 ms at 10,000',
        measured: `${figure(kept)} ms`,
        met: kept < 1,
      },
      atMost('Rebuilt: at 10,000 within twice the JSON copy', rebuilt, 2),
      atMost('Stored: at 100,000 within 3x of 1,000', stored.Pleat[3]! / stored.Pleat[1]!, 3),
      atLeast('Stored: as fast as pi at 10,000', stored.pi[2]! / stored.Pleat[2]!, 1),
    ],
  }
}
