import type { Json } from '../history/item.ts'
import { type Fields, fieldsOf, textOf } from './fields.ts'
import type { MessageFormat } from './format.ts'
import { hostFile } from './host-file.ts'
import {
  itemsOf,
  jsonText,
  type Meaning,
  messageFields,
  partsOf,
  readParts,
  roleOf,
  textField,
  withPart,
} from './parts.ts'

export const DENIED = 'The user denied this call.'

/** The AI SDK's `ModelMessage`. */
export const modelMessages: MessageFormat = {
  partsKey: 'content',

  read(given) {
    const message = messageFields(given)
    const role = roleOf(message, ['system', 'user', 'assistant', 'tool'])
    return itemsOf(message, role, readParts(message, 'content', role === 'tool' ? readToolPart : readPart))
  },

  withResult(piece, at, text) {
    const { type, providerOptions } = fieldsOf(partsOf(piece, 'content')[at]?.output)
    const output = { type: isErrorOutput(type) ? 'error-text' : 'text', value: text }
    return withPart(piece, 'content', at, {
      output: { ...output, ...(providerOptions && { providerOptions }) },
    })
  },
}

/** The parts that model and UI messages spell alike, but for the name of their provider data. */
export function readSharedPart(part: Fields, providerData: Json | undefined): Meaning[] {
  const claude = fieldsOf(fieldsOf(providerData).anthropic)
  if (part.kind === 'openai.compaction' || claude.type === 'compaction') return [{ kind: 'provider-summary' }]
  if (part.type === 'text') return [{ kind: 'text', text: textField(part, 'text') }]
  if (part.type !== 'reasoning') return [{ kind: 'unknown', part }]
  const bound = Boolean(claude.signature ?? claude.redactedData)
  return [{ kind: 'reasoning', text: textField(part, 'text'), bound }]
}

function readPart(part: Fields): Meaning[] {
  // The SDK answers these itself, and sends nothing of them.
  if (part.type === 'tool-approval-request') return []
  // A tool's output has more kinds, such as `file-data` and `image-url`.
  const fileKind = /^(?:file|image)\b/.exec(textOf(part.type))?.[0]
  if (fileKind) {
    const data = part.data ?? part.image ?? part.url
    const mediaType = part.mediaType ?? (fileKind === 'image' ? 'image' : undefined)
    return [{ kind: 'file', file: hostFile(part.filename, mediaType, data) }]
  }
  if (part.type !== 'tool-call' || part.providerExecuted) return readSharedPart(part, part.providerOptions)
  const names = { id: textField(part, 'toolCallId'), name: textField(part, 'toolName') }
  return [{ kind: 'call', call: { ...names, arguments: JSON.stringify(part.input ?? {}) } }]
}

function readToolPart(part: Fields): Meaning[] {
  if (part.type !== 'tool-result') return [{ kind: 'unknown', part }]
  const names = { callId: textField(part, 'toolCallId'), toolName: textField(part, 'toolName') }
  const output = fieldsOf(part.output)
  const type = textField({ 'output.type': output.type }, 'output.type')
  const text = type === 'execution-denied' ? textOf(output.reason) || DENIED : undefined
  const meanings: Meaning[] =
    type === 'content'
      ? readParts(output, 'value', readPart).flat()
      : [{ kind: 'text', text: text ?? jsonText(output.value) }]
  return [{ kind: 'result', ...names, isError: isErrorOutput(type), output: meanings }]
}

function isErrorOutput(type: Json | undefined): boolean {
  return textOf(type).startsWith('error')
}
