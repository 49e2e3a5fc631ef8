import { loadTokenCounter } from '../../src/text/counter.ts'
import { type Bench, figure, median, type Result, type Verdict } from '../harness/measure.ts'
import { baselinesFor } from './baselines.ts'
import { type Annotated, answerable, type DataSets, isSetAside, turnsOf, withoutNames } from './data-set.ts'
import { afterCompaction, afterReplay, type Chat, inProject } from './pleat.ts'
import { WORKS } from './scenarios.ts'
import { recallTimes } from './speed.ts'

const TARGETS: Record<string, number> = { locomo: 85, beam: 55 }
const COMPACTED = 'Pleat, straight after a compaction'
const TOKENS = 'Its mean recall, tokens'
const IN_PROJECT = 'Pleat, a conversation a day in a project'
const SLOWEST_MS = 20

const mean = (values: readonly number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length

/** The share of questions whose evidence is all in a 4,000-token request, for each part of each data set. */
export async function measureEvidence(sets: DataSets, scratch: string): Promise<Result> {
  const columns = ['Evidence in the request, %']
  const rows: Record<string, number[]> = {}
  const verdicts: Verdict[] = []
  for (const [name, all] of sets) {
    for (const [part, conversations] of Map.groupBy(
      all.toSorted((a, b) => Number(isSetAside(b)) - Number(isSetAside(a))),
      isSetAside,
    )) {
      const outcomes = await outcomesOf(conversations, scratch)
      columns.push(`${name}, ${part ? 'set aside' : 'tuned on'} (${outcomes[COMPACTED]!.length})`)
      for (const [method, values] of Object.entries(outcomes)) (rows[method] ??= []).push(mean(values))
      const [target, reached, split] = [
        TARGETS[name],
        mean(outcomes[COMPACTED]!),
        mean(outcomes[IN_PROJECT]!),
      ]
      if (!part || !target) continue
      verdicts.push({
        target: `${target}% on ${name}`,
        measured: `${figure(reached)}%`,
        met: reached >= target,
      })
      const measured = `${figure(split)}%`
      verdicts.push({ target: `${name} in a project: within 3 points`, measured, met: split >= reached - 3 })
    }
  }
  return { tables: [{ columns, rows }], verdicts }
}

/** By method, a value for each question: 100 or 0, and for `TOKENS` the size of its recall. */
async function outcomesOf(
  conversations: readonly Annotated[],
  scratch: string,
): Promise<Record<string, number[]>> {
  const count = await loadTokenCounter()
  const outcomes: Record<string, number[]> = {}
  const note = (method: string, results: boolean[]): number =>
    (outcomes[method] ??= []).push(...results.map((isFound) => 100 * Number(isFound)))
  const askAll = (conversation: Annotated, chat: Chat, sizes: number[] = []): Promise<boolean[]> =>
    answerable(conversation, async (question) => {
      const { text, recallTokens } = await chat.ask(question)
      sizes.push(recallTokens)
      return text
    })
  for (const conversation of conversations) {
    for (const [method, ask] of Object.entries(baselinesFor(conversation, count))) {
      note(method, await answerable(conversation, ask))
    }
    const sizes: number[] = []
    const chats = [
      await afterCompaction(conversation),
      await afterReplay(conversation, count),
      await inProject(conversation, scratch),
    ] as const
    note(COMPACTED, await askAll(conversation, chats[0], sizes))
    ;(outcomes[TOKENS] ??= []).push(...sizes)
    note('Pleat, asked with "I" and "you" for names', await askAll(withoutNames(conversation), chats[0]))
    note('Pleat, after a replay turn by turn', await askAll(conversation, chats[1]))
    note(IN_PROJECT, await askAll(conversation, chats[2]))
    for (const chat of chats) await chat.close()
  }
  return outcomes
}

export async function measureSpeed(
  sets: DataSets,
  folders: Pick<Bench, 'data' | 'scratch'>,
): Promise<Result> {
  const conversations = [...sets.values()].flat().filter(isSetAside)
  const messages = {
    'Question about the past': conversations.flatMap((one) => one.questions.map(({ question }) => question)),
    'Ordinary turn': conversations.flatMap((one) =>
      turnsOf(one.messages)
        .map(({ text }) => text)
        .slice(0, 40),
    ),
    'Message about a work': WORKS.flatMap(({ asks }) => asks),
  }
  const sizes = [1000, 100_000]
  const rows: Record<string, number[]> = {}
  for (const items of sizes) {
    for (const [kind, times] of Object.entries(await recallTimes(folders, items, messages))) {
      const slow = times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.95)]!
      ;(rows[kind] ??= []).push(median(times), slow)
    }
  }
  const columns = [
    'Request with recall, CPU ms',
    ...sizes.flatMap((items) => [`${figure(items)} items, median`, '95th percentile']),
  ]
  const slowest = Math.max(...Object.values(rows).map((row) => row.at(-1)!))
  const target = `Under ${SLOWEST_MS} ms at the 95th percentile with ${figure(sizes.at(-1)!)} items`
  return {
    tables: [{ columns, rows }],
    verdicts: [{ target, measured: `${figure(slowest)} ms`, met: slowest < SLOWEST_MS }],
  }
}
