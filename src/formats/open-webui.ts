import type { Attachment, Json, MessageDraft } from '../history/item.ts'
import { type Fields, fieldsOf, isFields, listOf, paragraphs, textOf } from '../messages/fields.ts'
import { hostFile } from '../messages/host-file.ts'
import { readDate } from './dates.ts'
import { type LinkedMessage, readLinked } from './linked-messages.ts'
import { type MessageReader, parsed, roleNamed, toolBlocks } from './message-reader.ts'
import { type ImportedChat, sourceIdOf } from './message-tree.ts'
import type { ReadContext } from './read-context.ts'

const DETAILS = /<details type="(reasoning|tool_calls)"([^<>]*)>|<\/details>/g
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#x27': "'", '#39': "'" }

/** An older export has the chat itself, without the record around it. */
const chatOf = (source: Fields): Fields => (isFields(source.chat) ? source.chat : source)

export function isOpenWebUiConversation(value: Fields): boolean {
  const chat = chatOf(value)
  return isFields(fieldsOf(chat.history).messages) || (chat !== value && Array.isArray(chat.messages))
}

export function readOpenWebUi(source: Fields, context: ReadContext): ImportedChat {
  const chat = chatOf(source)
  return {
    kind: 'chat',
    ...readLinked(entriesOf(chat), textOf(fieldsOf(chat.history).currentId), context, readMessage),
    sourceId: sourceIdOf('open-webui', textOf(source.id) || chat.id),
    title: textOf(source.title) || textOf(chat.title),
    createdAt: readDate(source.created_at ?? chat.timestamp),
    updatedAt: readDate(source.updated_at),
    archived: source.archived === true,
    systemPrompt: textOf(fieldsOf(chat.params).system) || textOf(chat.system),
  }
}

/** `history` has every branch. `messages` repeats the one on show, and is all that some converters write. */
function entriesOf(chat: Fields): LinkedMessage[] {
  const history = fieldsOf(fieldsOf(chat.history).messages)
  const linked = Object.entries(history).map(([id, message]) => {
    const parentId = textOf(fieldsOf(message).parentId)
    return { id, parentId, message: fieldsOf(message) }
  })
  const timeOf = ({ message }: { message: Fields }): number => Number(message.timestamp) || 0
  if (linked.length > 0) return linked.toSorted((a, b) => timeOf(a) - timeOf(b))
  return listOf(chat.messages).map((message, index) => ({
    id: `${index + 1}`,
    parentId: `${index}`,
    message: fieldsOf(message),
  }))
}

function readMessage({ id, message }: LinkedMessage, reader: MessageReader): MessageDraft[] {
  const { context } = reader
  const row = { externalId: id, createdAt: readDate(message.timestamp) }
  const role = roleNamed(message.role)
  const content = Array.isArray(message.content) ? message.content : textOf(message.content)
  const files = listOf(message.files).map(fieldsOf)
  if (role === 'user' || role === 'system')
    return reader.blocks(role, content, row, { files: files.map((file) => attachmentOf(file, context)) })
  if (role !== 'assistant') {
    context.skip('messages of an unknown kind')
    return []
  }
  if (message.error) context.skip('error notices')
  context.skip('images and files in replies or tool results', files.length)
  context.skip('cited sources', listOf(message.sources ?? message.citations).length)
  // Newer versions keep a reply as items, and `content` only for showing it.
  const output = listOf(message.output).map(fieldsOf).flatMap(outputBlocks)
  const blocks = output.length > 0 ? output : typeof content === 'string' ? contentBlocks(content) : content
  return reader.blocks(role, blocks, row, { model: textOf(message.modelName) || textOf(message.model) })
}

function attachmentOf(file: Fields, context: ReadContext): Attachment {
  const stored = fieldsOf(file.file)
  const name = textOf(file.name) || textOf(stored.filename) || textOf(file.type) || 'file'
  const text = textOf(fieldsOf(stored.data).content) || textOf(file.content)
  const isInline = textOf(file.url).startsWith('data:')
  return context.file(
    name,
    text ? { text } : isInline ? hostFile(name, undefined, file.url).content : undefined,
  )
}

function outputBlocks(item: Fields): Json[] {
  const words = (parts: Json | undefined): string =>
    textOf(parts) || paragraphs(listOf(parts).map((part) => textOf(fieldsOf(part).text)))
  switch (item.type) {
    case 'message':
      return [words(item.content)]
    case 'reasoning':
      return [{ type: 'thinking', thinking: words(item.content) || words(item.summary) }]
    case 'function_call':
      return toolBlocks(item.call_id, item.name, item.arguments)
    case 'function_call_output':
      return [{ type: 'tool_result', tool_use_id: textOf(item.call_id), content: words(item.output) }]
    case 'open_webui:code_interpreter':
      return toolBlocks(item.id, 'code_interpreter', { code: item.code }, item.output)
    default:
      return [{ type: 'unknown' }]
  }
}

/** Thinking and tool calls are written into the reply as HTML. */
function contentBlocks(content: string): Json[] {
  const blocks: Json[] = []
  let from = 0
  let opening: RegExpExecArray | undefined
  for (const tag of content.matchAll(DETAILS)) {
    if (tag[1]) opening = tag
    else if (opening) {
      const body = content
        .slice(opening.index + opening[0].length, tag.index)
        .split('</summary>')
        .at(-1)!
      blocks.push(content.slice(from, opening.index).trim(), ...detailBlocks(opening, unescaped(body.trim())))
      from = tag.index + tag[0].length
      opening = undefined
    }
  }
  return [...blocks, from > 0 ? content.slice(from).trim() : content]
}

function detailBlocks([, type, attributes = '']: RegExpExecArray, body: string): Json[] {
  if (type === 'reasoning') return [{ type: 'thinking', thinking: body.replace(/^> ?/gm, '') }]
  const attribute = (name: string): string =>
    unescaped(attributes.split(` ${name}="`)[1]?.split('"')[0] ?? '')
  const result = attribute('result') || body
  // Both are JSON, often of a text that is JSON itself.
  return toolBlocks(
    attribute('id'),
    attribute('name'),
    parsed(attribute('arguments')),
    result ? parsed(result) : undefined,
  )
}

function unescaped(html: string): string {
  return html.replace(/&(amp|lt|gt|quot|#x27|#39);/g, (_, name: string) => ENTITIES[name]!)
}
