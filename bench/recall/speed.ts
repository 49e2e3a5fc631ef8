import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createService } from '../../main/index.ts'
import { Corpus } from '../harness/corpus.ts'
import type { Bench } from '../harness/measure.ts'
import { WORKS } from './scenarios.ts'

const limits = { window: 16_000, maxOutput: 1000 }

/**
 * CPU milliseconds for each message, by kind, over a stored and folded history with some works in it. It times all of
 * `inspect`, so assembling the request counts against recall.
 */
export async function recallTimes(
  bench: Pick<Bench, 'data' | 'scratch'>,
  items: number,
  messages: Record<string, string[]>,
): Promise<Record<string, number[]>> {
  const works = WORKS.flatMap(({ order, changes, version }) =>
    [order, ...changes].flatMap((content, at) => [
      { role: 'user', content },
      { role: 'assistant', content: version(at, 'V') },
    ]),
  )
  const file = join(bench.scratch, `recall-${items}.json`)
  const history = new Corpus(bench.data).history(items)
  writeFileSync(file, JSON.stringify([...history.slice(0, -500), ...works, ...history.slice(-500)]))
  const service = await createService({ dataDir: join(bench.scratch, `recall-${items}`), limits })
  const conversationId = (await service.importFiles([file])).conversations[0]!.id
  await service.call('compact', { conversationId })
  const times: Record<string, number[]> = {}
  for (const [kind, texts] of Object.entries(messages)) {
    for (const next of texts) {
      const before = process.threadCpuUsage()
      await service.call('inspect', { conversationId, next })
      const { user, system } = process.threadCpuUsage(before)
      ;(times[kind] ??= []).push((user + system) / 1000)
    }
  }
  await service.close()
  return times
}
