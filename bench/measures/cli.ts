import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { asSummary } from '../engines/fake-model.ts'
import { buildOnce, ROOT } from '../harness/build.ts'
import { Corpus, type PlainMessage } from '../harness/corpus.ts'
import type { Bench, Measure } from '../harness/measure.ts'
import { compareSizes, Stopwatch, type Timings } from '../harness/stopwatch.ts'
import { newFolder, WINDOW } from '../harness/stored.ts'

const PLEAT = join(ROOT, 'dist/cli/pleat.js')

/** A client that sends its whole history through `pleat proxy`, to a server that answers at once. */
async function timeProxy(
  folder: string,
  messages: PlainMessage[],
  corpus: Corpus,
  watch: Stopwatch,
): Promise<void> {
  const upstream = createServer((request, response) => {
    if (request.method !== 'POST') return void response.end('{"data":[]}')
    void json(request).then((body) => {
      // Words from the middle of its source, so that a summary passes for one.
      const source = (body as { messages: PlainMessage[] }).messages.at(-1)!.content
      const content = asSummary(source.slice(source.length / 2).slice(0, 1000))
      response.setHeader('content-type', 'application/json')
      response.end(
        JSON.stringify({ choices: [{ message: { role: 'assistant', content }, finish_reason: 'stop' }] }),
      )
    })
  })
  await once(upstream.listen(0, '127.0.0.1'), 'listening')
  const address = `http://127.0.0.1:${(upstream.address() as AddressInfo).port}/v1`
  const flags = [
    '--base-url',
    address,
    '--port',
    '0',
    '--window',
    String(WINDOW),
    '--data',
    join(folder, 'proxy'),
  ]
  const proxy = spawn(process.execPath, [PLEAT, 'proxy', ...flags], { stdio: ['ignore', 'pipe', 'ignore'] })
  try {
    const [url] = await watch.time('`proxy`: start', () => once(createInterface(proxy.stdout), 'line'))
    async function turn(): Promise<void> {
      messages.push({ role: 'user', content: corpus.take() })
      const response = await fetch(`${url}/chat/completions`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ model: 'any', messages }),
      })
      assert.equal(response.status, 200, await response.text())
      messages.push({ role: 'assistant', content: corpus.take() })
    }
    await watch.time('`proxy`: first request, which folds', turn, true)
    await turn()
    await watch.time('`proxy`: a later request', turn, true)
  } finally {
    proxy.kill()
    upstream.close().closeAllConnections()
  }
}

async function timeCommands(bench: Bench, size: number): Promise<Timings> {
  const corpus = new Corpus(bench.data, 0.2)
  const folder = newFolder(bench)
  const file = join(folder, 'chat.json')
  writeFileSync(file, JSON.stringify(corpus.history(size)))
  const watch = new Stopwatch()
  const pleat = (name: string, words: string[], linear = false, data = 'data'): Promise<string> => {
    const line = [PLEAT, ...words, '--data', join(folder, data)]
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
  const backup = join(folder, 'backup.json')
  await pleat('backup', ['backup', backup], true)
  await pleat('import BACKUP', ['import', backup], true, 'restored')
  await timeProxy(folder, corpus.history(size), corpus, watch)
  return watch.timings
}

export const measure: Measure = async (bench) => {
  buildOnce()
  const [usual, large] = [await timeCommands(bench, 1000), await timeCommands(bench, 10_000)]
  return compareSizes('`pleat`', usual, large, { blocks: false })
}
