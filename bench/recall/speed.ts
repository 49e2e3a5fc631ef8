import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createService } from '../../main/index.ts'
import { Corpus } from '../harness/corpus.ts'
import { timed, type Bench } from '../harness/measure.ts'

const limits = { window: 16_000, maxOutput: 1000 }

/** CPU time holds on a busy machine, where elapsed time does not. */
type Times = Record<'elapsed' | 'CPU', number[]>

/**
 * Milliseconds for each question over a stored and folded history. It times all of `inspect`, so assembling
 * the request counts against recall.
 */
export async function recallTimes(
  bench: Pick<Bench, 'data' | 'scratch'>,
  items: number,
  questions: readonly string[],
): Promise<Times> {
  const file = join(bench.scratch, `recall-${items}.json`)
  writeFileSync(file, JSON.stringify(new Corpus(bench.data).history(items)))
  const service = await createService({ dataDir: join(bench.scratch, `recall-${items}`), limits })
  const conversationId = (await service.importFiles([file])).conversations[0]!.id
  await service.call('compact', { conversationId })
  const times: Times = { elapsed: [], CPU: [] }
  for (const next of questions) {
    const before = process.threadCpuUsage()
    times.elapsed.push(await timed(() => service.call('inspect', { conversationId, next })))
    const { user, system } = process.threadCpuUsage(before)
    times.CPU.push((user + system) / 1000)
  }
  await service.close()
  return times
}
