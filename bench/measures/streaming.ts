import { join } from 'node:path'
import react from '@vitejs/plugin-react'
import { build, type InlineConfig, preview } from 'vite'
import { countersOf, launchChromium } from '../harness/browser.ts'
import { ROOT } from '../harness/build.ts'
import { Corpus, messagesIn, type PlainMessage } from '../harness/corpus.ts'
import { atMost, figure, interleave, type Measure } from '../harness/measure.ts'
import type {} from '../page/stream.ts'

const PAGES = {
  Pleat: 'pleat.html',
  'useChat, virtua': 'use-chat.html',
  'useChat, virtua, throttled': 'use-chat.html?throttle=40',
}
const PER_SECOND = 200
const SECONDS = 5
const DELTA_LENGTH = 8
const LAST_WORDS = 'That is all.'

/** Real replies with headings, lists and code, as one. */
function longReply(data: string): string[] {
  const text = messagesIn<PlainMessage>(join(data, 'beam/beam-100k-01.json'))
    .filter((message) => message.role === 'assistant')
    .map((message) => message.content)
    .join('\n\n')
  const deltas = Array.from({ length: PER_SECOND * SECONDS }, (_, at) =>
    text.slice(at * DELTA_LENGTH, (at + 1) * DELTA_LENGTH),
  )
  return [...deltas, `\n\n${LAST_WORDS}`]
}

export const measure: Measure = async (bench) => {
  const root = join(ROOT, 'bench/page')
  const config: InlineConfig = {
    root,
    configFile: false,
    logLevel: 'error',
    plugins: [react()],
    resolve: { dedupe: ['react', 'react-dom'] },
    build: {
      outDir: join(bench.scratch, 'pages'),
      rolldownOptions: { input: [join(root, 'pleat.html'), join(root, 'use-chat.html')] },
    },
    preview: { host: '127.0.0.1', port: 0 },
  }
  await build(config)
  const history = JSON.stringify(new Corpus(bench.data).history(bench.sizes[2]))
  const deltas = longReply(bench.data)
  const server = await preview(config)
  const browser = await launchChromium()

  async function run(name: keyof typeof PAGES): Promise<number[]> {
    const page = await browser.newPage()
    await page.goto(server.resolvedUrls!.local[0] + PAGES[name])
    await page.evaluate((json) => window.bench.show(JSON.parse(json) as PlainMessage[]), history)
    await page.locator('.pleat-row .pleat-markdown').last().waitFor()
    await page.waitForTimeout(500)
    const counters = await countersOf(page)
    await page.evaluate(([all, rate]) => window.bench.schedule(all, rate), [deltas, PER_SECOND] as const)
    const before = await counters.taskMs()
    const longest = await page.evaluate(() => window.bench.finish())
    const busy = (await counters.taskMs()) - before
    await page.getByText(LAST_WORDS).waitFor()
    await page.close()
    return [busy, longest]
  }

  try {
    const rows = await interleave(bench.rounds, Object.keys(PAGES) as (keyof typeof PAGES)[], run)
    const [busy = 0, longest = 0] = rows.Pleat
    const task = (ms = 0): string => (ms > 0 ? `${figure(ms)} ms` : 'under 50 ms')
    return {
      tables: [
        {
          columns: [`${SECONDS} s of streaming`, 'Main thread, ms', 'Longest task'],
          rows: Object.fromEntries(
            Object.entries(rows).map(([name, [ms = 0, most]]) => [name, [ms, task(most)]]),
          ),
        },
      ],
      verdicts: [
        atMost('Half the main-thread time of useChat', busy / rows['useChat, virtua'][0]!, 0.5),
        atMost('The same, with useChat throttled', busy / rows['useChat, virtua, throttled'][0]!, 0.5),
        { target: 'No task over 50 ms', measured: task(longest), met: longest === 0 },
      ],
    }
  } finally {
    await browser.close()
    await server.close()
  }
}
