import { setTimeout as sleep } from 'node:timers/promises'
import { loadEngine } from '../engines/engine.ts'
import { Corpus } from '../harness/corpus.ts'
import { isolate } from '../harness/isolate.ts'
import { atMost, type Bench, figure, interleave, type Measure } from '../harness/measure.ts'
import { copyOfStored, instantModel, prepareStored, type Storing } from '../harness/stored.ts'

const ENGINES = ['Pleat', 'pi'] as const

export async function megabytesInUse(
  bench: Bench,
  name: Storing,
  size: number,
): Promise<{ resident: number; heap: number }> {
  const corpus = new Corpus(bench.data, 0.6)
  const engine = await loadEngine(name)
  const session = await engine.start({ folder: copyOfStored(bench, name, size), model: instantModel(corpus) })
  for (let turn = 0; turn < 5; turn++) await session.turn(corpus.take())
  gc?.()
  await sleep(100)
  const { rss, heapUsed } = process.memoryUsage()
  await session.close()
  return { resident: rss / 2 ** 20, heap: heapUsed / 2 ** 20 }
}

export const measure: Measure = async (bench) => {
  const sizes = [bench.sizes[1], bench.sizes[3]]
  await prepareStored(bench, ENGINES, sizes)
  const rows = await interleave(1, ENGINES, async (name) => {
    const small = await isolate(import.meta.url, megabytesInUse, bench, name, sizes[0]!)
    const large = await isolate(import.meta.url, megabytesInUse, bench, name, sizes[1]!)
    return [small.resident, large.resident, small.heap, large.heap]
  })
  const columns = ['Resident', 'Heap'].flatMap((kind) => sizes.map((size) => `${kind} at ${figure(size)}`))
  return {
    tables: [{ columns: ['MB', ...columns], rows }],
    verdicts: [
      atMost('Resident at 100,000 within 1.5x of 1,000', rows.Pleat[1]! / rows.Pleat[0]!, 1.5),
      atMost('Heap at 100,000 within 1.5x of 1,000', rows.Pleat[3]! / rows.Pleat[2]!, 1.5),
    ],
  }
}
