import { bodyOf, isMessage, type Item } from '../../history/item.ts'
import type { RequestContext } from '../../context/request-context.ts'
import { clipToTokens } from '../../text/counter.ts'
import { seqOfHandle } from '../cards/card.ts'

const SMALLEST_PAGE = 100
const LARGEST_PAGE = 8000

/** How many tokens a tool's answer may take, given what the request holds already. */
export function pageRoom(context: RequestContext, used: number): number {
  const { usable, tail } = context.budget
  return Math.max(SMALLEST_PAGE, Math.min(LARGEST_PAGE, tail, Math.floor((usable - used) / 2)))
}

/** One page of the original behind a card (C1). `next` is the offset of the page after it. */
export function readOriginal(
  context: RequestContext,
  handle: string,
  offset: number,
  pageTokens: number,
): { item: Item; text: string; next?: number; length: number } | undefined {
  const seq = seqOfHandle(handle)
  const item = seq === undefined ? undefined : context.history.read(seq, seq + 1)[0]
  if (!item || !isMessage(item)) return undefined
  const body = bodyOf(item)
  const text = clipToTokens(body.slice(offset), pageTokens, context.count, 'start')
  const end = offset + text.length
  return { item, text, next: end < body.length ? end : undefined, length: body.length }
}
