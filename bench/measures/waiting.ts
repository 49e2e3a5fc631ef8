import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { type EngineName, loadEngine } from '../engines/engine.ts'
import { asSummary, FakeModel, roughTokens } from '../engines/fake-model.ts'
import { Corpus, MESSAGE_LENGTH } from '../harness/corpus.ts'
import { isolate } from '../harness/isolate.ts'
import { type Bench, figure, interleave, type Measure, type Verdict } from '../harness/measure.ts'
import { newFolder, SUMMARY_LENGTH, WINDOW } from '../harness/stored.ts'

const ENGINES = [
  'Pleat',
  'Pleat, foreground',
  'AI SDK recipe',
  'pi',
  'LangChain',
  'context-chef',
  'context-chef, background',
] as const
const TURNS = 200
const PAUSE_MS = 30
const SUMMARY_MS = PAUSE_MS * 4

/** Milliseconds waited, turns that waited, summary calls, and folded messages that no model summarized. */
export async function timeSpentWaiting(bench: Bench, name: EngineName): Promise<number[]> {
  const corpus = new Corpus(bench.data)
  const summary = asSummary(corpus.take(SUMMARY_LENGTH))
  const summaries: { start: number; end: number; text: string }[] = []
  let repliedAt = performance.now()
  const model = new FakeModel({
    window: WINDOW,
    count: roughTokens,
    chat() {
      repliedAt = performance.now()
      return { text: corpus.take(MESSAGE_LENGTH * 10) }
    },
    async summary({ messages }) {
      const start = performance.now()
      await sleep(SUMMARY_MS)
      summaries.push({ start, end: performance.now(), text: messages.join('\n') })
      return summary
    },
  })
  const session = await (await loadEngine(name)).start({ folder: newFolder(bench), model, history: [] })
  const waits: number[] = []
  for (let turn = 0; turn < TURNS; turn++) {
    // The pause starts with the reply, so an engine that compacts after replying gets the pause for nothing.
    const wanted = repliedAt + PAUSE_MS
    await sleep(Math.max(0, wanted - performance.now()))
    await session.turn(`§${turn}§ ${corpus.take()}`)
    const awaited = summaries.filter(({ end }) => end > wanted && end <= repliedAt)
    waits.push(awaited.reduce((sum, { start, end }) => sum + end - Math.max(start, wanted), 0))
  }
  assert.equal(model.replies, TURNS)
  const folded = ((await session.folded?.()) ?? []).flatMap((text) => /^§\d+§/.exec(text) ?? [])
  await session.close()
  const unseen = folded.filter((mark) => !summaries.some(({ text }) => text.includes(mark)))
  return [
    waits.reduce((sum, wait) => sum + wait),
    waits.filter(Boolean).length,
    summaries.length,
    unseen.length,
  ]
}

export const measure: Measure = async (bench) => {
  const rows = await interleave(1, ENGINES, (name) => isolate(import.meta.url, timeSpentWaiting, bench, name))
  const [waited = 0, , , unseen = 0] = rows.Pleat
  const against = (name: (typeof ENGINES)[number], whose: string): Verdict => ({
    target: `At most 1/20 of ${whose} wait`,
    measured: `${figure((100 * waited) / rows[name][0]!)}%`,
    met: waited * 20 <= rows[name][0]!,
  })
  return {
    tables: [
      {
        columns: ['Over 200 turns', 'ms waited', 'Turns that waited', 'Summary calls'],
        rows: Object.fromEntries(ENGINES.map((name) => [name, rows[name].slice(0, 3)])),
      },
    ],
    verdicts: [
      against('AI SDK recipe', "the recipe's"),
      against('pi', "pi's"),
      against('LangChain', "LangChain's"),
      against('Pleat, foreground', "foreground mode's"),
      {
        target: 'The model writes every summary',
        measured: `${unseen} turns folded without it`,
        met: unseen === 0,
      },
    ],
  }
}
