import type { Json, ToolCall } from '../history/item.ts'
import { type Fields, fieldsOf, textOf } from './fields.ts'
import type { MessageFormat } from './format.ts'
import { hostFile } from './host-file.ts'
import { Malformed, quoted } from './malformed.ts'
import { itemsOf, type Meaning, messageFields, readParts, roleOf, textField } from './parts.ts'

const ROLES = ['system', 'developer', 'user', 'assistant', 'tool', 'function'] as const

/** OpenAI's chat completions, which most other servers also take. */
export const chatCompletions: MessageFormat = {
  partsKey: 'content',

  read(given) {
    const message = messageFields(given)
    const role = roleOf(message, ROLES)
    const isEmpty = message.content === null || (message.content === undefined && role === 'assistant')
    const parts = isEmpty ? [] : readParts(message, 'content', readPart)
    if (role === 'tool' || role === 'function') {
      const names = { callId: idOf(message.tool_call_id), toolName: textOf(message.name) }
      return itemsOf(message, 'tool', [[{ kind: 'result', ...names, isError: false, output: parts.flat() }]])
    }
    if (role === 'assistant') parts.push(replyFields(message))
    return itemsOf(message, role === 'developer' ? 'system' : role, parts)
  },

  withResult: (message, _at, text) => ({ ...message, content: text }),

  defineTool: ({ name, description, inputSchema }) => ({
    type: 'function',
    function: { name, description, parameters: inputSchema },
  }),
}

function readPart(part: Fields): Meaning[] {
  switch (part.type) {
    case 'text':
    case 'refusal':
      return [{ kind: 'text', text: textField(part, part.type) }]
    case 'image_url': {
      const url =
        typeof part.image_url === 'string' ? part.image_url : textField(fieldsOf(part.image_url), 'url')
      return [{ kind: 'file', file: hostFile('image', 'image', url) }]
    }
    case 'input_audio': {
      const { data, format } = fieldsOf(part.input_audio)
      return [{ kind: 'file', file: hostFile('audio', `audio/${textOf(format)}`, data) }]
    }
    case 'file': {
      const { filename, file_data: data } = fieldsOf(part.file)
      return [{ kind: 'file', file: hostFile(filename, undefined, data) }]
    }
    default:
      return [{ kind: 'unknown', part }]
  }
}

/** What this shape keeps beside a reply's content. */
function replyFields(message: Fields): Meaning[] {
  const calls = message.tool_calls ?? (message.function_call ? [{ function: message.function_call }] : [])
  if (!Array.isArray(calls)) throw new Malformed(`its tool_calls must be a list, but is ${quoted(calls)}.`)
  return [
    { kind: 'text', text: textOf(message.refusal) },
    { kind: 'reasoning', text: textOf(message.reasoning_content ?? message.reasoning) },
    ...calls.map((call) => ({ kind: 'call' as const, call: readCall(call) })),
  ]
}

function readCall(value: Json): ToolCall {
  const call = fieldsOf(value)
  const { name, arguments: given, input } = fieldsOf(call.function ?? call.custom)
  if (typeof name !== 'string') throw new Malformed(`the tool call ${quoted(value)} has no function name.`)
  const written = typeof given === 'string' ? given : JSON.stringify(given ?? { input })
  return { id: idOf(call.id), name, arguments: written }
}

function idOf(value: Json | undefined): string {
  return typeof value === 'number' ? String(value) : textOf(value)
}
