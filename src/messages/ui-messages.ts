import { type Fields, fieldsOf, textOf } from './fields.ts'
import type { MessageFormat, ReadItem } from './format.ts'
import { hostFile } from './host-file.ts'
import { Malformed, quoted } from './malformed.ts'
import { DENIED, readSharedPart } from './model-messages.ts'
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

/** Parts for the page alone: the SDK sends none of them to a model. */
const FOR_DISPLAY = /^(?:data-|source-|step-start$|steering-message$)/

/** The AI SDK's `UIMessage`, as `useChat` keeps it. One reply holds all its rounds. */
export const uiMessages: MessageFormat = {
  partsKey: 'parts',

  read(given) {
    const message = messageFields(given)
    const role = roleOf(message, ['system', 'user', 'assistant'])
    if (!Array.isArray(message.parts))
      throw new Malformed(`its parts must be a list, but is ${quoted(message.parts)}.`)
    const meanings = readParts(message, 'parts', readPart)
    if (role !== 'assistant') return itemsOf(message, role, meanings)

    const parts = partsOf(message, 'parts')
    const starts = [...parts.keys()].filter(
      (at) =>
        at === 0 || parts[at]!.type === 'step-start' || isSteering(parts[at]) || isSteering(parts[at - 1]),
    )
    return starts.flatMap((from, index) => {
      const to = starts[index + 1]
      if (isSteering(parts[from])) return readSteering(parts[from]!)
      const step = meanings.slice(from, to)
      return step.flat().length > 0 ? itemsOf({ ...message, parts: parts.slice(from, to) }, role, step) : []
    })
  },

  withResult(piece, at, text) {
    const failed = partsOf(piece, 'parts')[at]?.state === 'output-error'
    return withPart(piece, 'parts', at, failed ? { errorText: text } : { output: text })
  },
}

function isSteering(part: Fields | undefined): boolean {
  return part?.type === 'steering-message'
}

/** What the user added while the reply ran. */
function readSteering({ id, parts }: Fields): ReadItem[] {
  return uiMessages.read({ id, role: 'user', parts })
}

function readPart(part: Fields): Meaning[] {
  const type = textField(part, 'type')
  if (FOR_DISPLAY.test(type)) return []
  if (type === 'file') return [{ kind: 'file', file: hostFile(part.filename, part.mediaType, part.url) }]
  const isTool = type === 'dynamic-tool' || type.startsWith('tool-')
  if (!isTool || part.providerExecuted) return readSharedPart(part, part.providerMetadata)
  if (part.state === 'input-streaming') return []

  const callId = textField(part, 'toolCallId')
  const toolName = type === 'dynamic-tool' ? textField(part, 'toolName') : type.slice('tool-'.length)
  const call = { id: callId, name: toolName, arguments: JSON.stringify(part.input ?? part.rawInput ?? {}) }
  const text = resultText(part)
  if (text === undefined) return [{ kind: 'call', call }]
  const isError = part.state !== 'output-available'
  return [
    { kind: 'call', call },
    { kind: 'result', callId, toolName, isError, output: [{ kind: 'text', text }] },
  ]
}

function resultText(part: Fields): string | undefined {
  if (part.state === 'output-available') return jsonText(part.output)
  if (part.state === 'output-error') return textOf(part.errorText)
  if (part.state === 'output-denied') return textOf(fieldsOf(part.approval).reason) || DENIED
  return undefined
}
