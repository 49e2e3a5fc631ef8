import { callModel } from '../../src/ai-sdk/call-model.ts'
import { sliceOfBody } from '../../src/history/item.ts'
import { splitReasoning } from '../../src/memory/summary/reasoning.ts'
import { frame } from '../../src/text/frame.ts'
import type { BackgroundCalls } from '../compaction/background-calls.ts'
import type { ChatModel } from '../models/chat-model.ts'
import type { QueuedItem } from '../storage/outbox.ts'

const TITLE_LENGTH = 60
const OPENING_LENGTH = 600
/** Room for a model that thinks a little, whatever it is asked. */
const MOST_OUTPUT_TOKENS = 300
const SILENCE_MS = 60_000

/** The opening words, ending at a sentence or a word where one is near. */
export function openingWords({ text, attachments }: QueuedItem): string {
  const line = (text.trim() || attachments?.[0]?.name || '')
    .slice(0, 4 * TITLE_LENGTH)
    .replace(/^[#>*\s-]+/, '')
    .split('\n')[0]!
  const words = line.replace(/\s+/g, ' ').trim()
  if (words.length <= TITLE_LENGTH) return words
  const start = words.slice(0, TITLE_LENGTH)
  const sentence = /^.{20,}?(?:[.?!](?= )|[。？！])/.exec(start)?.[0]
  return sentence ?? `${start.replace(/(?<=.{30}) \S*$|[\uD800-\uDBFF]$/, '')}…`
}

/**
 * Has the model name a conversation, in one call that gives way to a turn. It reads this one message alone, so that
 * erasing the message can take the title with it (H5). Undefined if the call fails or its reply is no title.
 */
export async function writeTitle(
  message: QueuedItem,
  model: ChatModel,
  backgroundCalls: BackgroundCalls,
  signal: AbortSignal,
): Promise<string | undefined> {
  const yielding = new AbortController()
  const unregister = backgroundCalls.add({ model: () => model, giveWay: () => yielding.abort() })
  const opening = frame(
    'message',
    'A conversation starts with this message.',
    sliceOfBody(message, 0, OPENING_LENGTH).toWellFormed(),
  )
  const text = `${opening}\n\nDo not answer it. Reply with only a title for the conversation: at most six words, in the language of the message.`
  let reply = ''
  try {
    const { reason } = await callModel(
      model.languageModel,
      {
        prompt: [{ role: 'user', content: [{ type: 'text', text }] }],
        maxOutputTokens: Math.min(MOST_OUTPUT_TOKENS, model.maxOutput ?? Infinity),
        reasoning: 'none',
        abortSignal: AbortSignal.any([signal, yielding.signal]),
      },
      SILENCE_MS,
      (part) => {
        if (part.type === 'text-delta') reply += part.delta
      },
    )
    return reason === 'complete' ? asTitle(reply) : undefined
  } catch {
    // The opening words stay as the title.
    return undefined
  } finally {
    unregister()
  }
}

function asTitle(reply: string): string | undefined {
  const line = splitReasoning(reply).answer.trim()
  if (line.length > TITLE_LENGTH + 20 || line.includes('\n')) return undefined
  return line.replace(/^[#*\s]*(?:title:)?[*\s"“「]*|[*\s"”」.。]+$/gi, '') || undefined
}
