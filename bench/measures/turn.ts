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
  type Verdict,
} from '../harness/measure.ts'
import { copyOfStored, grownSession, instantModel, newFolder, prepareStored } from '../harness/stored.ts'

const PEERS = ['pi', 'LangChain', 'context-chef'] as const
const ENGINES = ['Pleat', 'Pleat, recall off', ...PEERS] as const
const TURNS = 30
const TIME_BOX_MS = 1500

export async function millisecondsPerTurn(bench: Bench, name: EngineName): Promise<number[]> {
  const engine = await loadEngine(name)
  const storing = name === 'pi' ? name : name.startsWith('Pleat') ? 'Pleat' : undefined
  const corpus = new Corpus(bench.data, 0.6)
  const figures: number[] = []
  // The first runs only warm the compiler.
  for (const size of [bench.sizes[1], bench.sizes[0], bench.sizes[1], ...bench.sizes]) {
    const model = instantModel(corpus)
    const folder = storing ? copyOfStored(bench, storing, size) : newFolder(bench)
    // The others drop what they summarize, so past one compaction the length of the history makes no difference.
    const session = await (storing
      ? engine.start({ folder, model })
      : grownSession(bench, name, Math.min(size, bench.sizes[1]), model, folder))
    await session.turn(corpus.take())
    gc?.()
    model.replies = 0
    const times: number[] = []
    for (
      const end = performance.now() + TIME_BOX_MS;
      times.length < TURNS && (times.length < 5 || performance.now() < end);
    ) {
      const text = corpus.take()
      times.push(await timed(() => session.turn(text)))
    }
    assert.equal(model.replies, times.length)
    await session.close()
    rmSync(folder, { recursive: true })
    figures.push(median(times))
  }
  return figures.slice(-bench.sizes.length)
}

export const measure: Measure = async (bench) => {
  await prepareStored(bench, ['Pleat', 'pi'], bench.sizes)
  const rows = await interleave(bench.rounds, ENGINES, (name) =>
    isolate(import.meta.url, millisecondsPerTurn, bench, name),
  )
  const plain = rows['Pleat, recall off']
  function againstFastest(target: string, at: number, least: number): Verdict {
    const leads = PEERS.map((name) => rows[name][at]! / plain[at]!)
    const measured = leads.map((lead, index) => `${figure(lead)}x ${PEERS[index]}`).join(', ')
    return { target, measured, met: Math.min(...leads) >= least }
  }
  return {
    tables: [
      {
        columns: ['ms per turn', ...bench.sizes.map(figure)],
        rows,
        plot: 'Milliseconds for a whole turn with an instant model',
      },
    ],
    verdicts: [
      atMost('Recall on: at 100,000 within 3x of 1,000', rows.Pleat[3]! / rows.Pleat[1]!, 3),
      againstFastest('Recall off: 2x as fast as the fastest peer at 10,000', 2, 2),
      againstFastest('Recall off: 10x as fast as the fastest peer at 100,000', 3, 10),
      atLeast('Recall off: as fast as pi at 100', rows.pi[0]! / plain[0]!, 1),
    ],
  }
}
