import type { Attachment, Json, MessageDraft } from '../history/item.ts'
import { type Fields, fieldsOf, isFields, textOf } from '../messages/fields.ts'
import type { ReadItem } from '../messages/format.ts'
import { formatOf } from '../messages/formats.ts'
import { at, Malformed, quoted } from '../messages/malformed.ts'
import { readDate } from './dates.ts'
import { MessageReader, roleNamed } from './message-reader.ts'
import type { ImportedChat } from './message-tree.ts'
import { ABSENT, standardFields } from './plain-export.ts'
import type { ReadContext } from './read-context.ts'

/** The keys of chat completions, whose values an export gives back unchanged. */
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
const KEY_SPELLINGS = new Map([...KEYS, 'parts', 'metadata'].map((key) => [key.toLowerCase(), key]))

/** Collects a line of messages into one conversation. Each may have any shape that has a converter. */
export class PlainChat {
  readonly #reader: MessageReader
  readonly #nodes: ImportedChat['nodes'] = []
  #count = 0

  constructor(context: ReadContext) {
    this.#reader = new MessageReader(context)
  }

  add(value: Json): void {
    this.#count++
    if (isBlank(value)) return this.#reader.context.skip('empty messages')
    try {
      for (const message of this.#read(value)) this.#nodes.push({ parent: this.#nodes.length - 1, message })
    } catch (error) {
      throw at(`message ${this.#count}`, error)
    }
  }

  finish(): ImportedChat {
    return { kind: 'chat', title: '', nodes: this.#nodes, shown: this.#nodes.length - 1 }
  }

  #read(value: Json): MessageDraft[] {
    const original = knownFields(value)
    const role = roleNamed(original.role)
    if (!role) {
      throw new Malformed(
        `its role must be system, user, assistant or tool, but is ${quoted(original.role)}.`,
      )
    }
    const format = formatOf(original) ?? 'chat-completions'
    const message = { ...original, role, content: contentOf(original, role) }
    const items = this.#reader.read(format, message, `call_${this.#count}`)
    const createdAt = readDate(original.createdAt ?? fieldsOf(original.metadata).createdAt)
    for (const item of items) {
      const { draft } = item
      if (createdAt) draft.createdAt = createdAt
      if (typeof original.id === 'string' || typeof original.id === 'number')
        draft.externalId = `${original.id}`
      if (format !== 'chat-completions') continue
      const content = withoutImageUrls(original.content, item)
      const imported = differences({ ...original, content }, standardFields(draft))
      if (imported) draft.imported = imported
    }
    if (items.length === 0) this.#reader.context.skip('empty messages')
    return items.map((item) => item.draft)
  }
}

/** An object with `messages`. Anthropic and the AI SDK keep the system prompt beside them. */
export function readMessageList(source: Fields, context: ReadContext): ImportedChat {
  const lowered = Object.fromEntries(Object.entries(source).map(([key, value]) => [key.toLowerCase(), value]))
  const { messages, title, instructions, system = instructions } = { ...lowered, ...source }
  if (!Array.isArray(messages)) throw new Malformed(`"messages" must be a list, but is ${quoted(messages)}.`)
  const chat = new PlainChat(context)
  for (const message of messages) chat.add(message)
  const read = { ...chat.finish(), title: textOf(title) }
  const text = [system ?? []].flat().map((part) => textOf(part) || textOf(fieldsOf(part).text))
  if (!text.some(Boolean)) return read
  const opening = { parent: -1, message: { role: 'system' as const, text: text.join('\n\n') } }
  const nodes = [opening, ...read.nodes.map((node) => ({ ...node, parent: node.parent + 1 }))]
  return { ...read, nodes, shown: nodes.length - 1 }
}

/** In any letter case. */
export function hasKey(value: Fields, key: string): boolean {
  return key in value || Object.keys(value).some((spelled) => spelled.toLowerCase() === key)
}

export function isBlank(value: Json): boolean {
  return value === null || (isFields(value) && Object.keys(value).length === 0)
}

function knownFields(value: Json): Fields {
  if (!isFields(value))
    throw new Malformed(`it must be an object with a role and content, but is ${quoted(value)}.`)
  const known: Fields = {}
  for (const spelled of Object.keys(value)) {
    const key = KEY_SPELLINGS.get(spelled.toLowerCase())
    if (key && (key === spelled || !(key in value))) known[key] = value[spelled]
  }
  // Ignoring `text` as an unknown key would import a conversation of empty messages.
  const saysSomething = known.parts || known.tool_calls || known.function_call || known.refusal
  if (known.role && !('content' in known || saysSomething)) throw new Malformed('it has no content.')
  return known
}

/** Files hold numbers as content, and objects as results, which no provider would take. */
function contentOf({ content = null }: Fields, role: string): Json {
  if (typeof content !== 'object') return String(content)
  return role === 'tool' && isFields(content) ? JSON.stringify(content) : content
}

/** An image is stored once, as an attachment. If an export can write its URL again exactly, its position replaces that. */
function withoutImageUrls(content: Json | undefined, { draft, files }: ReadItem): Json | undefined {
  if (!Array.isArray(content)) return content
  const parts = [...content]
  for (const [position, file] of ((draft.role === 'user' && draft.attachments) || []).entries()) {
    const part = fieldsOf(parts[files[position]!.at])
    const image = fieldsOf(part.image_url)
    if (isUrlOf(file, textOf(image.url)))
      parts[files[position]!.at] = { ...part, image_url: { ...image, url: position } }
  }
  return parts
}

function isUrlOf(file: Attachment, url: string): boolean {
  const header = `data:${file.mediaType};base64,`
  return (
    file.kind === 'image' &&
    url.startsWith(header) &&
    url.length === header.length + Math.ceil(file.bytes / 3) * 4
  )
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
