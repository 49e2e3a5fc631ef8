import type { Json, MessageDraft } from '../history/item.ts'
import { type Fields, fieldsOf, listOf, textOf } from '../messages/fields.ts'
import { readDate } from './dates.ts'
import { type LinkedMessage, readLinked } from './linked-messages.ts'
import { type MessageReader, type Row, toolBlocks } from './message-reader.ts'
import { type ImportedChat, sourceIdOf } from './message-tree.ts'
import type { ReadContext, SkipReason } from './read-context.ts'

const LEFT_OUT = new Map<unknown, SkipReason>([
  ['error', 'error notices'],
  ['summary', 'summaries made by another program'],
  ['image_file', 'images and files in replies or tool results'],
])

export function isLibreChatConversation(value: Fields): boolean {
  return 'messagesTree' in value || 'isCreatedByUser' in fieldsOf(listOf(value.messages)[0])
}

export function readLibreChat(source: Fields, context: ReadContext): ImportedChat {
  return {
    kind: 'chat',
    ...readLinked(entriesOf(source), '', context, readMessage),
    sourceId: sourceIdOf('librechat', source.conversationId),
    title: textOf(source.title),
    systemPrompt: textOf(fieldsOf(source.options).promptPrefix),
  }
}

/** An export lists its messages with links to their parents, or nests each inside its parent. */
function entriesOf(source: Fields): LinkedMessage[] {
  const entries: LinkedMessage[] = []
  const waiting = listOf(source.messagesTree ?? source.messages)
    .map((node): { node: Json; inside?: string } => ({ node }))
    .toReversed()
  for (let next; (next = waiting.pop());) {
    const message = fieldsOf(next.node)
    const id = textOf(message.messageId) || `${entries.length + 1}`
    const before = source.messagesTree ? '' : (entries.at(-1)?.id ?? '')
    entries.push({ id, parentId: next.inside ?? (textOf(message.parentMessageId) || before), message })
    for (const node of listOf(message.children).toReversed()) waiting.push({ node, inside: id })
  }
  return entries
}

function readMessage({ id, message }: LinkedMessage, reader: MessageReader): MessageDraft[] {
  const { context } = reader
  const row = { externalId: id, createdAt: readDate(message.createdAt) }
  const parts = listOf(message.content).filter(Boolean).map(fieldsOf)
  if (message.isCreatedByUser) {
    const blocks = textOf(message.text) || parts.flatMap((part) => blocksOf(part, context))
    return readQuestion(blocks, message, row, reader)
  }
  if (message.error === true && parts.length === 0) {
    context.skip('error notices')
    return []
  }
  const files = [...listOf(message.files), ...listOf(message.attachments)]
  context.skip('images and files in replies or tool results', files.length)

  const model = textOf(message.model)
  const drafts: MessageDraft[] = []
  let blocks: Json[] = parts.length > 0 ? [] : [textOf(message.text)]
  for (const part of parts) {
    if (part.type !== 'steer') blocks.push(...blocksOf(part, context))
    else {
      // The user spoke while the reply ran.
      drafts.push(...reader.blocks('assistant', blocks, row, { model }))
      drafts.push(...readQuestion(textOf(part.steer), part, row, reader))
      blocks = []
    }
  }
  const rest = reader.blocks('assistant', blocks, row, { model })
  const last = rest.at(-1)
  if (last?.role === 'assistant' && message.unfinished === true) last.status = 'stopped'
  return drafts.concat(rest)
}

/** Files stay on the server. An export has only the text of those that were uploaded as text. */
function readQuestion(blocks: Json, holder: Fields, row: Row, reader: MessageReader): MessageDraft[] {
  const files = listOf(holder.files)
    .map(fieldsOf)
    .map(({ filename, text }) =>
      reader.context.file(textOf(filename) || 'file', textOf(text) ? { text: textOf(text) } : undefined),
    )
  return reader.blocks('user', blocks, row, { files })
}

function blocksOf(part: Fields, context: ReadContext): Json[] {
  const words = (value: Json | undefined): string => textOf(value) || textOf(fieldsOf(value).value)
  if (part.type === 'text') return [words(part.text)]
  if (part.type === 'think') return [{ type: 'thinking', thinking: words(part.think) }]
  if (part.type === 'tool_call') {
    const call = fieldsOf(part.tool_call)
    // The Assistants API keeps the details under the call's type.
    const details = { ...call, ...fieldsOf(call[textOf(call.type)]) }
    const input = details.args ?? details.arguments ?? details.input
    return toolBlocks(call.id, details.name ?? call.type, input, details.output ?? details.outputs)
  }
  // An `agent_update` only says which agent speaks next.
  if (part.type !== 'agent_update') context.skip(LEFT_OUT.get(part.type) ?? 'parts of an unknown kind')
  return []
}
