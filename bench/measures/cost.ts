import { hash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { type EngineName, loadEngine } from '../engines/engine.ts'
import { asSummary, type Call, exactTokens, FakeModel, type Reply } from '../engines/fake-model.ts'
import { Corpus } from '../harness/corpus.ts'
import { isolate } from '../harness/isolate.ts'
import { atMost, type Bench, type Measure, type Table, type Verdict } from '../harness/measure.ts'
import { newFolder, SUMMARY_LENGTH } from '../harness/stored.ts'
import { chatScripts, codingScript, type Script } from '../recall/scripts.ts'

/** The peers whose summaries are written from every message. LangChain's default summarizes only the last 4,000 tokens. */
const COVERING = ['pi', 'AI SDK recipe', 'LangChain, untrimmed', 'context-chef'] as const
const ENGINES = ['Pleat', 'Pleat, recall off', ...COVERING, 'LangChain'] as const
const WORKLOADS = [
  ['coding', 8],
  ['coding', 32],
  ['coding', 128],
  ['locomo', 8],
  ['beam', 8],
  ['beam', 32],
  ['beam', 128],
] as const
const PRICES = { cacheRead: 0.1, cacheWrite: 1.25, uncached: 1 }
/** With the expiring cache, every sixth message comes after a pause of over five minutes. */
const TURNS_PER_SITTING = 6

/** Means per turn. Costs are in uncached tokens. */
interface Bill {
  cost: number
  costWithExpiry: number
  uncached: number
  /** The mean over the turns from the first summary on. */
  costOnceFolded: number
  /** The mean size of the first request after a fold, which has to be cached again. */
  afterFold: number
}

/** A prompt cache that hits on any run of first messages that it has seen. */
class PromptCache {
  readonly #prefixes = new Set<string>()

  charge({ kind, messages }: Call): { cost: number; uncached: number } {
    const bill = { cost: 0, uncached: 0 }
    let prefix = ''
    for (const message of messages) {
      prefix = hash('sha1', prefix + message)
      const tokens = exactTokens(message) + 4
      const isCached = this.#prefixes.has(prefix)
      bill.cost +=
        tokens * (isCached ? PRICES.cacheRead : kind === 'chat' ? PRICES.cacheWrite : PRICES.uncached)
      if (!isCached) bill.uncached += tokens
      if (kind === 'chat') this.#prefixes.add(prefix)
    }
    return bill
  }
}

function scriptsOf(data: string, set: string, thousands: number): Script[] {
  if (set === 'coding') return [codingScript(data)]
  const chats = chatScripts(data, set)
  // One chat does not fill the largest window, so they are played as one.
  return thousands < 128 ? chats : [{ ...chats[0]!, turns: chats.flatMap(({ turns }) => turns) }]
}

/** Nothing if the engine fails a turn. */
async function play(bench: Bench, name: EngineName, scripts: Script[], window: number): Promise<Bill | null> {
  const corpus = new Corpus(bench.data)
  const sums: Bill = { cost: 0, costWithExpiry: 0, uncached: 0, costOnceFolded: 0, afterFold: 0 }
  const counts = { turns: 0, onceFolded: 0, folds: 0 }
  for (const { turns, results } of scripts) {
    const lasting = new PromptCache()
    let expiring = new PromptCache()
    let isFolded = false
    let steps: Reply[] = []
    let lastLength = 0
    const billed = <Answer>(call: Call, answer: Answer): Answer => {
      const { cost, uncached } = lasting.charge(call)
      isFolded ||= call.kind === 'summary'
      sums.cost += cost
      sums.uncached += uncached
      sums.costWithExpiry += expiring.charge(call).cost
      if (isFolded) sums.costOnceFolded += cost
      if (call.kind === 'summary') return answer
      if (isFolded && call.messages.length <= lastLength) {
        counts.folds++
        sums.afterFold += call.inputTokens
      }
      lastLength = call.messages.length
      return answer
    }
    const model = new FakeModel({
      window,
      chat: (call) => billed(call, steps.shift()!),
      summary: (call) => billed(call, asSummary(corpus.take(Math.min(SUMMARY_LENGTH * 2, window / 4)))),
    })
    const names = new Set(
      turns.flatMap((turn) => turn.steps.flatMap((step) => step.calls?.map((call) => call.name) ?? [])),
    )
    const tools =
      names.size > 0 ? { names: [...names], result: (callId: string) => results.get(callId)! } : undefined
    const session = await (
      await loadEngine(name)
    ).start({ folder: newFolder(bench), model, history: [], tools })
    for (const turn of turns) {
      if (++counts.turns % TURNS_PER_SITTING === 0) expiring = new PromptCache()
      steps = [...turn.steps]
      await session.turn(turn.text).catch(() => {})
      if (steps.length > 0) break
      if (isFolded) counts.onceFolded++
      await sleep(5)
    }
    await session.close()
    if (steps.length > 0) return null
  }
  const { cost, costWithExpiry, uncached, costOnceFolded, afterFold } = sums
  return {
    cost: cost / counts.turns,
    costWithExpiry: costWithExpiry / counts.turns,
    uncached: uncached / counts.turns,
    costOnceFolded: costOnceFolded / counts.onceFolded,
    afterFold: afterFold / counts.folds,
  }
}

export async function bills(bench: Bench, name: EngineName): Promise<(Bill | null)[]> {
  const all: (Bill | null)[] = []
  for (const [set, thousands] of WORKLOADS) {
    all.push(await play(bench, name, scriptsOf(bench.data, set, thousands), thousands * 1000))
  }
  return all
}

export const measure: Measure = async (bench) => {
  const measured = new Map<EngineName, (Bill | null)[]>()
  for (const name of ENGINES) measured.set(name, await isolate(import.meta.url, bills, bench, name))
  const labels = WORKLOADS.map(
    ([set, thousands]) => `${{ coding: 'Coding', locomo: 'LoCoMo', beam: 'BEAM' }[set]} ${thousands}k`,
  )
  const table = (heading: string, figure: keyof Bill): Table => ({
    columns: [heading, ...labels],
    rows: Object.fromEntries(
      ENGINES.map((name) => [
        name,
        measured.get(name)!.map((bill) => (bill ? bill[figure] || 'no fold' : 'fails')),
      ]),
    ),
  })
  const billOf = (name: EngineName, at: number): Bill | null => measured.get(name)![at] ?? null

  const verdicts = WORKLOADS.flatMap(([set], at): Verdict[] => {
    const [own, withoutRecall] = [billOf('Pleat', at), billOf('Pleat, recall off', at)]
    if (!own || !withoutRecall)
      return [{ target: `${labels[at]}: every turn is answered`, measured: 'fails', met: false }]
    const cheapest = Math.min(...COVERING.map((name) => billOf(name, at)?.cost ?? Infinity))
    const limit = set === 'coding' ? 0.75 : 1
    const againstPeer = atMost(
      `${labels[at]}: at most ${limit}x the cheapest covering peer`,
      own.cost / cheapest,
      limit,
    )
    const ofRecall = own.costOnceFolded / withoutRecall.costOnceFolded
    return [
      ...(cheapest < Infinity ? [againstPeer] : []),
      ...(set === 'coding'
        ? []
        : [atMost(`${labels[at]}: at most 1.2x recall off, once folded`, ofRecall, 1.2)]),
    ]
  })
  return {
    tables: [
      table('Cost per turn', 'cost'),
      table('Cost per turn, cache expires', 'costWithExpiry'),
      table('Uncached tokens per turn', 'uncached'),
      table('Tokens sent just after a fold', 'afterFold'),
    ],
    verdicts,
  }
}
