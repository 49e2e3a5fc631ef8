import { type CutState, type RequestContext, unfolded } from '../../context/request-context.ts'
import { bodyOf, isMessage, type QuotedItem, sliceOfBody } from '../../history/item.ts'
import type { Passage } from '../../history/passage.ts'
import { clipToTokens } from '../../text/counter.ts'
import { trackInstructions } from '../pins/instructions.ts'
import { searchRecall } from './choose-recall.ts'
import type { Reach } from './reach.ts'
import { recallSourcesOf } from './recall-input.ts'
import { renderRecall, sourceNote } from './render-recall.ts'
import { createWithdrawalFinder } from './withdrawals.ts'

const PAGE_TOKENS = { least: 100, most: 8000 }

/** The tools with which a model reaches what was folded or set aside. */
export const HISTORY_TOOLS: readonly {
  type: 'function'
  name: string
  description: string
  inputSchema: object
}[] = [
  {
    type: 'function',
    name: 'search_history',
    description:
      'Finds exact passages in what this request leaves out of the conversation, and in its project if it has one.',
    inputSchema: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
  },
  {
    type: 'function',
    name: 'read_original',
    description:
      'Reads a message, tool result or file of this conversation by its handle, a page at a time. Handles count up: item-8 follows item-7.',
    inputSchema: {
      type: 'object',
      properties: { handle: { type: 'string' }, offset: { type: 'integer' } },
      required: ['handle'],
    },
  },
]

/** In prose: a footer that looks like a call gets copied into replies as code (C3). */
export function historyToolsFooter(handle: string): string {
  return `The read_original tool has it as ${handle}.`
}

/** `sources` are the items that the text repeats: erasing one of them must erase the result too (H5). */
export function answerHistoryTool(
  context: RequestContext,
  state: CutState,
  used: number,
  name: string,
  input: Record<string, unknown>,
): { text: string; sources: QuotedItem[] } {
  const { usable, tail } = context.budget
  const room = Math.max(PAGE_TOKENS.least, Math.min(PAGE_TOKENS.most, tail, Math.floor((usable - used) / 2)))
  const sources = recallSourcesOf(context, state)
  const { history } = sources
  // A result stays after the tail and the pins have changed, so it brings the later words on a rule itself (P3).
  const inTail = unfolded(context, state.head).flatMap(({ from, to }) => context.history.read(from, to))
  const withdrawalsOf = createWithdrawalFinder(
    history,
    trackInstructions(state.head?.instructions ?? [], inTail),
  )
  // The turn's own message outlasts the result, and is sent once (F4).
  const askedId = inTail.findLast(({ role }) => role === 'user')?.id
  const laterWords = (passage: Passage): Passage[] =>
    withdrawalsOf(passage).filter(({ itemId }) => itemId !== askedId)
  if (name === 'search_history') {
    if (typeof input.query !== 'string') throw new Error('Give the words to look for as "query".')
    const passages = searchRecall({
      ...sources,
      laterWords,
      question: input.query,
      end: history.length,
      room,
    })
    const text = renderRecall(history, passages) || 'Nothing in the folded part of the conversation matches.'
    return { text, sources: quotedItems(history, passages) }
  }

  const seq = history.positionOfHandle(String(input.handle))
  const [item] = seq === undefined ? [] : history.read(seq, seq + 1)
  if (!item || !isMessage(item)) throw new Error('Nothing in this conversation has that handle.')
  const { length } = bodyOf(item)
  const offset = Math.max(0, Math.floor(Number(input.offset)) || 0)
  // No token is longer than 16 characters.
  const page = clipToTokens(sliceOfBody(item, offset, offset + 16 * room), room, context.count, 'start')
  const next = offset + page.length
  const rest = next < length ? `It goes on at offset ${next} of ${length}.` : 'This is the end.'
  const source = history.sourceOf(item.seq)
  const later = laterWords({ itemId: item.id, seq: item.seq, from: offset, to: next })
  return {
    text: `${source ? sourceNote(source) : ''}${page}\n[${rest}]\n${renderRecall(history, later)}`.trimEnd(),
    sources: quotedItems(history, [item, ...later]),
  }
}

/** A copy of a copy has the first one's sources too. */
function quotedItems(history: Reach, places: readonly { seq: number }[]): QuotedItem[] {
  const items = [...new Set(places.map(({ seq }) => seq))].flatMap((seq) => history.read(seq, seq + 1))
  return items.flatMap((item) => {
    const conversationId = history.sourceOf(item.seq)?.conversationId
    const copied = (item.role === 'tool' && item.sources) || []
    return [{ itemId: item.id }, ...copied].map((one) => (conversationId ? { conversationId, ...one } : one))
  })
}
