import type { Item, QuotedItem } from '../../history/item.ts'
import { handleOf } from '../cards/card.ts'
import { pageRoom, readOriginal } from './read-original.ts'
import { renderRecall } from './render-recall.ts'
import type { CutState, RequestContext } from '../../context/request-context.ts'
import { findPassages } from './turn-recall.ts'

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
      'Finds exact passages in the earlier parts of this conversation that a summary has replaced.',
    inputSchema: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
  },
  {
    type: 'function',
    name: 'read_original',
    description: 'Reads a message, tool result or file of this conversation by its handle, a page at a time.',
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

export function runHistoryTool(...call: Parameters<typeof answerHistoryTool>): string {
  return answerHistoryTool(...call).text
}

/** `sources` are the items that the text repeats: erasing one of them must erase the result too (H5). */
export function answerHistoryTool(
  context: RequestContext,
  state: CutState,
  used: number,
  name: string,
  input: Record<string, unknown>,
): { text: string; sources: QuotedItem[] } {
  const room = pageRoom(context, used)
  if (name === 'search_history') {
    if (typeof input.query !== 'string') throw new Error('Give the words to look for as "query".')
    const budgetTokens = Math.min(room, context.budget.recall)
    const passages = findPassages(context, state, { question: input.query, previousTurn: [], budgetTokens })
    if (passages.length === 0)
      return { text: 'Nothing in the folded part of the conversation matches.', sources: [] }
    const handles = [...new Set(passages.map(({ seq }) => seq))].toSorted((a, b) => a - b).map(handleOf)
    return {
      text: `${renderRecall(context.history, passages)}\nTheir handles, in order: ${handles.join(', ')}`,
      sources: sourcesOf(passages.flatMap(({ seq }) => context.history.read(seq, seq + 1))),
    }
  }
  const offset = Math.max(0, Math.floor(Number(input.offset)) || 0)
  const page = readOriginal(context, String(input.handle), offset, room)
  if (!page) throw new Error('Nothing in this conversation has that handle.')
  const rest =
    page.next === undefined ? 'This is the end.' : `It goes on at offset ${page.next} of ${page.length}.`
  return { text: `${page.text}\n[${rest}]`, sources: sourcesOf([page.item]) }
}

/** A copy of a copy has the first one's sources too. */
function sourcesOf(items: readonly Item[]): QuotedItem[] {
  const all = items.flatMap((item) => [
    { itemId: item.id },
    ...((item.role === 'tool' && item.sources) || []),
  ])
  return [...new Map(all.map((source) => [source.itemId, source])).values()]
}
