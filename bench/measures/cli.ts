import assert from 'node:assert/strict'
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { asSummary } from '../engines/fake-model.ts'
import { buildOnce, RELEASED, ROOT } from '../harness/build.ts'
import { Corpus, type PlainMessage } from '../harness/corpus.ts'
import type { Bench, Measure } from '../harness/measure.ts'
import { compareSizes, Stopwatch, type Timings } from '../harness/stopwatch.ts'
import { newFolder, WINDOW } from '../harness/stored.ts'

const PLEAT = join(ROOT, 'dist/cli/pleat.js')

/** A server that answers at once, with words from the middle of the request, so that a summary passes for one. */
async function startUpstream(): Promise<{ flags: string[]; last: () => string } & Disposable> {
  let last = ''
  const server = createServer((request, response) => {
    if (request.method !== 'POST') return void response.end('{"data":[]}')
    void json(request).then((body) => {
      last = (body as { messages: PlainMessage[] }).messages.at(-1)!.content
      const content = asSummary(last.slice(last.length / 2).slice(0, 1000))
      const event = JSON.stringify({ choices: [{ delta: { content }, finish_reason: 'stop' }] })
      response.setHeader('content-type', 'text/event-stream').end(`data: ${event}\n\ndata: [DONE]\n\n`)
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  return {
    flags: ['--base-url', address, '--window', String(WINDOW)],
    last: () => last,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  }
}

/** A client that sends its whole history through `pleat proxy`. */
async function timeProxy(
  flags: string[],
  messages: PlainMessage[],
  corpus: Corpus,
  watch: Stopwatch,
): Promise<void> {
  const proxy = spawn(process.execPath, [PLEAT, 'proxy', '--port', '0', ...flags], {
    stdio: ['ignore', 'pipe', 'ignore'],
  })
  try {
    const [url] = await watch.time('`proxy`: start', () => once(createInterface(proxy.stdout), 'line'))
    /** The client's own work of writing the request is not timed. */
    function nextTurn(): () => Promise<void> {
      messages.push({ role: 'user', content: corpus.take() })
      const body = Buffer.from(JSON.stringify({ model: 'any', stream: true, messages }))
      messages.push({ role: 'assistant', content: corpus.take() })
      return async () => {
        const response = await fetch(`${url}/chat/completions`, { method: 'POST', body })
        assert.equal(response.status, 200, await response.text())
      }
    }
    await watch.time('`proxy`: first request, which folds', nextTurn(), true)
    const later = new Stopwatch()
    for (let turn = 0; turn < 9; turn++) await later.time(String(turn), nextTurn(), true)
    const sorted = Object.values(later.timings).toSorted((a, b) => a.ms - b.ms)
    watch.timings['`proxy`: a later request, median of nine'] = sorted[4]!
  } finally {
    proxy.kill()
  }
}

async function timeCommands(bench: Bench, size: number): Promise<Timings> {
  const corpus = new Corpus(bench.data, 0.2)
  const folder = newFolder(bench)
  const file = join(folder, 'chat.json')
  const history = corpus.history(size)
  writeFileSync(file, JSON.stringify(history))
  const watch = new Stopwatch()
  using upstream = await startUpstream()
  const question = `What did I say earlier about ${history[500]!.content.split(/\s+/).slice(0, 12).join(' ')}?`
  async function run(program: string, words: string[], data = 'data'): Promise<string> {
    const line = [program, ...words, '--data', join(folder, data)]
    const running = promisify(execFile)(process.execPath, line, { maxBuffer: Infinity })
    running.child.stdin!.on('error', () => {}).end(question)
    return (await running).stdout
  }
  const pleat = (name: string, words: string[], linear = false, data?: string): Promise<string> =>
    watch.time(`\`${name}\``, () => run(PLEAT, words, data), linear)
  const window = ['--window', String(WINDOW)]

  await pleat('--help', ['--help'])
  const [{ id }] = JSON.parse(
    await pleat('import', ['import', file, '--project', 'All', '--json'], true),
  ) as [{ id: string }]
  await pleat('list', ['list'])
  await pleat('compact ID', ['compact', id, ...window], true)
  await pleat('context --next', ['context', id, '--next', corpus.take(), '--json', ...window])
  await pleat('stats', ['stats', id])
  await pleat('export', ['export', id, '--format', 'messages'], true)
  await pleat('compact FILE', ['compact', file, ...window], true)
  const backup = join(folder, 'backup.json')
  await pleat('backup', ['backup', backup], true)
  await pleat('import BACKUP', ['import', backup], true, 'restored')
  await pleat('chat --project', ['chat', '--project', 'All', '--model', 'any', ...upstream.flags])
  assert.match(upstream.last(), /<recalled/)
  if (RELEASED) {
    await run(join(RELEASED, 'dist/cli/pleat.js'), ['import', file], 'old')
    const line = ['chat', '--model', 'any', ...upstream.flags]
    await watch.time('`chat` in a folder of 0.1.0, which it migrates', () => run(PLEAT, line, 'old'), true)
  }
  await timeProxy([...upstream.flags, '--data', join(folder, 'proxy')], corpus.history(size), corpus, watch)
  return watch.timings
}

export const measure: Measure = async (bench) => {
  buildOnce()
  const [usual, large] = [await timeCommands(bench, 1000), await timeCommands(bench, 10_000)]
  return compareSizes('`pleat`', usual, large, { blocks: false })
}
