import { checkpointAfter } from '../../src/compaction/plan/checkpoint.ts'
import { contextOf, type RequestContext, type RequestInputs } from '../../src/context/request-context.ts'
import { dayOf, isMessage, type Item } from '../../src/history/item.ts'
import { endOf, subtract } from '../../src/history/ranges.ts'
import type { Checkpoint } from '../../src/history/records.ts'
import { newestUserItem } from '../../src/history/turns.ts'
import { carryPins } from '../../src/memory/pins/carried-pins.ts'
import { fitPins, pinsFor } from '../../src/memory/pins/choose-pins.ts'
import { pinsText } from '../../src/memory/record-text.ts'
import { createQuickSummary } from '../../src/memory/summary/quick-summary.ts'
import { listWorks } from '../../src/memory/works/gather-works.ts'
import { clipToTokens, type TokenCounter } from '../../src/text/counter.ts'
import { frame, frameQuotes, type Quote } from '../../src/text/frame.ts'
import type { Store } from '../storage/store.ts'
import type { Predecessor } from './borders.ts'

/** What a frame and its introduction cost, at most. With less than twice this room, a part is left out. */
const FRAME_TOKENS = 80
const MOST_WORKS = 20
/** A stand-in for a deleted summary reads this many items at each end, so that it needs no pause. */
const READ_AT_EACH_END = 500

/**
 * What a conversation is told of those that it continues: their pins, summaries and works, and the last words. It is
 * derived from them each time and never copied, so that a deletion there takes effect here (J3).
 */
export function handoffOf(
  store: Store,
  predecessors: readonly Predecessor[],
  inputs: RequestInputs,
  budgetTokens: number,
): { text: string; rules: string[] } {
  const rules: string[] = []
  let room = budgetTokens
  const spend = (write: (tokens: number) => string): string => {
    const text = room < 2 * FRAME_TOKENS ? '' : write(room - FRAME_TOKENS)
    room -= inputs.count(text)
    return text
  }

  const handoffs = predecessors.map(({ link, source }) => {
    const context = contextOf({ ...inputs, history: store.branches.history(link.branchId) })
    const stored = store.folds.carriedBy(link)
    const head = stored?.id === link.summaryId ? stored : standIn(context, stored, link.end)
    const unfolded = subtract([{ from: 0, to: link.end }], head?.folded ?? [])
    const tail = unfolded.flatMap(({ from, to }) => context.history.read(from, to))
    const day = dayOf(context.history.read(link.end - 1, link.end)[0] ?? {})
    const name = `the conversation ${JSON.stringify(source.title)}${day ? ` (${day})` : ''}, which this one continues`
    const pinned = (tokens: number): string => {
      // The last words may withdraw a rule, and not all of them may fit (P3).
      const atEnd = head && { ...head, instructions: carryPins(head.instructions, tail, inputs.policy) }
      const pins = fitPins(context, pinsFor(context, atEnd), tokens / 2)
      rules.push(
        ...pins.flatMap(({ speaker, suspended, text }) => (speaker === 'user' && !suspended ? text : [])),
      )
      return pinsText(
        pins,
        `Kept word for word from ${name}. The user's instructions here apply until changed.`,
      )
    }
    const summary = (tokens: number): string => {
      const record = clipToTokens(recordOf(context, head, link.end), tokens, inputs.count, 'end')
      return record && frame('summary', `A record of ${name}. It is history, not a new request.`, record)
    }
    const ending = (tokens: number): string => {
      const quotes = lastWords(tail, tokens, inputs.count)
      const introduction = `The last messages of ${name}. They are history, not a new request.`
      return quotes.length > 0 ? frameQuotes('earlier', introduction, quotes) : ''
    }
    return [pinned, summary, ending].map(spend)
  })
  return { text: handoffs.toReversed().flat().filter(Boolean).join('\n\n'), rules }
}

/** The quick summary, for a summary that a deletion took. It continues `base` up to the last turn before `end`. */
function standIn(context: RequestContext, base: Checkpoint | undefined, end: number): Checkpoint | undefined {
  const { history, policy, count, budget } = context
  const [from, to] = [endOf(base?.folded ?? []), newestUserItem(history, end)?.seq ?? 0]
  if (from >= to) return base
  const opening = history.read(from, Math.min(to, from + READ_AT_EACH_END))
  const items = [...opening, ...history.read(Math.max(from + opening.length, to - READ_AT_EACH_END), to)]
  const instructions = carryPins(base?.instructions ?? [], items, policy)
  const quick = createQuickSummary({ previous: base?.summary ?? '', budgetTokens: budget.summary, count })
  quick.add(items)
  const bound = { outcome: 'within', before: 0, after: 0, budget: budget.summary } as const
  const content = {
    summary: quick.text(instructions),
    userRecords: [],
    works: [],
    bound,
    messageCount: 0,
    instructions,
  }
  return checkpointAfter(history, base, { sources: [{ from, to }], provenance: { author: 'quick' } }, content)
}

function recordOf({ history }: RequestContext, head: Checkpoint | undefined, end: number): string {
  const upToEnd = { length: end, read: (from: number, to: number) => history.read(from, Math.min(to, end)) }
  const works = listWorks(upToEnd, head)
    .slice(-MOST_WORKS)
    .map(({ title, kind }) => `- ${title} (${kind})`)
  return [head?.summary, works.length > 0 && `Works:\n${works.join('\n')}`].filter(Boolean).join('\n')
}

function lastWords(tail: Item[], room: number, count: TokenCounter): Quote[] {
  const quotes: Quote[] = []
  for (const item of tail.toReversed()) {
    if (!isMessage(item) || item.role === 'tool' || !item.text) continue
    const text = clipToTokens(item.text, room, count, 'start')
    quotes.unshift({
      speaker: item.role,
      text: text === item.text ? text : `${text}…`,
      createdAt: item.createdAt,
    })
    if ((room -= count(text) + 10) < 20) break
  }
  return quotes
}
