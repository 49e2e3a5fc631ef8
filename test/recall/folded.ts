import type { MessageDraft } from '../../src/history/item.ts'
import { smallTalk } from '../memory/items.ts'
import { type ChatOptions, startChat } from '../service/chat.ts'

export const otherTalk = smallTalk

/** Texts are the user's and the assistant's by turns. */
export function exchanges(messages: readonly (string | MessageDraft)[]): MessageDraft[] {
  return messages.map((text, at) =>
    typeof text === 'string' ? { role: at % 2 ? 'assistant' : 'user', text } : text,
  )
}

/** A conversation in which these messages and some other talk are folded, under a summary that keeps nothing. */
export async function folded(messages: readonly (string | MessageDraft)[], options: ChatOptions = {}) {
  const history = [...exchanges(messages), ...otherTalk(12)]
  const chat = await startChat({ ...options, history, model: { window: 16_000, ...options.model } })
  await chat.call('compact', { upToSeq: history.length - 3 })
  return chat
}

export const recallIn = (request: string) => /<recalled[^]*<\/recalled/.exec(request)?.[0] ?? ''
