import {
  createSummaryMessage,
  extractSummary,
  mapToolResults,
  type ModelMessage,
  splitMessages,
  validateModelMessages,
} from 'ai'
import { type Engine, SYSTEM_PROMPT } from '../engines/engine.ts'
import { withCalls } from '../engines/fake-model.ts'

// The settings of the SDK's compaction guide. Its threshold of 100,000 tokens is taken to be of a 128,000 window.
const THRESHOLD = 100 / 128
const RECENT_EXCHANGES = 4
const WHOLE_RESULTS = 3
const TRIMMED_LENGTH = 2000

function textOf({ content }: ModelMessage): string {
  if (typeof content === 'string') return content
  const parts = [...content]
  const texts = parts.map((part) => {
    if (part.type === 'tool-result') return part.output.type === 'text' ? part.output.value : ''
    return part.type === 'text' ? part.text : ''
  })
  const calls = parts.flatMap((part) =>
    part.type === 'tool-call' ? { name: part.toolName, input: part.input } : [],
  )
  return withCalls(texts.join(''), calls)
}

function trimOldResults(messages: ModelMessage[]): ModelMessage[] {
  return mapToolResults(messages, ({ output, exchangesFromEnd }) =>
    exchangesFromEnd >= WHOLE_RESULTS && output.type === 'text' && output.value.length > TRIMMED_LENGTH
      ? { type: 'text', value: `${output.value.slice(0, TRIMMED_LENGTH)}\n(cut)` }
      : undefined,
  )
}

/** The SDK's helpers, put together as its guide does, in a host that keeps only the compacted messages. */
export const recipe: Engine = {
  async start({ model, history = [], tools }) {
    let messages: ModelMessage[] = [...history]
    let lastInput = 0

    async function compact(): Promise<void> {
      const { older, recent } = splitMessages({ messages, keepRecentExchanges: RECENT_EXCHANGES })
      if (older.length === 0) return
      const { summary, messages: unsummarized } = extractSummary(older)
      const sources = [...(summary ? [summary] : []), ...unsummarized].map(textOf)
      const { text } = await model.answer('summary', [
        'Summarize this chat.',
        ...sources,
        'Write the new summary.',
      ])
      const compacted = [createSummaryMessage(text), ...recent]
      if (!validateModelMessages({ messages: compacted, previousMessages: messages }).valid)
        throw new Error('The compacted messages are not valid.')
      messages = compacted
    }

    return {
      async turn(content) {
        messages.push({ role: 'user', content })
        for (let isLast = false; !isLast;) {
          messages = trimOldResults(messages)
          if (lastInput >= THRESHOLD * model.window) await compact()
          const { text, calls, input } = await model.answer('chat', [SYSTEM_PROMPT, ...messages.map(textOf)])
          lastInput = input
          isLast = calls.length === 0
          const named = calls.map(({ id, name, input: given }) => ({
            toolCallId: id,
            toolName: name,
            input: given,
          }))
          const callParts = named.map((call) => ({ type: 'tool-call' as const, ...call }))
          messages.push({
            role: 'assistant',
            content: isLast ? text : [{ type: 'text', text }, ...callParts],
          })
          for (const { toolCallId, toolName } of named) {
            const output = { type: 'text' as const, value: tools!.result(toolCallId) }
            messages.push({ role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] })
          }
        }
      },
      close: async () => {},
    }
  },
}
