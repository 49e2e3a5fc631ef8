import { randomUUID } from 'node:crypto'
import { PleatError } from '../../src/failures/failure.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { Attachment } from '../../src/history/item.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { QueuedItem } from '../storage/outbox.ts'

/** A user message, counted and dated, that has no position yet. */
export function composeMessage(text: string, attachments: Attachment[], count: TokenCounter): QueuedItem {
  if (!text.trim() && attachments.length === 0) throw new PleatError('invalid-input', 'The message is empty.')
  const draft = { role: 'user' as const, text, ...(attachments.length > 0 && { attachments }), ...datesNow() }
  return { ...draft, id: randomUUID(), tokens: countMessage(draft, count) }
}

export function datesNow(): Pick<QueuedItem, 'createdAt' | 'today'> {
  const now = new Date()
  const today = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10)
  return { createdAt: now.toISOString(), today }
}
