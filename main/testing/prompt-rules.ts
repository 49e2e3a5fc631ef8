/** As much of an AI SDK prompt's message as the rules look at. */
export interface PromptMessage {
  role: string
  content: string | { type: string; text?: string; toolCallId?: string }[]
}

/** The first rule of the strictest chat templates that a prompt breaks, if any (R2). It may end on any role. */
export function brokenRule(prompt: readonly PromptMessage[]): string | undefined {
  const messages = prompt[0]?.role === 'system' ? prompt.slice(1) : prompt
  const callIds = new Set<string | undefined>()
  const unanswered = new Set<string | undefined>()
  let previous: string | undefined
  for (const message of messages) {
    if (message.role === 'system' || typeof message.content === 'string')
      return 'a system message must come first'
    if (message.content.length === 0) return 'a message is empty'
    if (message.role !== 'tool' && unanswered.size > 0) return 'a tool call has no result'
    if (
      message.role === 'user' ? previous !== undefined && previous !== 'assistant' : previous === undefined
    ) {
      return 'roles must alternate, starting with the user'
    }
    if (message.role === 'assistant' && previous === 'assistant') return 'two assistant messages in a row'
    for (const part of message.content) {
      if (part.type === 'text' && !part.text?.trim()) return 'a text part is empty'
      if (part.type === 'tool-result' && !unanswered.delete(part.toolCallId))
        return 'a tool result has no call'
      if (part.type !== 'tool-call') continue
      if (callIds.has(part.toolCallId)) return 'a tool call id is used twice'
      callIds.add(part.toolCallId)
      unanswered.add(part.toolCallId)
    }
    previous = message.role
  }
  return unanswered.size > 0 ? 'a tool call has no result' : undefined
}
