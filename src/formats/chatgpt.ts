import type { AssistantItem, Attachment, MessageDraft, Reasoning } from '../history/item.ts'
import { chatGptText, imageAssetsOf } from './chatgpt-content.ts'
import { readDate } from './dates.ts'
import { type Fields, fieldsOf, isFields, listOf, paragraphs, textOf } from './fields.ts'
import { Malformed } from './malformed.ts'
import { buildTree, type ImportedChat, type Linked } from './message-tree.ts'
import { missingAttachment, type ReadContext, type SkipReason } from './read-context.ts'

interface Entry extends Linked {
  message: Fields | undefined
  /** Its place among its parent's `children`, which newer exports leave out. */
  rank: number
}

const ENDINGS: Record<string, AssistantItem['status']> = { interrupted: 'stopped', max_tokens: 'cut-off' }

export function isChatGptConversation(value: Fields): boolean {
  return 'mapping' in value || ('conversation_id' in value && 'create_time' in value)
}

export async function readChatGpt(source: Fields, context: ReadContext): Promise<ImportedChat> {
  const entries = await entriesOf(source, context)
  const thoughts = new Map<string, Reasoning[]>()
  const unanswered = new Set<Reasoning>()

  const ordered = [...entries.values()].toSorted((a, b) => a.rank - b.rank || timeOf(a) - timeOf(b))
  const newest = ordered.reduce((best, entry) => (timeOf(entry) >= timeOf(best) ? entry : best), ordered[0]!)
  const shownId = entries.has(textOf(source.current_node)) ? textOf(source.current_node) : newest?.id
  const tree = await buildTree(ordered, shownId ?? '', context, async (entry, previous) => {
    // Thinking is a message of its own here, and part of the reply that follows in Pleat.
    const earlier = thoughts.get(entry.parentId) ?? []
    const own = thoughtsIn(entry.message)
    const read = own ? undefined : await readMessage(entry, previous, context)
    if (typeof read === 'string') context.skip(read)
    const message = typeof read === 'string' ? undefined : read
    for (const thought of own ?? []) unanswered.add(thought)
    if (!message) thoughts.set(entry.id, own?.length ? [...earlier, ...own] : earlier)
    if (message?.role === 'assistant' && earlier.length > 0) {
      message.reasoning = earlier
      for (const thought of earlier) unanswered.delete(thought)
    }
    return message ? [message] : []
  })
  context.skip('thinking notes without a reply', unanswered.size)

  const id = textOf(source.conversation_id) || textOf(source.id)
  return {
    kind: 'chat',
    ...tree,
    sourceId: id ? `chatgpt:${id}` : undefined,
    title: textOf(source.title),
    createdAt: readDate(source.create_time),
    updatedAt: readDate(source.update_time),
    archived: source.is_archived === true,
  }
}

async function entriesOf({ mapping = null }: Fields, context: ReadContext): Promise<Map<string, Entry>> {
  if (mapping !== null && !isFields(mapping))
    throw new Malformed('its mapping must be an object of messages.')
  const nodes = fieldsOf(mapping)
  const entries = new Map<string, Entry>()
  for (const id of Object.keys(nodes)) {
    const { parent, message } = fieldsOf(nodes[id])
    entries.set(id, {
      id,
      parentId: textOf(parent),
      message: isFields(message) ? message : undefined,
      rank: 0,
    })
    await context.pace()
  }
  for (const parentId of entries.keys()) {
    for (const [rank, childId] of listOf(fieldsOf(nodes[parentId]).children).entries()) {
      const child = entries.get(textOf(childId))
      if (child) Object.assign(child, { rank, parentId: child.parentId || parentId })
    }
    await context.pace()
  }
  return entries
}

function timeOf(entry: Entry): number {
  return Number(entry.message?.create_time) || 0
}

/** Undefined for a message that is not about thinking. A recap, "Thought for 5 s", holds none. */
function thoughtsIn(message: Fields | undefined): Reasoning[] | undefined {
  const content = fieldsOf(message?.content)
  if (content.content_type !== 'thoughts' && content.content_type !== 'reasoning_recap') return undefined
  return listOf(content.thoughts)
    .map(fieldsOf)
    .map((thought) => ({ text: paragraphs([textOf(thought.summary), textOf(thought.content)]) }))
    .filter((thought) => thought.text)
}

async function readMessage(
  { id, message }: Entry,
  previous: MessageDraft | undefined,
  context: ReadContext,
): Promise<MessageDraft | SkipReason | undefined> {
  if (!message) return undefined
  const author = fieldsOf(message.author)
  const role = textOf(author.role).toLowerCase()
  const metadata = fieldsOf(message.metadata)
  const isContext = textOf(fieldsOf(message.content).content_type).endsWith('_editable_context')
  if (metadata.is_visually_hidden_from_conversation === true || isContext) return 'hidden messages'

  const recipient = textOf(message.recipient) || 'all'
  const isCall = role === 'assistant' && recipient !== 'all'
  const text = chatGptText(message, context, role === 'assistant' && !isCall)
  const row = { text, externalId: id, createdAt: readDate(message.create_time) }
  const assets = imageAssetsOf(message)
  if (role === 'user') {
    const attachments = await attachmentsOf(assets, metadata, context)
    if (attachments.length > 0) return { ...row, role, attachments }
  } else context.skip('images in replies', assets.length)

  const call = previous?.role === 'assistant' ? previous.toolCalls?.[0] : undefined
  if (role === 'tool' && (text || call)) {
    return { ...row, role, callId: call?.id ?? id, toolName: call?.name ?? (textOf(author.name) || 'tool') }
  }
  if (!text.trim()) return 'empty messages'
  if (role === 'user' || role === 'system') return { ...row, role }
  if (role !== 'assistant') return 'messages of an unknown kind'

  const model = textOf(metadata.model_slug) || undefined
  if (isCall) {
    const input = /^\s*\{/.test(text) ? text : JSON.stringify({ input: text })
    return { ...row, role, model, text: '', toolCalls: [{ id, name: recipient, arguments: input }] }
  }
  const ending = textOf(fieldsOf(metadata.finish_details).type)
  return { ...row, role, model, status: Object.hasOwn(ENDINGS, ending) ? ENDINGS[ending] : undefined }
}

async function attachmentsOf(
  assets: string[],
  metadata: Fields,
  context: ReadContext,
): Promise<Attachment[]> {
  const names = new Map(assets.map((id) => [id, 'image']))
  for (const file of listOf(metadata.attachments).map(fieldsOf)) {
    names.set(textOf(file.id) || textOf(file.name), textOf(file.name) || 'file')
  }
  const attachments: Attachment[] = []
  for (const [assetId, name] of names) {
    attachments.push((await context.image(name, { assetId })) ?? missingAttachment(name, context))
  }
  return attachments
}
