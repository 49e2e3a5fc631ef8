import { imagesFit, scaled } from '../../context/budget.ts'
import type { RequestContext } from '../../context/request-context.ts'
import { PleatError } from '../../failures/failure.ts'
import type { UserItem } from '../../history/item.ts'
import { newestUserItem } from '../../history/turns.ts'
import { cardFor } from '../../memory/cards/card.ts'
import { SIDE_NOTE } from '../../memory/record-text.ts'
import { dateNote } from '../../request/layout.ts'
import { current } from './candidate.ts'
import { roomForTail } from './tail.ts'

/** With less than this for the conversation itself, no compaction could help. */
const LEAST_USABLE = 128

/** Refuses, before any paid call, a system prompt that leaves no room. */
export function checkFixedParts({ budget }: RequestContext): void {
  if (budget.usable >= LEAST_USABLE) return
  const { window, reserve } = budget.limits
  const sizes = `They take ${scaled(budget, budget.fixed)} of its ${window} tokens, and ${reserve} are kept for the reply.`
  throw new PleatError('system-too-large', sizes)
}

/** Refuses a message that could not be sent even with everything else folded and its files set aside. */
export function checkMessageFits(
  context: RequestContext,
  message: Omit<UserItem, 'seq'> & { seq?: number },
): void {
  checkFixedParts(context)
  const { budget, history, count } = context
  const files = message.attachments ?? []
  if (!imagesFit(files.filter((file) => file.kind === 'image'))) throw new PleatError('too-many-bytes')
  if (message.tokens < budget.usable / 2) return

  const tokens =
    (files.length > 0 && cardFor(context, { seq: history.length, ...message })?.tokens) || message.tokens
  // A message with a position is in the count already.
  const free = budget.usable - current(context).size.used + (message.seq === undefined ? 0 : message.tokens)
  const room =
    Math.max(free, roomForTail(context, undefined)) - (context.inherited === undefined ? 0 : count(SIDE_NOTE))
  const date = message.today ? count(`${dateNote(message.today)}\n\n`) : 0
  if (tokens + date <= room) return
  const sizes = `It is ${scaled(budget, tokens)} tokens, and there is room for ${scaled(budget, room)}.`
  throw new PleatError('message-too-large', sizes)
}

/** Says what is too large, once nothing more can fold. */
export function noRoom({ history, budget }: RequestContext): PleatError {
  const message = newestUserItem(history, history.length)
  if (!message || message.tokens < budget.usable / 2) return new PleatError('no-room')
  const size = `It is ${scaled(budget, message.tokens)} tokens, and the window is ${budget.limits.window}.`
  return new PleatError('message-too-large', size)
}
