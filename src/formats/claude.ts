import type { Attachment, MessageDraft } from '../history/item.ts'
import { type Fields, fieldsOf, listOf, textOf } from '../messages/fields.ts'
import { Malformed } from '../messages/malformed.ts'
import { readDate } from './dates.ts'
import { type LinkedMessage, readLinked } from './linked-messages.ts'
import { type MessageReader, roleNamed } from './message-reader.ts'
import { type ImportedChat, sourceIdOf } from './message-tree.ts'
import { type ReadContext, textAttachment } from './read-context.ts'

/** A large export comes as an index, with links to several zips. */
export function isClaudeIndex(value: Fields): boolean {
  return listOf(value.data_files).some((file) => fieldsOf(file).export_url)
}

export function isClaudeConversation(value: Fields): boolean {
  return 'chat_messages' in value
}

export function readClaude(source: Fields, context: ReadContext): ImportedChat {
  const messages = source.chat_messages ?? []
  if (!Array.isArray(messages)) throw new Malformed('its chat_messages must be a list of messages.')
  const entries: LinkedMessage[] = []
  const ids = new Set<string>()
  for (const message of messages.map(fieldsOf)) {
    const uuid = textOf(message.uuid)
    const id = uuid && !ids.has(uuid) ? uuid : `${entries.length + 1}`
    // Older exports have no links, and hold one line of messages.
    entries.push({ id, parentId: textOf(message.parent_message_uuid) || (entries.at(-1)?.id ?? ''), message })
    ids.add(id)
  }
  return {
    kind: 'chat',
    ...readLinked(entries, textOf(source.current_leaf_message_uuid), context, readMessage),
    sourceId: sourceIdOf('claude', source.uuid),
    title: textOf(source.name),
    createdAt: readDate(source.created_at),
    updatedAt: readDate(source.updated_at),
  }
}

function readMessage({ id, message }: LinkedMessage, reader: MessageReader): MessageDraft[] {
  const { context } = reader
  const role = roleNamed(message.sender)
  if (role !== 'user' && role !== 'assistant') {
    context.skip('messages of an unknown kind')
    return []
  }
  const given = listOf(message.content)
    .map(fieldsOf)
    .filter((block) => block.type !== 'token_budget')
  // These are what claude.ai adds to the user's words, such as its memory of them.
  const shown = given.filter((block) => block.type !== 'injected_prompt_block')
  context.skip('hidden messages', given.length - shown.length)
  // `text` repeats the blocks, with a placeholder for each tool call, so it counts only where they say nothing.
  const isSilent = shown.every((block) => block.type === 'text' && !block.text)
  const blocks = isSilent ? textOf(message.text) || textOf(message.content) : shown.map(withRequiredFields)

  const row = { externalId: id, createdAt: readDate(message.created_at) }
  if (role === 'user') return reader.blocks(role, blocks, row, { files: attachmentsOf(message, context) })
  context.skip('images and files in replies or tool results', listOf(message.files).length)
  return reader.blocks(role, blocks, row)
}

/** An export leaves out fields that the API requires. */
function withRequiredFields(block: Fields): Fields {
  if (block.type === 'tool_use') return { ...block, name: textOf(block.name) || 'tool' }
  if (block.type === 'thinking') return { type: 'thinking', thinking: textOf(block.thinking) }
  return block.type === 'text' ? { type: 'text', text: textOf(block.text) } : block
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
        : context.file(name, undefined)
    })
  const covered = new Set(listOf(message.attachments).map((file) => textOf(fieldsOf(file).file_name)))
  for (const file of listOf(message.files ?? message.files_v2)) {
    const name = textOf(fieldsOf(file).file_name)
    if (!covered.has(name)) attachments.push(context.file(name || 'file', undefined))
  }
  return attachments
}
