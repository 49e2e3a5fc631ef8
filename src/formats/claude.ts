import type { Attachment, Json, MessageDraft, ToolCall } from '../history/item.ts'
import { readDate } from './dates.ts'
import { type Fields, fieldsOf, listOf, paragraphs, textOf } from './fields.ts'
import { Malformed } from './malformed.ts'
import { buildTree, type ImportedChat, type Linked } from './message-tree.ts'
import { missingAttachment, type ReadContext, textAttachment } from './read-context.ts'

type Reply = Extract<MessageDraft, { role: 'assistant' }>
type Row = Pick<MessageDraft, 'externalId' | 'createdAt'>

export function isClaudeConversation(value: Fields): boolean {
  return 'chat_messages' in value
}

export async function readClaude(source: Fields, context: ReadContext): Promise<ImportedChat> {
  const messages = source.chat_messages ?? []
  if (!Array.isArray(messages)) throw new Malformed('its chat_messages must be a list of messages.')
  const entries: (Linked & { message: Fields })[] = []
  const ids = new Set<string>()
  for (const message of messages.map(fieldsOf)) {
    const uuid = textOf(message.uuid)
    const id = uuid && !ids.has(uuid) ? uuid : `${entries.length + 1}`
    // Older exports have no links, and hold one line of messages.
    entries.push({ id, parentId: textOf(message.parent_message_uuid) || (entries.at(-1)?.id ?? ''), message })
    ids.add(id)
    await context.pace()
  }
  const tree = await buildTree(entries, textOf(source.current_leaf_message_uuid), context, async (entry) =>
    readMessage(entry.id, entry.message, context),
  )
  return {
    kind: 'chat',
    ...tree,
    sourceId: textOf(source.uuid) ? `claude:${textOf(source.uuid)}` : undefined,
    title: textOf(source.name),
    createdAt: readDate(source.created_at),
    updatedAt: readDate(source.updated_at),
  }
}

function readMessage(id: string, message: Fields, context: ReadContext): MessageDraft[] {
  const row = { externalId: id, createdAt: readDate(message.created_at) }
  const given = listOf(message.content).map(fieldsOf)
  // `text` repeats the blocks, with a placeholder for each tool call, so it counts only where they say nothing.
  const isSilent = given.every((block) => block.type === 'text' && !block.text)
  const blocks = isSilent ? [{ type: 'text', text: textOf(message.text) || textOf(message.content) }] : given

  const sender = textOf(message.sender).toLowerCase()
  let drafts: MessageDraft[]
  if (sender === 'assistant') {
    drafts = readReply(blocks, row, context)
    context.skip('images in replies', listOf(message.files).length)
  } else if (sender === 'human' || sender === 'user') {
    const text = paragraphs(blocks.map((block) => blockText(block, context)))
    const attachments = attachmentsOf(message, context)
    if (attachments.length > 0) drafts = [{ ...row, role: 'user', text, attachments }]
    else drafts = text ? [{ ...row, role: 'user', text }] : []
  } else {
    context.skip('messages of an unknown kind')
    return []
  }
  if (drafts.length === 0) context.skip('empty messages')
  return drafts
}

/** One message holds a whole tool loop, which becomes a step and its results for each round. */
function readReply(blocks: readonly Fields[], row: Row, context: ReadContext): MessageDraft[] {
  const drafts: MessageDraft[] = []
  const openCalls: ToolCall[] = []
  const step = (): Reply => {
    const last = drafts.at(-1)
    if (last?.role === 'assistant') return last
    const reply: Reply = { ...row, role: 'assistant', text: '' }
    drafts.push(reply)
    openCalls.length = 0
    return reply
  }
  for (const [index, block] of blocks.entries()) {
    const fallbackId = `${row.externalId}_${index}`
    if (block.type === 'tool_use') {
      const name = textOf(block.name) || 'tool'
      const call = { id: textOf(block.id) || fallbackId, name, arguments: JSON.stringify(block.input ?? {}) }
      ;(step().toolCalls ??= []).push(call)
      openCalls.push(call)
    } else if (block.type === 'tool_result') {
      const named = openCalls.findIndex((open) => open.id === block.tool_use_id)
      const [call] = openCalls.splice(Math.max(0, named), 1)
      const callId = call?.id ?? fallbackId
      const toolName = call?.name ?? (textOf(block.name) || 'tool')
      const isError = block.is_error === true || undefined
      drafts.push({ ...row, role: 'tool', text: resultText(block.content), callId, toolName, isError })
    } else if (block.type === 'thinking') {
      if (textOf(block.thinking)) (step().reasoning ??= []).push({ text: textOf(block.thinking) })
    } else {
      const text = blockText(block, context)
      if (text) step().text = paragraphs([step().text, text])
    }
  }
  return drafts
}

function blockText(block: Fields, context: ReadContext): string {
  if (typeof block.text === 'string') return block.text
  if (block.type !== 'token_budget') context.skip('parts of an unknown kind')
  return ''
}

function resultText(content: Json | undefined): string {
  const parts = Array.isArray(content) ? content : [content ?? '']
  return paragraphs(
    parts.map((part) => {
      const { title, url, text } = fieldsOf(part)
      if (typeof part === 'string') return part
      return paragraphs([title, url, text].map(textOf)) || (text === '' ? '' : JSON.stringify(part))
    }),
  )
}

/** `attachments` come with their text. `files` names them again, along with images, which are not exported. */
function attachmentsOf(message: Fields, context: ReadContext): Attachment[] {
  const attachments = listOf(message.attachments)
    .map(fieldsOf)
    .map(({ file_name, file_size, extracted_content }) => {
      const name = textOf(file_name) || 'Pasted text'
      const text = textOf(extracted_content)
      return text
        ? textAttachment(name, text, Math.abs(Math.trunc(Number(file_size))) || undefined)
        : missingAttachment(name, context)
    })
  const covered = new Set(listOf(message.attachments).map((file) => textOf(fieldsOf(file).file_name)))
  for (const file of listOf(message.files ?? message.files_v2)) {
    const name = textOf(fieldsOf(file).file_name)
    if (!covered.has(name)) attachments.push(missingAttachment(name || 'file', context))
  }
  return attachments
}
