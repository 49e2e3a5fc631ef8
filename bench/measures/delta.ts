import assert from 'node:assert/strict'
import { setImmediate as pause, setTimeout as sleep } from 'node:timers/promises'
import type { OpenStreamStore } from '../engines/stream-store.ts'
import { Corpus } from '../harness/corpus.ts'
import { isolate } from '../harness/isolate.ts'
import { atLeast, atMost, type Bench, figure, interleave, type Measure, timed } from '../harness/measure.ts'

const STORES = {
  Pleat: ['../engines/pleat-store.ts', 'batched'],
  'Pleat, batchMs: 0': ['../engines/pleat-store.ts', 'unbatched'],
  'AI SDK Chat': ['../peers/ai-sdk-chat.ts', 'unthrottled'],
  'AI SDK Chat, throttled': ['../peers/ai-sdk-chat.ts', 'throttled'],
  'assistant-ui': ['../peers/assistant-ui.ts', 'externalStore'],
} as const
type StoreName = keyof typeof STORES

const MOST_DELTAS = 100_000
const TIME_BOX_MS = 400

export async function microsecondsPerDelta({ data, sizes }: Bench, name: StoreName): Promise<number[]> {
  const [path, exported] = STORES[name]
  const open = ((await import(path)) as Record<string, OpenStreamStore>)[exported]!
  const corpus = new Corpus(data)
  const deltas = Array.from({ length: MOST_DELTAS }, () => `${corpus.take(1).slice(0, 5)} `)
  const figures: number[] = []
  // The first runs only warm the compiler.
  for (const size of [sizes[0], sizes[0], ...sizes]) {
    const store = await open(corpus.history(size))
    await store.prepare(deltas.slice(0, 1))()
    gc?.()
    let [sent, spent] = [1, 0]
    while (sent < MOST_DELTAS && spent < TIME_BOX_MS) {
      const batch = deltas.slice(sent, sent + Math.min(sent, 200))
      const deliver = store.prepare(batch)
      // The pause lets a store's timers run, so that batching is charged for the updates that it makes.
      spent += await timed(() => deliver().then(() => pause()))
      sent += batch.length
    }
    await sleep(60)
    assert.equal(store.seen(), deltas.slice(0, sent).join(''))
    figures.push((spent * 1000) / (sent - 1))
  }
  return figures.slice(-sizes.length)
}

export const measure: Measure = async (bench) => {
  const names = Object.keys(STORES) as StoreName[]
  const rows = await interleave(bench.rounds, names, (name) =>
    isolate(import.meta.url, microsecondsPerDelta, bench, name),
  )
  const ours = rows.Pleat
  const lead = (at: number): number =>
    Math.min(...names.filter((name) => !name.startsWith('Pleat')).map((name) => rows[name][at]!)) / ours[at]!
  return {
    tables: [
      {
        columns: ['µs per delta', ...bench.sizes.map(figure)],
        rows,
        plot: 'Microseconds to apply a streamed delta',
      },
    ],
    verdicts: [
      atMost('At 100,000 within 2x of 100', ours[3]! / ours[0]!, 2),
      atLeast('5x as fast as the fastest peer at 10,000', lead(2), 5),
      atLeast('50x as fast as the fastest peer at 100,000', lead(3), 50),
    ],
  }
}
