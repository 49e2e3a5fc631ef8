import { CALL_OVERHEAD, countBySample, MESSAGE_OVERHEAD, type TokenCounter } from '../text/counter.ts'
import type { Attachment, MessageDraft } from './item.ts'

/** Providers cut an image into patches of about 28 pixels and scale the largest ones down. */
export function imageTokens(width: number, height: number): number {
  return Math.min(4800, Math.max(85, Math.ceil(width / 28) * Math.ceil(height / 28)))
}

/** A longer file is estimated, so that a host's own counter does not hold up its message either. */
const LONGEST_COUNTED = 2 ** 21

function fileTokens(text: string, count: TokenCounter): number {
  return text.length > LONGEST_COUNTED ? countBySample(text, count) : count(text)
}

export function attachmentTokens(file: Attachment, count: TokenCounter): number {
  const content =
    file.tokens ??
    (file.kind === 'image' ? imageTokens(file.width, file.height) : fileTokens(file.text, count))
  return CALL_OVERHEAD + count(file.name) + content
}

/** The raw size of a message sent whole: what `Item.tokens` stores. */
export function countMessage(message: MessageDraft, count: TokenCounter): number {
  let tokens = MESSAGE_OVERHEAD + count(message.text)
  if (message.role === 'user') {
    for (const file of message.attachments ?? []) tokens += attachmentTokens(file, count)
  }
  if (message.role === 'assistant') {
    for (const call of message.toolCalls ?? []) tokens += CALL_OVERHEAD + count(call.name + call.arguments)
  }
  return tokens
}
