// A turn that failed or was stopped leaves gaps in a host's messages. These fill them (R2).
import type { ModelMessage, ToolCallPart } from 'ai'
import { NO_REPLY, NO_RESULT } from '../request/message-list.ts'

/** Gives a result to each call that the conversation went on without. The SDK refuses to send one that has none. */
export function answerOpenCalls(messages: readonly ModelMessage[]): ModelMessage[] {
  const open = new Map<string, ToolCallPart>()
  const output = { type: 'error-text', value: NO_RESULT } as const
  return messages.flatMap((message): ModelMessage[] => {
    const unanswered = message.role === 'tool' ? [] : [...open.values()]
    if (unanswered.length > 0) open.clear()
    for (const part of typeof message.content === 'string' ? [] : message.content) {
      if (part.type === 'tool-call' && !part.providerExecuted) open.set(part.toolCallId, part)
      if (part.type === 'tool-result') open.delete(part.toolCallId)
    }
    const content = unanswered.map(({ toolCallId, toolName }) => ({
      type: 'tool-result' as const,
      toolCallId,
      toolName,
      output,
    }))
    return content.length > 0 ? [{ role: 'tool', content }, message] : [message]
  })
}

/** For a server that has refused the request. A message that needs no mending stays the same object. */
export function mendForStrictServer(messages: readonly ModelMessage[]): ModelMessage[] {
  return alternate(withDistinctCallIds(messages))
}

function withDistinctCallIds(messages: readonly ModelMessage[]): ModelMessage[] {
  const uses = new Map<string, number>()
  return messages.map((message) => {
    if (typeof message.content === 'string') return message
    let isChanged = false
    const content = message.content.map((part) => {
      if (!('toolCallId' in part)) return part
      const use = (uses.get(part.toolCallId) ?? 0) + (part.type === 'tool-call' ? 1 : 0)
      uses.set(part.toolCallId, use)
      isChanged ||= use > 1
      return use > 1 ? { ...part, toolCallId: `${part.toolCallId}_${use}` } : part
    })
    return isChanged ? ({ ...message, content } as ModelMessage) : message
  })
}

/** Leaves out empty messages, and puts a word between two of one side. */
function alternate(messages: readonly ModelMessage[]): ModelMessage[] {
  let previous: ModelMessage['role'] | undefined
  return messages.flatMap((message): ModelMessage[] => {
    const { role, content } = message
    if (role === 'system') return [message]
    const parts = typeof content === 'string' ? [{ type: 'text', text: content } as const] : [...content]
    if (parts.every((part) => part.type === 'text' && !part.text.trim())) return []
    const follows = previous
    previous = role
    if (role === 'user' && follows && follows !== 'assistant')
      return [{ role: 'assistant', content: NO_REPLY }, message]
    if (role === 'assistant' && (!follows || follows === 'assistant'))
      return [{ role: 'user', content: '(Go on.)' }, message]
    return [message]
  })
}
