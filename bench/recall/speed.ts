import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createService } from '../../main/index.ts'
import { Corpus } from '../harness/corpus.ts'
import { timed, type Bench } from '../harness/measure.ts'

/** Large enough for recall's full 4,000 tokens. */
const limits = { window: 16_000, maxOutput: 1000 }

/**
 * Milliseconds for each question over a stored and folded history, sorted. It times all of `inspect`, so assembling
 * the request counts against recall.
 */
export async function recallTimes(
  bench: Pick<Bench, 'data' | 'scratch'>,
  items: number,
  questions: readonly string[],
): Promise<number[]> {
  const file = join(bench.scratch, `recall-${items}.json`)
  writeFileSync(file, JSON.stringify(new Corpus(bench.data).history(items)))
  const service = await createService({ dataDir: join(bench.scratch, `recall-${items}`), limits })
  const conversationId = (await service.importFiles([file])).conversations[0]!.id
  await service.call('compact', { conversationId })
  const times: number[] = []
  for (const next of questions)
    times.push(await timed(() => service.call('inspect', { conversationId, next })))
  await service.close()
  return times.toSorted((a, b) => a - b)
}
