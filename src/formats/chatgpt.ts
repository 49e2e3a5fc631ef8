import type { AssistantItem, Attachment, MessageDraft, Reasoning } from '../history/item.ts'
import { type Fields, fieldsOf, isFields, listOf, paragraphs, textOf } from '../messages/fields.ts'
import { Malformed } from '../messages/malformed.ts'
import { chatGptText, hasOtherContent, imageAssetsOf, reportIn } from './chatgpt-content.ts'
import { readDate } from './dates.ts'
import { roleNamed } from './message-reader.ts'
import { buildTree, type ImportedChat, type Linked, sourceIdOf } from './message-tree.ts'
import { type ReadContext, unlessEmpty } from './read-context.ts'

interface Entry extends Linked {
  message: Fields | undefined
  /** Its place among its parent's `children`, which newer exports leave out. */
  rank: number
}

const ENDINGS: Record<string, AssistantItem['status']> = { interrupted: 'stopped', max_tokens: 'cut-off' }

export function isChatGptConversation(value: Fields): boolean {
  return 'mapping' in value || ('conversation_id' in value && 'create_time' in value && 'title' in value)
}

export function readChatGpt(source: Fields, context: ReadContext): ImportedChat {
  const entries = entriesOf(source)
  const thoughts = new Map<string, Reasoning[]>()
  const unanswered = new Set<Reasoning>()

  const ordered = [...entries.values()].toSorted((a, b) => a.rank - b.rank || timeOf(a) - timeOf(b))
  const newest = ordered.reduce((best, entry) => (timeOf(entry) >= timeOf(best) ? entry : best), ordered[0]!)
  const shownId = entries.has(textOf(source.current_node)) ? textOf(source.current_node) : newest?.id
  const tree = buildTree(ordered, shownId ?? '', context, ({ id, parentId, message }, previous) => {
    // Thinking is a message of its own here, and part of the reply that follows in Pleat.
    const earlier = thoughts.get(parentId) ?? []
    const own = thoughtsIn(message)
    const drafts =
      own || !message ? [] : unlessEmpty(context, () => readWithReport(id, message, previous, context))
    for (const thought of own ?? []) unanswered.add(thought)
    if (!drafts[0]) thoughts.set(id, own?.length ? [...earlier, ...own] : earlier)
    if (drafts[0]?.role === 'assistant' && earlier.length > 0) {
      drafts[0].reasoning = earlier
      for (const thought of earlier) unanswered.delete(thought)
    }
    return drafts
  })
  context.skip('thinking notes without a reply', unanswered.size)

  return {
    kind: 'chat',
    ...tree,
    sourceId: sourceIdOf('chatgpt', textOf(source.conversation_id) || source.id),
    title: textOf(source.title),
    createdAt: readDate(source.create_time),
    updatedAt: readDate(source.update_time),
    archived: source.is_archived === true,
  }
}

function entriesOf({ mapping = null }: Fields): Map<string, Entry> {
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
  }
  for (const parentId of entries.keys()) {
    for (const [rank, childId] of listOf(fieldsOf(nodes[parentId]).children).entries()) {
      const child = entries.get(textOf(childId))
      if (child) Object.assign(child, { rank, parentId: child.parentId || parentId })
    }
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

function readWithReport(
  id: string,
  message: Fields,
  previous: MessageDraft | undefined,
  context: ReadContext,
): MessageDraft[] {
  const report = reportIn(message)
  if (!report) return readMessage(id, message, previous, context)
  const text = chatGptText(report, context, true)
  const createdAt = readDate(report.create_time ?? message.create_time)
  const result = readMessage(id, { ...message, metadata: {} }, previous, context)
  // The widget's state can be saved more than once.
  return text === previous?.text ? [] : [...result, { role: 'assistant', text, externalId: id, createdAt }]
}

function readMessage(
  id: string,
  message: Fields,
  previous: MessageDraft | undefined,
  context: ReadContext,
): MessageDraft[] {
  const author = fieldsOf(message.author)
  const role = roleNamed(author.role)
  const metadata = fieldsOf(message.metadata)
  const isContext = textOf(fieldsOf(message.content).content_type).endsWith('_editable_context')
  if (metadata.is_visually_hidden_from_conversation === true || isContext) {
    context.skip('hidden messages')
    return []
  }

  const recipient = textOf(message.recipient) || 'all'
  const isCall = role === 'assistant' && recipient !== 'all'
  const text = chatGptText(message, context, role === 'assistant' && !isCall)
  const row = { text, externalId: id, createdAt: readDate(message.create_time) }
  const assets = imageAssetsOf(message)
  if (role === 'user') {
    const attachments = attachmentsOf(assets, metadata, context)
    if (attachments.length > 0) return [{ ...row, role, attachments }]
  } else context.skip('images and files in replies or tool results', assets.length)
  if (!text && hasOtherContent(message)) context.skip('parts of an unknown kind')

  const call = previous?.role === 'assistant' ? previous.toolCalls?.[0] : undefined
  if (role === 'tool' && (text || call)) {
    return [{ ...row, role, callId: call?.id ?? id, toolName: call?.name ?? (textOf(author.name) || 'tool') }]
  }
  if (!text.trim()) return []
  if (role === 'user' || role === 'system') return [{ ...row, role }]
  if (role !== 'assistant') {
    context.skip('messages of an unknown kind')
    return []
  }

  const model = textOf(metadata.model_slug) || undefined
  if (isCall) {
    const input = /^\s*\{/.test(text) ? text : JSON.stringify({ input: text })
    return [{ ...row, role, model, text: '', toolCalls: [{ id, name: recipient, arguments: input }] }]
  }
  const ending = textOf(fieldsOf(metadata.finish_details).type)
  return [{ ...row, role, model, status: Object.hasOwn(ENDINGS, ending) ? ENDINGS[ending] : undefined }]
}

function attachmentsOf(assets: string[], metadata: Fields, context: ReadContext): Attachment[] {
  const names = new Map(assets.map((id) => [id, 'image']))
  for (const file of listOf(metadata.attachments).map(fieldsOf)) {
    names.set(textOf(file.id) || textOf(file.name), textOf(file.name) || 'file')
  }
  return [...names].map(([assetId, name]) => context.file(name, { assetId }))
}
