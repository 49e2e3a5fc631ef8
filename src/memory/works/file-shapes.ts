import type { ReadonlyHistory } from '../../history/history.ts'
import { bodyOf, type AssistantItem, type ToolCall, type ToolItem } from '../../history/item.ts'
import { newestFirst } from '../../history/turns.ts'
import type { Shape } from './draft.ts'

type Reader = Pick<ReadonlyHistory, 'read'>

/** Tools differ in name, but agree well on what they call their arguments. */
const PATH = /^(?:(?:file|target|absolute|relative)_?)?(?:path|file|filename|name)$/i
const CONTENT = /^(?:(?:file|new)_?)?(?:contents?|text|code|body|data)$/i
const CHANGE = /^(?:old|edits?$|diff|patch|replace|insert|append)/i
const PART = /offset|limit|range|line|head|tail|page/i
const READS = /read|view|open|cat$|get_?file/i
/** How far a result stands from its call, at most. */
const MOST_CALLS = 32

/** The files that a reply's calls wrote or edited. A call that failed changed nothing. */
export function filesWrittenBy(history: Reader, item: AssistantItem): Shape[] {
  const calls = item.toolCalls ?? []
  const shapes: Shape[] = []
  let end = item.text.length
  for (const call of calls) {
    const from = end + 1
    end += bodyOf({ role: 'assistant', text: '', toolCalls: [call] }).length
    const { path, keys } = fileArgumentsOf(call)
    const isEdit = keys.some((key) => CHANGE.test(key)) || CHANGE.test(call.name)
    if (!path || !(isEdit || keys.some((key) => CONTENT.test(key)))) continue
    const result = history
      .read(item.seq + 1, item.seq + 2 + calls.length)
      .find((next) => next.role === 'tool' && next.callId === call.id)
    if (result?.role !== 'tool' || result.isError || result.denied) continue
    shapes.push({ from, to: end, kind: 'file', name: path, partial: isEdit, changed: true })
  }
  return shapes
}

/** The file that a result holds whole, if its call read one. */
export function fileReadBy(history: Reader, item: ToolItem): Shape[] {
  if (item.isError || item.denied || !item.text) return []
  const call = newestFirst(history, [{ from: Math.max(0, item.seq - MOST_CALLS), to: item.seq }])
    .find((before) => before.role === 'assistant')
    ?.toolCalls?.find(({ id }) => id === item.callId)
  if (!call) return []
  const { path, keys, input } = fileArgumentsOf(call)
  const readsWhole =
    (READS.test(call.name) || input.command === 'view') && !keys.some((key) => PART.test(key))
  return path && readsWhole ? [{ from: 0, to: item.text.length, kind: 'file', name: path }] : []
}

/** What a call wrote, with its line ends and quotes as the file has them, if the range is such a call. */
export function contentWrittenAt(item: AssistantItem, from: number, to: number): string | undefined {
  let end = item.text.length
  for (const call of item.toolCalls ?? []) {
    const start = end + 1
    end += bodyOf({ role: 'assistant', text: '', toolCalls: [call] }).length
    if (start !== from || end !== to) continue
    const { path, keys, input } = fileArgumentsOf(call)
    if (!path || keys.some((key) => CHANGE.test(key))) return undefined
    return keys
      .filter((key) => CONTENT.test(key))
      .map((key) => input[key])
      .find((value) => typeof value === 'string')
  }
  return undefined
}

function fileArgumentsOf(call: ToolCall): { path?: string; keys: string[]; input: Record<string, unknown> } {
  let input: Record<string, unknown> = {}
  try {
    input = Object(JSON.parse(call.arguments))
  } catch {
    // Arguments that are not JSON name no file.
  }
  const keys = Object.keys(input).filter((key) => input[key] !== null)
  const path = keys
    .filter((key) => PATH.test(key) && (key !== 'name' || /file/i.test(call.name)))
    .map((key) => input[key])
    .find((value) => typeof value === 'string')
  return { path: path?.slice(-200).toWellFormed(), keys, input }
}
