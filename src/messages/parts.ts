import type { Json, Message, MessageDraft, ToolCall } from '../history/item.ts'
import { type Fields, isFields, paragraphs } from './fields.ts'
import type { ReadItem } from './format.ts'
import type { HostFile } from './host-file.ts'
import { at, Malformed, quoted } from './malformed.ts'

/** What a part of an outside message means, whatever its shape calls it. */
export type Meaning =
  | { kind: 'text'; text: string }
  | { kind: 'reasoning'; text: string; bound?: boolean }
  | { kind: 'file'; file: HostFile }
  | { kind: 'call'; call: ToolCall }
  | { kind: 'result'; callId: string; toolName: string; isError: boolean; output: Meaning[] }
  | { kind: 'provider-summary' }
  | { kind: 'unknown'; part: Fields }

export function messageFields(message: unknown): Fields {
  if (isFields(message)) return message
  throw new Malformed(`it must be an object with a role, but is ${quoted(message)}.`)
}

export function roleOf<Role extends string>({ role }: Fields, roles: readonly Role[]): Role {
  if (roles.includes(role as Role)) return role as Role
  const choices = `${roles.slice(0, -1).join(', ')} or ${roles.at(-1)}`
  throw new Malformed(`its role must be ${choices}, but is ${quoted(role)}.`)
}

export function textField(fields: Fields, key: string): string {
  const value = fields[key]
  if (typeof value === 'string') return value
  throw new Malformed(`its ${key} must be text, but is ${quoted(value)}.`)
}

/** Plain text counts as one text part. */
export function partsOf(fields: Fields, key: string): Fields[] {
  const value = fields[key]
  if (!Array.isArray(value) && typeof value !== 'string')
    throw new Malformed(`its ${key} must be text or a list of parts, but is ${quoted(value)}.`)
  return [value].flat().map((part) => {
    if (typeof part === 'string') return { type: 'text', text: part }
    if (isFields(part)) return part
    throw new Malformed(`its ${key} must hold only parts, but holds ${quoted(part)}.`)
  })
}

/** The meanings of each part, by position. */
export function readParts(fields: Fields, key: string, read: (part: Fields) => Meaning[]): Meaning[][] {
  return partsOf(fields, key).map((part, index) => {
    try {
      return read(part)
    } catch (error) {
      throw at(`${key}[${index}]`, error)
    }
  })
}

/** A copy of the message with `changes` in the part at `position`. */
export function withPart(message: Fields, key: string, position: number, changes: Fields): Fields {
  const parts = partsOf(message, key)
  return { ...message, [key]: parts.with(position, { ...parts[position], ...changes }) }
}

export function jsonText(value: Json | undefined): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '')
}

/** What the speaker said, if anything, and then each tool result. */
export function itemsOf(piece: Fields, role: Message['role'], parts: readonly Meaning[][]): ReadItem[] {
  const said = emptyItem(piece, { role: role === 'tool' ? 'user' : role, text: '' })
  const results: ReadItem[] = []
  let speaks = false
  for (const [position, meanings] of parts.entries()) {
    for (const meaning of meanings) {
      if (meaning.kind !== 'result') {
        add(said, meaning, position)
        speaks ||= meaning.kind !== 'unknown'
        continue
      }
      const { callId, toolName, isError, output } = meaning
      const result = emptyItem(piece, {
        role: 'tool',
        text: '',
        callId,
        toolName,
        ...(isError && { isError }),
      })
      for (const inner of output) add(result, inner, position)
      results.push({ ...result, resultAt: position })
    }
  }
  if (role !== 'tool' && (speaks || results.length === 0)) return [said, ...results]
  results[0]?.unknown.push(...said.unknown)
  return results
}

function emptyItem(piece: Fields, draft: MessageDraft): ReadItem {
  return { draft, piece, files: [], unknown: [], boundAt: [], providerSummaryAt: [] }
}

function add(item: ReadItem, meaning: Meaning, position: number): void {
  const { draft } = item
  if (meaning.kind === 'text') draft.text = paragraphs([draft.text, meaning.text])
  else if (meaning.kind === 'file') item.files.push({ ...meaning.file, at: position })
  else if (meaning.kind === 'unknown') item.unknown.push(meaning.part)
  else if (meaning.kind === 'provider-summary') item.providerSummaryAt.push(position)
  else if (draft.role !== 'assistant' || meaning.kind === 'result')
    throw new Malformed(`a ${draft.role} message cannot hold a part of the kind "${meaning.kind}".`)
  else if (meaning.kind === 'call') (draft.toolCalls ??= []).push(meaning.call)
  else {
    if (meaning.text) (draft.reasoning ??= []).push({ text: meaning.text })
    if (meaning.bound) item.boundAt.push(position)
  }
}
