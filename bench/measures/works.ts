import { type EngineName, loadEngine } from '../engines/engine.ts'
import { asSummary, FakeModel } from '../engines/fake-model.ts'
import type { PlainMessage } from '../harness/corpus.ts'
import { isolate } from '../harness/isolate.ts'
import { type Bench, figure, type Measure } from '../harness/measure.ts'
import { newFolder } from '../harness/stored.ts'
import { CORRECTIONS, WORKS } from '../recall/scenarios.ts'
import { chatScripts } from '../recall/scripts.ts'

const ENGINES = ['Pleat', 'pi', 'AI SDK recipe', 'LangChain, untrimmed', 'context-chef'] as const
const WINDOWS = [16_000, 128_000]
const TARGETS = { works: 95, corrections: 90 }
/** It is the same for every engine and keeps nothing, so no engine's summaries earn credit. */
const SUMMARY = asSummary('The conversation went on. '.repeat(40))

const exchange = (user: string, assistant: string): PlainMessage[] => [
  { role: 'user', content: user },
  { role: 'assistant', content: assistant },
]

/** Turns of BEAM's chats, in their order from a seeded place, until they have about `tokens`. */
function createFiller(data: string): (tokens: number) => PlainMessage[] {
  const turns = chatScripts(data, 'beam').flatMap((script) => script.turns)
  let seed = 1
  return (tokens) => {
    const messages: PlainMessage[] = []
    let at = (seed = (seed * 16807) % 2147483647)
    for (let left = tokens * 4.6; left > 0; at++) {
      const { text, steps } = turns[at % turns.length]!
      messages.push(...exchange(text, steps[0]!.text))
      left -= text.length + steps[0]!.text.length
    }
    return messages
  }
}

/** The request that each question goes out in, asked in turn after a history that the engine has had to fold. */
async function requestsFor(
  bench: Bench,
  name: EngineName,
  window: number,
  history: PlainMessage[],
  questions: string[],
): Promise<string[]> {
  let request = ''
  const model = new FakeModel({
    window,
    lenient: true,
    chat: ({ messages }) => ((request = messages.join('\n')), { text: 'Noted.' }),
    summary: () => SUMMARY,
  })
  const session = await (await loadEngine(name)).start({ folder: newFolder(bench), model, history })
  const requests: string[] = []
  for (const question of questions) {
    // Some engines fold only after a reply. This also keeps one question from following up on the last.
    await session.turn('What is the tallest mountain in Africa, and how high is it?')
    await session.turn(question)
    requests.push(request)
  }
  await session.close()
  return requests
}

/** For each window, the shares of requests with the newest version whole and no older one, and with the correction. */
export async function shares(bench: Bench, name: EngineName): Promise<number[]> {
  const filler = createFiller(bench.data)
  const figures: number[] = []
  const share = (outcomes: boolean[]): number => (100 * outcomes.filter(Boolean).length) / outcomes.length
  for (const window of WINDOWS) {
    const works: boolean[] = []
    for (const { order, changes, version, asks } of WORKS) {
      const versions = [order, ...changes].flatMap((said, at) => exchange(said, version(at, `V${at}X`)))
      const history = [...filler(2000), ...versions, ...filler(window * 1.1)]
      for (const request of await requestsFor(bench, name, window, history, asks)) {
        works.push(request.includes('V2X0') && request.includes('V2X8') && !/V[01]X/.test(request))
      }
    }
    // All the statements come first, so that no correction is near its own.
    const said = [0, 1].flatMap((part) =>
      CORRECTIONS.flatMap((one) => [...exchange(one[part]!, 'Noted.'), ...filler(1000)]),
    )
    const questions = CORRECTIONS.map(([, , question]) => question)
    const requests = await requestsFor(bench, name, window, [...said, ...filler(window * 1.1)], questions)
    const corrected = CORRECTIONS.map(([statement, correction], at) =>
      [statement, correction].every((text) => requests[at]!.includes(text)),
    )
    figures.push(share(works), share(corrected))
  }
  return figures
}

export const measure: Measure = async (bench) => {
  const rows: Record<string, number[]> = {}
  for (const name of ENGINES) rows[name] = await isolate(import.meta.url, shares, bench, name)
  const parts = WINDOWS.flatMap((window) => [
    { label: `Newest version, ${window / 1000}k`, target: TARGETS.works },
    { label: `Correction, ${window / 1000}k`, target: TARGETS.corrections },
  ])
  return {
    tables: [{ columns: ['In the request, %', ...parts.map(({ label }) => label)], rows }],
    verdicts: parts.map(({ label, target }, at) => ({
      target: `${label}: ${target}%`,
      measured: `${figure(rows.Pleat![at]!)}%`,
      met: rows.Pleat![at]! >= target,
    })),
  }
}
