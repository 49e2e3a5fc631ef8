import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { buildOnce, ROOT } from '../harness/build.ts'
import { Corpus } from '../harness/corpus.ts'
import type { Bench, Measure } from '../harness/measure.ts'
import { compareSizes, Stopwatch, type Timings } from '../harness/stopwatch.ts'
import { newFolder, WINDOW } from '../harness/stored.ts'

async function timeCommands(bench: Bench, size: number): Promise<Timings> {
  const corpus = new Corpus(bench.data, 0.2)
  const folder = newFolder(bench)
  const file = join(folder, 'chat.json')
  writeFileSync(file, JSON.stringify(corpus.history(size)))
  const watch = new Stopwatch()
  const pleat = (name: string, words: string[], linear = false): Promise<string> => {
    const line = [join(ROOT, 'dist/cli/pleat.js'), ...words, '--data', join(folder, 'data')]
    const options = { encoding: 'utf8', maxBuffer: Infinity, stdio: 'pipe' } as const
    return watch.time(`\`${name}\``, async () => execFileSync(process.execPath, line, options), linear)
  }
  const window = ['--window', String(WINDOW)]

  await pleat('--help', ['--help'])
  const [{ id }] = JSON.parse(await pleat('import', ['import', file, '--json'], true)) as [{ id: string }]
  await pleat('list', ['list'])
  await pleat('compact ID', ['compact', id, ...window], true)
  await pleat('context --next', ['context', id, '--next', corpus.take(), '--json', ...window])
  await pleat('stats', ['stats', id])
  await pleat('export', ['export', id, '--format', 'messages'], true)
  await pleat('compact FILE', ['compact', file, ...window], true)
  return watch.timings
}

export const measure: Measure = async (bench) => {
  buildOnce()
  const [usual, large] = [await timeCommands(bench, 1000), await timeCommands(bench, 10_000)]
  return compareSizes('`pleat`', usual, large, { blocks: false })
}
