import assert from 'node:assert/strict'
import { hash } from 'node:crypto'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ChatCompletionsMessage } from '../../src/request/request.ts'
import { type EngineName, loadEngine } from '../engines/engine.ts'
import { asSummary, type Call, exactTokens, FakeModel, type Reply } from '../engines/fake-model.ts'
import { Corpus, messagesIn } from '../harness/corpus.ts'
import { isolate } from '../harness/isolate.ts'
import { atMost, type Bench, interleave, type Measure } from '../harness/measure.ts'
import { newFolder, SUMMARY_LENGTH } from '../harness/stored.ts'

const ENGINES = [
  'Pleat',
  'Pleat, recall off',
  'pi',
  'LangChain',
  'LangChain, untrimmed',
  'context-chef',
] as const
const PRICES = { cacheRead: 0.1, cacheWrite: 1.25, uncached: 1 }

/** The transcript as turns that any engine can play: each a message, its tool rounds and one last reply. */
function readScript(data: string): {
  turns: { text: string; steps: Reply[] }[]
  results: Map<string, string>
} {
  const messages = messagesIn<ChatCompletionsMessage & { content: string | null }>(
    join(data, 'agents/pi-coding-transcript.json'),
  )
  const results = new Map(
    messages.flatMap((message) =>
      message.tool_call_id ? [[message.tool_call_id, message.content ?? '']] : [],
    ),
  )
  const turns: { text: string; steps: Reply[] }[] = []
  for (const { role, content, tool_calls = [] } of messages) {
    const steps = turns.at(-1)?.steps ?? []
    // A leading slash would be a command to pi.
    if (role === 'user') turns.push({ text: content?.replace(/^\//, '') || 'Go on.', steps: [] })
    if (role !== 'assistant') continue
    const calls = tool_calls
      .filter(({ id }) => results.has(id))
      .map(({ id, function: call }) => ({
        id,
        name: call.name,
        input: JSON.parse(call.arguments) as Record<string, unknown>,
      }))
    const before = steps.at(-1)?.calls?.length === 0 ? steps.pop()!.text : ''
    if (before || content || calls.length > 0) steps.push({ text: before + (content ?? ''), calls })
  }
  for (const { steps } of turns) if (steps.at(-1)?.calls?.length !== 0) steps.push({ text: 'Stopped.' })
  return { turns, results }
}

/** A prompt cache that never expires, and hits on any run of first messages that it has seen. */
class PromptCache {
  readonly #prefixes = new Set<string>()

  price({ kind, messages }: Call): number {
    let prefix = ''
    let price = 0
    for (const message of messages) {
      prefix = hash('sha1', prefix + message)
      const missed = kind === 'chat' ? PRICES.cacheWrite : PRICES.uncached
      price += (exactTokens(message) + 4) * (this.#prefixes.has(prefix) ? PRICES.cacheRead : missed)
      if (kind === 'chat') this.#prefixes.add(prefix)
    }
    return price
  }
}

/** The price in all and of the summary calls, in thousands of uncached tokens; those calls; the mean request. */
export async function inputCost(bench: Bench, name: EngineName): Promise<number[]> {
  const { turns, results } = readScript(bench.data)
  const summary = asSummary(new Corpus(bench.data).take(SUMMARY_LENGTH * 2))
  const cache = new PromptCache()
  const total = { chat: { price: 0, calls: 0, tokens: 0 }, summary: { price: 0, calls: 0, tokens: 0 } }
  let steps: Reply[] = []
  const billed = <Answer>(call: Call, answer: Answer): Answer => {
    total[call.kind].price += cache.price(call) / 1000
    total[call.kind].tokens += call.inputTokens
    total[call.kind].calls++
    return answer
  }
  const model = new FakeModel({
    window: 128_000,
    chat: (call) => billed(call, steps.shift()!),
    summary: (call) => billed(call, summary),
  })
  const names = new Set(
    turns.flatMap((turn) => turn.steps.flatMap((step) => step.calls?.map((call) => call.name) ?? [])),
  )
  const tools = { names: [...names], result: (callId: string) => results.get(callId)! }
  const session = await (
    await loadEngine(name)
  ).start({ folder: newFolder(bench), model, history: [], tools })
  for (const turn of turns) {
    steps = [...turn.steps]
    await session.turn(turn.text)
    assert.deepEqual(steps, [])
    await sleep(5)
  }
  await session.close()
  return [
    total.chat.price + total.summary.price,
    total.summary.price,
    total.summary.calls,
    total.chat.tokens / total.chat.calls,
  ]
}

export const measure: Measure = async (bench) => {
  const rows = await interleave(1, ENGINES, (name) => isolate(import.meta.url, inputCost, bench, name))
  return {
    tables: [
      {
        columns: [
          'Thousands of uncached tokens',
          'Cost',
          'Of it, summaries',
          'Summary calls',
          'Mean request, tokens',
        ],
        rows,
      },
    ],
    verdicts: [atMost("At most 0.75 of pi's cost", rows.Pleat[0]! / rows.pi[0]!, 0.75)],
  }
}
