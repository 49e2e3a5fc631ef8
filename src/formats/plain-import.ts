import type { Attachment, Json, Message, MessageDraft, ToolCall } from '../history/item.ts'
import { readDate } from './dates.ts'
import { type Fields, fieldsOf, isFields, paragraphs, textOf } from './fields.ts'
import { at, Malformed, quoted } from './malformed.ts'
import type { ImportedChat } from './message-tree.ts'
import { ABSENT, standardFields } from './plain-export.ts'
import type { ReadContext } from './read-context.ts'

const ROLES = new Map<string, Message['role']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['ai', 'assistant'],
  ['model', 'assistant'],
  ['tool', 'tool'],
  ['function', 'tool'],
])

/** The keys of the format. Any other is ignored. */
const KEYS = [
  'id',
  'role',
  'name',
  'content',
  'refusal',
  'reasoning_content',
  'tool_calls',
  'function_call',
  'tool_call_id',
  'createdAt',
]

/** Collects chat-completions messages into one conversation. */
export class PlainChat {
  readonly #context: ReadContext
  readonly #nodes: ImportedChat['nodes'] = []
  /** The calls of the newest assistant message, which the results that follow are named after. */
  #calls = new Map<string, string>()
  #count = 0

  constructor(context: ReadContext) {
    this.#context = context
  }

  async add(value: Json): Promise<void> {
    this.#count++
    if (isBlank(value)) return this.#context.skip('empty messages')
    try {
      this.#nodes.push({ parent: this.#nodes.length - 1, message: await this.#read(value) })
    } catch (error) {
      throw at(`message ${this.#count}`, error)
    }
  }

  finish(title = ''): ImportedChat {
    return { kind: 'chat', title, nodes: this.#nodes, shown: this.#nodes.length - 1 }
  }

  async #read(value: Json): Promise<MessageDraft> {
    const original = knownFields(value)
    const role = ROLES.get(textOf(original.role).trim().toLowerCase())
    if (!role) {
      throw new Malformed(
        `its role must be system, user, assistant or tool, but is ${quoted(original.role)}.`,
      )
    }
    const { text, attachments, content } = await readContent(original.content, role, this.#context)
    const message = this.#withRole(role, original, text || textOf(original.refusal))
    if (message.role === 'user' && attachments) message.attachments = attachments
    const createdAt = readDate(original.createdAt)
    if (createdAt) message.createdAt = createdAt
    if (typeof original.id === 'string' || typeof original.id === 'number')
      message.externalId = `${original.id}`
    const imported = differences({ ...original, content }, standardFields(message))
    if (imported) message.imported = imported
    return message
  }

  #withRole(role: Message['role'], original: Fields, text: string): MessageDraft {
    if (role === 'tool') {
      const callId = idOf(original.tool_call_id) || (this.#calls.keys().next().value ?? '')
      const toolName = this.#calls.get(callId) ?? (textOf(original.name) || 'tool')
      this.#calls.delete(callId)
      return { role, text, callId, toolName }
    }
    if (role !== 'assistant') return { role, text }
    const message: MessageDraft = { role, text }
    const calls =
      original.tool_calls ?? (original.function_call ? [{ function: original.function_call }] : [])
    if (!Array.isArray(calls)) throw new Malformed(`its tool_calls must be a list, but is ${quoted(calls)}.`)
    const toolCalls = calls.map((call, index) => readCall(call, `call_${this.#count}_${index}`))
    this.#calls = new Map(toolCalls.map((call) => [call.id, call.name]))
    if (toolCalls.length > 0) message.toolCalls = toolCalls
    if (textOf(original.reasoning_content)) message.reasoning = [{ text: textOf(original.reasoning_content) }]
    return message
  }
}

export function isPlainMessage(value: Fields): boolean {
  return Object.keys(value).some((key) => /^(?:role|content)$/i.test(key))
}

export function isBlank(value: Json): boolean {
  return value === null || (isFields(value) && Object.keys(value).length === 0)
}

const KEY_SPELLINGS = new Map(KEYS.map((key) => [key.toLowerCase(), key]))

function knownFields(value: Json): Fields {
  if (!isFields(value))
    throw new Malformed(`it must be an object with a role and content, but is ${quoted(value)}.`)
  const known: Fields = {}
  for (const spelled of Object.keys(value)) {
    const key = KEY_SPELLINGS.get(spelled.toLowerCase())
    if (key && (key === spelled || !(key in value))) known[key] = value[spelled]
  }
  // Ignoring `text` or `parts` as an unknown key would import a conversation of empty messages.
  if (known.role && !('content' in known || known.tool_calls || known.function_call || known.refusal)) {
    throw new Malformed('it has no content.')
  }
  return known
}

function idOf(value: Json | undefined): string {
  return typeof value === 'number' ? String(value) : textOf(value)
}

function readCall(value: Json, fallbackId: string): ToolCall {
  const call = fieldsOf(value)
  const { name, arguments: given, input } = fieldsOf(call.function ?? call.custom)
  if (typeof name !== 'string') throw new Malformed(`the tool call ${quoted(value)} has no function name.`)
  const written = typeof given === 'string' ? given : JSON.stringify(given ?? { input })
  return { id: idOf(call.id) || fallbackId, name, arguments: written }
}

async function readContent(
  content: Json | undefined,
  role: Message['role'],
  context: ReadContext,
): Promise<{ text: string; content: Json | undefined; attachments?: Attachment[] }> {
  if (typeof content !== 'object' || content === null) return { text: String(content ?? ''), content }
  if (!Array.isArray(content)) {
    if (role === 'tool') return { text: JSON.stringify(content), content }
    throw new Malformed(`its content must be text or a list of parts, but is ${quoted(content)}.`)
  }
  const texts: string[] = []
  const images: Attachment[] = []
  const parts: Json[] = []
  for (const part of content) {
    const { text = fieldsOf(part).refusal ?? part, image_url } = fieldsOf(part)
    const url = fieldsOf(image_url).url ?? ''
    if (typeof url !== 'string') throw new Malformed(`an image's url must be text, but is ${quoted(url)}.`)
    const header = role === 'user' ? /^data:(image\/\w+);base64,/.exec(url) : null
    const image = header && (await context.image('image', { base64: url.slice(header[0].length) }))
    if (typeof text === 'string') texts.push(text)
    else if (!image) context.skip('unreadable images and other media')
    // The URL is dropped only if an export can write it again exactly.
    const position = image ? images.push(image) - 1 : -1
    const isExact = image?.mediaType === header?.[1] && url.length === dataUrlLength(image)
    parts.push(isExact ? { ...fieldsOf(part), image_url: { ...fieldsOf(image_url), url: position } } : part)
  }
  return { text: paragraphs(texts), content: parts, attachments: images.length > 0 ? images : undefined }
}

function dataUrlLength(image: Attachment | null | undefined): number {
  return image ? `data:${image.mediaType};base64,`.length + Math.ceil(image.bytes / 3) * 4 : -1
}

/** What an export needs, beyond the standard fields, to give the original back. */
function differences(original: Fields, standard: Fields): MessageDraft['imported'] {
  let kept: MessageDraft['imported']
  const absent: string[] = []
  for (const key of KEYS) {
    const value = original[key]
    if (value === standard[key]) continue
    if (value === undefined) absent.push(key)
    else if (JSON.stringify(value) !== JSON.stringify(standard[key])) (kept ??= {})[key] = value
  }
  return absent.length > 0 ? { ...kept, [ABSENT]: absent } : kept
}
