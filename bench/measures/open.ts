import assert from 'node:assert/strict'
import { loadEngine } from '../engines/engine.ts'
import { Corpus } from '../harness/corpus.ts'
import { isolate } from '../harness/isolate.ts'
import { atLeast, type Bench, figure, interleave, type Measure } from '../harness/measure.ts'
import { instantModel, prepareStored, storedFolder, type Storing } from '../harness/stored.ts'

const ENGINES = ['Pleat', 'pi'] as const

export async function millisecondsToOpen(bench: Bench, name: Storing): Promise<number[]> {
  const engine = await loadEngine(name)
  const model = instantModel(new Corpus(bench.data))
  const figures: number[] = []
  // The first run loads the code, which start-up measures.
  for (const size of [bench.sizes[1], ...bench.sizes]) {
    gc?.()
    const start = performance.now()
    const opened = await engine.open!(storedFolder(bench, name, size), model)
    figures.push(performance.now() - start)
    assert.ok(opened.messages >= 100)
    await opened.close()
  }
  return figures.slice(1)
}

export const measure: Measure = async (bench) => {
  await prepareStored(bench, ENGINES, bench.sizes)
  const rows = await interleave(bench.rounds, ENGINES, (name) =>
    isolate(import.meta.url, millisecondsToOpen, bench, name),
  )
  return {
    tables: [{ columns: ['ms to open', ...bench.sizes.map(figure)], rows }],
    verdicts: [atLeast('20x as fast as pi at 100,000', rows.pi[3]! / rows.Pleat[3]!, 20)],
  }
}
