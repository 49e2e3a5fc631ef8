import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { startService, takeTurn } from '../engines/pleat.ts'
import { Corpus } from '../harness/corpus.ts'
import { writeImportFiles } from '../harness/exports.ts'
import { isolate } from '../harness/isolate.ts'
import { type Bench, figure, type Measure } from '../harness/measure.ts'
import { compareSizes, Stopwatch, type Timings } from '../harness/stopwatch.ts'
import { instantModel, newFolder } from '../harness/stored.ts'

export async function timeImports(
  bench: Bench,
  folder: string,
): Promise<{ timings: Timings; peakMb: number }> {
  const corpus = new Corpus(bench.data, 0.4)
  const model = instantModel(corpus)
  const service = await startService(join(folder, 'data'), model)
  const watch = new Stopwatch()
  const importing = (name: string) => () => service.importFiles([join(folder, name)])

  await watch.time('ChatGPT export', importing('export.json'), true)
  const again = await watch.time('The same export again', importing('export.json'), true)
  assert.ok(again.conversations.every((conversation) => conversation.duplicate))
  const { conversations } = await watch.time('One long conversation', importing('long.json'), true)
  await watch.time(
    'Its first turn, which folds it',
    () => takeTurn(service, conversations[0]!.id, corpus.take()),
    true,
  )
  assert.equal(model.replies, 1)
  await watch.time('Backup of all that', () => service.backup(join(folder, 'backup.json')), true)
  await service.close()
  const empty = await startService(join(folder, 'restored'), model)
  await watch.time('Restoring it', () => empty.importFiles([join(folder, 'backup.json')]), true)
  await empty.close()
  return { timings: watch.timings, peakMb: process.resourceUsage().maxRSS / 1024 }
}

export const measure: Measure = async (bench) => {
  async function run(scale: number): ReturnType<typeof timeImports> {
    const folder = newFolder(bench)
    writeImportFiles(folder, scale, new Corpus(bench.data))
    return isolate(import.meta.url, timeImports, bench, folder).finally(() =>
      rmSync(folder, { recursive: true }),
    )
  }
  const [usual, large] = [await run(bench.scale / 10), await run(bench.scale)]
  const { tables, verdicts } = compareSizes('Import', usual.timings, large.timings, { blocks: true })
  const memory = {
    target: 'Under 1 GB of memory',
    measured: `${figure(large.peakMb)} MB`,
    met: large.peakMb < 1000,
  }
  return { tables, verdicts: [...verdicts, memory] }
}
