import { cardsById, type CutState, type RequestContext, unfolded } from '../context/request-context.ts'
import type { AssistantItem, Item, UserItem } from '../history/item.ts'
import { endOf } from '../history/ranges.ts'
import type { Card } from '../history/records.ts'
import { recordTexts, SIDE_NOTE } from '../memory/record-text.ts'
import { MessageList } from './message-list.ts'

export function readTail(context: RequestContext, state: CutState): Item[] {
  return unfolded(context, state.head).flatMap(({ from, to }) => context.history.read(from, to))
}

/** One part of a request: text that Pleat adds on the user's side, or an item of the tail. */
export type LayoutPart =
  | { kind: 'carried' | 'pins' | 'summary' | 'side-note' | 'recall' | 'date'; text: string }
  | { kind: 'item'; item: Item; card?: Card }

/**
 * Puts the parts in order: what is carried over, pins, summary, tail, and recall just before the newest user message. With `after`, the
 * items go on from that user message, which is laid out already.
 */
export function layOut(
  context: RequestContext,
  state: CutState,
  tail: readonly Item[],
  { recall = '', after }: { recall?: string; after?: UserItem },
): LayoutPart[] {
  const cards = cardsById(state.cards)
  const newestUser = tail.findLast((item) => item.role === 'user')
  const foldedEnd = endOf(state.head?.folded ?? [])
  // Going on from a user message needs one that is open, so a placeholder stands in for it.
  const records = after === undefined ? recordTexts(context, state) : { pins: '…', summary: '' }
  let { summary } = records
  let day = after?.today
  let sideFrom =
    context.inherited !== undefined && (after?.seq ?? -1) < context.inherited ? context.inherited : Infinity

  const parts: LayoutPart[] = [
    { kind: 'carried', text: context.carried ?? '' },
    { kind: 'pins', text: records.pins },
  ]
  for (const item of tail) {
    // The record follows all that it stands for, which inside one long turn includes rounds after its user message.
    if (summary && item.seq >= foldedEnd) {
      parts.push({ kind: 'summary', text: summary })
      summary = ''
    }
    if (item.role === 'user' && item.seq >= sideFrom) {
      parts.push({ kind: 'side-note', text: SIDE_NOTE })
      sideFrom = Infinity
    }
    if (item === newestUser) parts.push({ kind: 'recall', text: recall })
    if (item.role === 'user') {
      if (item.today && item.today !== day) parts.push({ kind: 'date', text: dateNote(item.today) })
      day = item.today
    }
    parts.push({ kind: 'item', item, card: cards.get(item.id) })
  }
  parts.push({ kind: 'summary', text: summary })
  return parts.filter((part) => part.kind === 'item' || part.text)
}

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday']

/** It stands before the first message of each day, so a new day changes nothing that is cached (R3). */
export function dateNote(today: string): string {
  return `[Today is ${WEEKDAYS[new Date(today).getUTCDay()]}, ${today}.]`
}

/** The list counts the tail only. Without `prefix`, all reasoning that might be replayed is counted. */
export function toMessageList(
  context: RequestContext,
  parts: readonly LayoutPart[],
  prefix?: string,
): MessageList {
  const list = new MessageList(context.count, context.modelLimits.profile.key)
  const newestUser = parts.findLastIndex((part) => part.kind === 'item' && part.item.role === 'user')
  for (const [index, part] of parts.entries()) {
    if (part.kind === 'item') {
      const { item, card } = part
      list.add(
        item,
        card,
        item.role === 'assistant' && replaysReasoning(context, item, index > newestUser, prefix),
      )
    } else list.addUserText(part.text)
    if (part.kind === 'side-note' || part.kind === 'date') list.tokens += context.count(`${part.text}\n\n`)
  }
  list.closeRound()
  return list
}

/** Reasoning goes back only to the model that wrote it, and only where that model needs it (R2). */
export function replaysReasoning(
  context: RequestContext,
  item: AssistantItem,
  inNewestTurn: boolean,
  prefix?: string,
): boolean {
  const { key, reasoningReplay } = context.modelLimits.profile
  if (item.origin?.modelKey !== key) return false
  if (reasoningReplay === 'all') return true
  if (!item.toolCalls?.length) return false
  const rebound = reasoningReplay === 'same-prefix' && prefix !== undefined && item.origin.prefix !== prefix
  return inNewestTurn && !rebound
}
