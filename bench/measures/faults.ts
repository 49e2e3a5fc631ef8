import { setImmediate as pause } from 'node:timers/promises'
import { type EngineName, loadEngine } from '../engines/engine.ts'
import { asSummary, FakeModel } from '../engines/fake-model.ts'
import { Corpus, MESSAGE_LENGTH } from '../harness/corpus.ts'
import { isolate } from '../harness/isolate.ts'
import type { Bench, Measure } from '../harness/measure.ts'
import { newFolder, SUMMARY_LENGTH, WINDOW } from '../harness/stored.ts'

const ENGINES = ['Pleat', 'AI SDK recipe', 'pi', 'LangChain', 'LangChain, untrimmed', 'context-chef'] as const
const MESSAGES_PER_WINDOW = WINDOW / 100

interface Scenario {
  /** Messages at the start, and turns after it. */
  history: number
  turns: number
  /** How many times the usual length each reply has. */
  replySize?: number
  summaryLength?: number
  /** The summarizer throws until this turn. */
  outage?: number
}

const SCENARIOS: Record<string, Scenario> = {
  'A chat of 1,150 messages': { history: 400, turns: 375 },
  'History of 1.25 times the window': { history: MESSAGES_PER_WINDOW * 1.25, turns: 10 },
  'History of 10 times the window': { history: MESSAGES_PER_WINDOW * 10, turns: 10 },
  'Summaries of 40,000 tokens': {
    history: 400,
    turns: 40,
    replySize: 10,
    summaryLength: MESSAGE_LENGTH * 370,
  },
  'Summarizer throws for 30 turns': { history: 400, turns: 40, replySize: 10, outage: 30 },
}

interface Outcome {
  answered: number
  summaryCalls: number
  /** Shares of the messages. */
  inRequest: number
  byModel: number
  byQuickSummary: number
  lost: number
}

function marksIn(texts: readonly string[]): Set<string> {
  return new Set(texts.flatMap((text) => text.match(/§\d+§/g) ?? []))
}

async function play(bench: Bench, name: EngineName, scenario: Scenario): Promise<Outcome> {
  const corpus = new Corpus(bench.data)
  const summary = asSummary(corpus.take(scenario.summaryLength ?? SUMMARY_LENGTH))
  let marked = 0
  const mark = (text: string): string => `§${marked++}§ ${text}`
  const summarized: string[] = []
  let request: string[] = []
  let [turn, summaryCalls] = [0, 0]
  const model = new FakeModel({
    window: WINDOW,
    chat({ messages }) {
      const text = mark(corpus.take(MESSAGE_LENGTH * (scenario.replySize ?? 1)))
      request = [...messages, text]
      return { text }
    },
    summary({ messages }) {
      summaryCalls++
      if (turn < (scenario.outage ?? 0)) throw new Error('500 Internal Server Error')
      summarized.push(...messages)
      return summary
    },
  })
  const history = corpus
    .history(scenario.history)
    .map((message) => ({ ...message, content: mark(message.content) }))
  const session = await (await loadEngine(name)).start({ folder: newFolder(bench), model, history })
  for (; turn < scenario.turns; turn++) {
    // A turn that fails is counted below, by the reply that it lacks.
    await session.turn(mark(corpus.take())).catch(() => {})
    await pause()
  }
  const folded = marksIn((await session.folded?.()) ?? [])
  await session.close()

  // A summary and recall quote some of what is folded, which is not the same as holding it.
  const inRequest = [...marksIn(request)].filter((each) => !folded.has(each))
  const byModel = marksIn(summarized)
  for (const each of inRequest) byModel.delete(each)
  const byQuickSummary = [...folded].filter((each) => !byModel.has(each))
  return {
    answered: model.replies,
    summaryCalls,
    inRequest: inRequest.length / marked,
    byModel: byModel.size / marked,
    byQuickSummary: byQuickSummary.length / marked,
    lost: (marked - inRequest.length - byModel.size - byQuickSummary.length) / marked,
  }
}

export async function playScenarios(bench: Bench, name: EngineName): Promise<Outcome[]> {
  const outcomes: Outcome[] = []
  for (const scenario of Object.values(SCENARIOS)) outcomes.push(await play(bench, name, scenario))
  return outcomes
}

export const measure: Measure = async (bench) => {
  const outcomes = new Map<EngineName, Outcome[]>()
  for (const name of ENGINES) outcomes.set(name, await isolate(import.meta.url, playScenarios, bench, name))
  const percent = (share: number): string => `${Number((share * 100).toFixed(1))}%`
  const scenarios = Object.entries(SCENARIOS)
  const ours = outcomes.get('Pleat')!
  const unanswered = scenarios.reduce((sum, [, { turns }], at) => sum + turns - ours[at]!.answered, 0)
  const lost = Math.max(...ours.map((outcome) => outcome.lost))
  const quick = Math.max(...ours.map((outcome) => outcome.byQuickSummary))
  return {
    tables: scenarios.map(([title, { turns }], at) => ({
      columns: [
        title,
        `Answered, of ${turns}`,
        'In the request',
        'Seen by a model',
        'Only the quick summary',
        'Uncovered',
        'Summary calls',
      ],
      rows: Object.fromEntries(
        [...outcomes].map(([name, all]) => {
          const { answered, inRequest, byModel, byQuickSummary, lost: uncovered, summaryCalls } = all[at]!
          return [
            name,
            [answered, ...[inRequest, byModel, byQuickSummary, uncovered].map(percent), summaryCalls],
          ]
        }),
      ),
    })),
    verdicts: [
      { target: 'Every turn is answered', measured: `${unanswered} unanswered`, met: unanswered === 0 },
      {
        target: 'Every message is covered',
        measured: `${percent(lost)} uncovered; up to ${percent(quick)} seen only by the quick summary`,
        met: lost === 0,
      },
    ],
  }
}
