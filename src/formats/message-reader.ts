import type { Attachment, Json, MessageDraft } from '../history/item.ts'
import { type Fields, fieldsOf, isFields, paragraphs, textOf } from '../messages/fields.ts'
import type { ReadItem } from '../messages/format.ts'
import { type FormatName, FORMATS } from '../messages/formats.ts'
import type { ReadContext } from './read-context.ts'

export type Row = Pick<MessageDraft, 'externalId' | 'createdAt'>

const ROLES = new Map(
  Object.entries({
    system: ['system', 'developer'],
    user: ['user', 'human'],
    assistant: ['assistant', 'ai', 'model'],
    tool: ['tool', 'function'],
  }).flatMap(([role, spellings]) => spellings.map((spelling) => [spelling, role] as const)),
)

export function roleNamed(spelling: unknown): string | undefined {
  return ROLES.get(textOf(spelling).trim().toLowerCase())
}

/** Reads the messages of one conversation through the converter of their shape, and counts what that leaves out. */
export class MessageReader {
  readonly context: ReadContext
  readonly #toolNames = new Map<string, string>()
  /** The unanswered calls of the newest reply. A result that names no call answers the oldest. */
  #openCalls = new Set<string>()

  constructor(context: ReadContext) {
    this.context = context
  }

  /** `label` is unique to the message. It names the calls that have no id. */
  read(format: FormatName, message: Fields, label: string): ReadItem[] {
    const key = FORMATS[format].partsKey
    const parts = message[key]
    const current = Array.isArray(parts)
      ? { ...message, [key]: parts.map((part) => (isFields(part) ? asClientPart(part, format) : part)) }
      : message
    const items = FORMATS[format].read(current)
    let calls = 0
    for (const item of items) {
      this.#pairCalls(item.draft, () => `${label}_${calls++}`)
      this.#addFiles(item)
      this.context.skip('parts of an unknown kind', item.unknown.length)
      this.context.skip('summaries made by another program', item.providerSummaryAt.length)
    }
    return items
  }

  /** A message in Anthropic's blocks, which is what the readers of other programs' exports translate into. */
  blocks(
    role: string,
    content: Json,
    row: Row,
    more: { model?: string; files?: Attachment[] } = {},
  ): MessageDraft[] {
    return this.read('anthropic', { role, content }, row.externalId ?? 'call').map(({ draft }) => {
      if (draft.role === 'assistant' && more.model) draft.model = more.model
      if (draft.role === 'user' && more.files?.length)
        draft.attachments = [...(draft.attachments ?? []), ...more.files]
      return Object.assign(draft, row)
    })
  }

  #pairCalls(draft: MessageDraft, newId: () => string): void {
    if (draft.role === 'assistant') {
      for (const call of draft.toolCalls ?? []) {
        const fallback = newId()
        this.#toolNames.set((call.id ||= fallback), call.name)
      }
      this.#openCalls = new Set(draft.toolCalls?.map((call) => call.id))
    } else if (draft.role === 'tool') {
      draft.callId ||= this.#openCalls.values().next().value ?? ''
      draft.toolName = this.#toolNames.get(draft.callId) ?? (draft.toolName || 'tool')
      this.#openCalls.delete(draft.callId)
    }
  }

  #addFiles({ draft, files }: ReadItem): void {
    for (const { name, content } of files) {
      if (draft.role === 'user') (draft.attachments ??= []).push(this.context.file(name, content))
      else if (content && 'text' in content) draft.text = paragraphs([draft.text, content.text])
      else this.context.skip('images and files in replies or tool results')
    }
  }
}

/** In a record of the past, a tool that the provider ran is like any other. Older spellings are brought up to date. */
function asClientPart(part: Fields, format: FormatName): Fields {
  const type = textOf(part.type)
  if (format === 'anthropic' && type.endsWith('tool_use')) return { ...part, type: 'tool_use' }
  if (format === 'anthropic' && type.endsWith('tool_result'))
    return { ...part, type: 'tool_result', content: [part.content ?? []].flat().map(resultBlock) }
  if (type === 'reasoning') return { ...part, text: part.text ?? part.reasoning }
  if (type === 'tool-invocation') {
    const { args, result, ...call } = fieldsOf(part.toolInvocation)
    const state = call.state === 'result' ? 'output-available' : 'input-available'
    return { ...call, type: 'dynamic-tool', state, input: args, output: result }
  }
  if (/^(?:tool-|dynamic-tool)/.test(type)) {
    const output = 'result' in part ? { type: 'json', value: part.result } : part.output
    return { ...part, providerExecuted: false, input: part.input ?? part.args, output }
  }
  return typeof part.text === 'string' && type !== 'refusal' ? { ...part, type: 'text' } : part
}

/** Search results and other structured output become text. */
function resultBlock(block: Json): Json {
  const { type, title, url, text } = fieldsOf(block)
  const isFile = (type === 'image' || type === 'document') && fieldsOf(block).source
  if (typeof block === 'string' || isFile) return block
  return paragraphs([title, url, text].map(textOf)) || (text === '' ? '' : JSON.stringify(block))
}

/** A tool call and its result, if it has one, as blocks. Some programs store the arguments as JSON text. */
export function toolBlocks(id: unknown, name: unknown, input: Json | undefined, output?: Json): Fields[] {
  const call = { type: 'tool_use', id: textOf(id), name: textOf(name) || 'tool', input: parsed(input || {}) }
  if (output === undefined || output === null) return [call]
  return [call, { type: 'tool_result', tool_use_id: call.id, content: output }]
}

/** The value that a text spells in JSON, or else the text. */
export function parsed(value: Json): Json {
  try {
    return typeof value === 'string' ? (JSON.parse(value) as Json) : value
  } catch {
    return value
  }
}
