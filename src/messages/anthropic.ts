import { type Fields, fieldsOf, paragraphs, textOf } from './fields.ts'
import type { MessageFormat } from './format.ts'
import { hostFile } from './host-file.ts'
import {
  itemsOf,
  type Meaning,
  messageFields,
  partsOf,
  readParts,
  roleOf,
  textField,
  withPart,
} from './parts.ts'

/** Anthropic's Messages API. */
export const anthropic: MessageFormat = {
  partsKey: 'content',

  read(given) {
    const message = messageFields(given)
    const role = roleOf(message, ['system', 'user', 'assistant'])
    const meanings = readParts(message, 'content', readBlock)
    const starts = pieceStarts(meanings)
    if (starts.length === 1) return itemsOf(message, role, meanings)
    const blocks = partsOf(message, 'content')
    return starts.flatMap((from, index) => {
      const to = starts[index + 1]
      return itemsOf({ ...message, content: blocks.slice(from, to) }, role, meanings.slice(from, to))
    })
  },

  withResult: (piece, at, text) => withPart(piece, 'content', at, { content: text }),

  defineTool: ({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema }),
}

/** Whatever is said after tool results starts a new turn or round. */
function pieceStarts(meanings: readonly Meaning[][]): number[] {
  const starts = [0]
  let afterResult = false
  for (const [position, [meaning]] of meanings.entries()) {
    if (!meaning || meaning.kind === 'unknown') continue
    if (afterResult && meaning.kind !== 'result') starts.push(position)
    afterResult = meaning.kind === 'result'
  }
  return starts
}

function readBlock(block: Fields): Meaning[] {
  switch (block.type) {
    case 'text':
      return [{ kind: 'text', text: textField(block, 'text') }]
    case 'thinking':
      return [{ kind: 'reasoning', text: textField(block, 'thinking'), bound: Boolean(block.signature) }]
    case 'redacted_thinking':
      return [
        { kind: 'reasoning', text: '', bound: true },
        { kind: 'unknown', part: block },
      ]
    case 'compaction':
      return [{ kind: 'provider-summary' }]
    case 'image':
    case 'document':
      return [readFile(block)]
    case 'tool_use': {
      const call = { id: textOf(block.id), name: textField(block, 'name') }
      return [{ kind: 'call', call: { ...call, arguments: JSON.stringify(block.input ?? {}) } }]
    }
    case 'tool_result': {
      const names = { callId: textOf(block.tool_use_id), toolName: textOf(block.name) }
      const output = block.content ? readParts(block, 'content', readBlock).flat() : []
      return [{ kind: 'result', ...names, isError: block.is_error === true, output }]
    }
    default:
      return [{ kind: 'unknown', part: block }]
  }
}

function readFile(block: Fields): Meaning {
  const source = fieldsOf(block.source)
  if (source.type !== 'text' && source.type !== 'content') {
    const mediaType = source.media_type ?? (block.type === 'image' ? 'image' : 'application/pdf')
    return { kind: 'file', file: hostFile(block.title, mediaType, source.data ?? source.url) }
  }
  const parts = partsOf(source, source.type === 'text' ? 'data' : 'content')
  if (parts.some((part) => part.type !== 'text')) return { kind: 'unknown', part: block }
  const text = paragraphs(parts.map((part) => textOf(part.text)))
  return { kind: 'file', file: hostFile(block.title, 'text/plain', { type: 'text', text }) }
}
