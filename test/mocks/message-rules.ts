export interface WireMessage {
  role: string
  content?: string | null | { type: string; text?: string; [key: string]: unknown }[]
  tool_calls?: { id: string; function: { name: string; arguments: string } }[]
  tool_call_id?: string
  reasoning_content?: string
  [key: string]: unknown
}

export function textOf({ content }: WireMessage): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '')
}

export function imagesIn({ content }: WireMessage): number {
  return Array.isArray(content) ? content.filter((part) => part.type === 'image_url').length : 0
}

function isJsonObject(text: string): boolean {
  try {
    return JSON.parse(text)?.constructor === Object
  } catch {
    return false
  }
}

const MAY_FOLLOW: Record<string, string[]> = {
  start: ['system', 'user'],
  system: ['user'],
  user: ['assistant'],
  assistant: ['user', 'tool'],
  tool: ['tool', 'assistant'],
}

/** The first rule of the strictest chat templates that `messages` breaks, if any. */
export function brokenRule(messages: WireMessage[]): string | undefined {
  const usedIds = new Set<string>()
  const unanswered = new Set<string>()
  let previous = 'start'
  for (const [index, message] of messages.entries()) {
    const at = `messages[${index}]`
    const calls = message.tool_calls ?? []
    if (!MAY_FOLLOW[previous]?.includes(message.role))
      return `${at}: ${message.role} cannot follow ${previous}`
    if (!textOf(message).trim() && calls.length + imagesIn(message) === 0) return `${at} is empty`
    if (message.role === 'tool') {
      if (!unanswered.delete(message.tool_call_id ?? '')) return `${at} answers no open tool call`
    } else if (unanswered.size > 0) return `${at} comes before every tool call is answered`
    for (const call of calls) {
      if (!call.id || usedIds.has(call.id)) return `${at} reuses the call id "${call.id}"`
      if (!isJsonObject(call.function.arguments)) return `${at} has arguments that are not a JSON object`
      usedIds.add(call.id)
      unanswered.add(call.id)
    }
    previous = message.role
  }
  if (unanswered.size > 0) return 'the last tool calls are not all answered'
  return previous === 'user' || previous === 'tool' ? undefined : `the request ends on ${previous}`
}
