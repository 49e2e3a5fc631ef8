import { anthropic } from './anthropic.ts'
import { chatCompletions } from './chat-completions.ts'
import { fieldsOf, listOf, textOf } from './fields.ts'
import { modelMessages } from './model-messages.ts'
import { uiMessages } from './ui-messages.ts'

/** One converter for each outside shape of message. */
export const FORMATS = {
  'chat-completions': chatCompletions,
  'ai-sdk': modelMessages,
  'ai-sdk-ui': uiMessages,
  anthropic,
}

/** The shape of a host's messages: chat completions, the AI SDK's model or UI messages, or Anthropic's. */
export type FormatName = keyof typeof FORMATS

/** Every shape spells these roles alike. */
export function isSystemMessage(message: unknown): boolean {
  const { role } = fieldsOf(message)
  return role === 'system' || role === 'developer'
}

/** How many system messages lead the list. */
export function countSystemMessages(messages: readonly unknown[]): number {
  const end = messages.findIndex((message) => !isSystemMessage(message))
  return end < 0 ? messages.length : end
}

/** The shape that a message gives away. Nothing, for a plain role and text, which all but UI messages spell alike. */
export function formatOf(given: unknown): FormatName | undefined {
  const message = fieldsOf(given)
  if (Array.isArray(message.parts)) return 'ai-sdk-ui'
  if (message.tool_calls || message.function_call || message.tool_call_id) return 'chat-completions'
  for (const part of listOf(message.content).map(fieldsOf)) {
    const type = textOf(part.type)
    if (part.source || /(?:tool_use|tool_result|thinking)$/.test(type)) return 'anthropic'
    if (part.image_url || part.input_audio || part.file) return 'chat-completions'
    if (/^(?:tool-|reasoning|image$|file$)/.test(type)) return 'ai-sdk'
  }
  return undefined
}
