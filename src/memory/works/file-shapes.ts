import type { ReadonlyHistory } from '../../history/history.ts'
import { type AssistantItem, bodyOf, type ToolCall, type ToolItem } from '../../history/item.ts'
import type { Range } from '../../history/ranges.ts'
import { newestFirst } from '../../history/turns.ts'
import type { Shape } from './draft.ts'

type Reader = Pick<ReadonlyHistory, 'read'>

/** Tools differ in name, but agree well on what they call their arguments. */
const PATH = /^(?:(?:file|target|absolute|relative)_?)?(?:path|file|filename)$/i
const CONTENT = /^(?:(?:file|new)_?)?(?:contents?|text|code|body|data)$/i
const CHANGE = /^(?:old|edit|diff|patch|replace|insert|append)/i
const PART = /offset|limit|range|line|head|tail|page/i
const READS = /read|view|open|cat$|get_?file/i
/** How far a result stands from its call, at most. */
const MOST_CALLS = 32

/** What a call does to a file. */
type FileUse = { path: string } & ({ does: 'read' | 'edit' } | { does: 'write'; text: string })

/** The files that a reply's calls wrote or edited. A call that failed changed nothing. */
export function filesWrittenBy(history: Reader, item: AssistantItem): Shape[] {
  const calls = callsOf(item)
  return calls.flatMap(({ call, from, to }) => {
    const use = fileUseOf(call)
    if (!use || use.does === 'read') return []
    const result = history
      .read(item.seq + 1, item.seq + 2 + calls.length)
      .find((next) => next.role === 'tool' && next.callId === call.id)
    if (result?.role !== 'tool' || result.isError || result.denied) return []
    return { from, to, kind: 'file', name: use.path, partial: use.does === 'edit', changed: true }
  })
}

/** The file that a result holds whole, if its call read one. */
export function fileReadBy(history: Reader, item: ToolItem): Shape[] {
  if (item.isError || item.denied || !item.text) return []
  const call = newestFirst(history, [{ from: Math.max(0, item.seq - MOST_CALLS), to: item.seq }])
    .find((before) => before.role === 'assistant')
    ?.toolCalls?.find(({ id }) => id === item.callId)
  const use = call && fileUseOf(call)
  return use?.does === 'read' ? [{ from: 0, to: item.text.length, kind: 'file', name: use.path }] : []
}

/** The file that a call wrote, if a range of the body is such a call. */
export function fileWrittenAt(item: AssistantItem, range: Range): { path: string; text: string } | undefined {
  const found = callsOf(item).find(({ from, to }) => from === range.from && to === range.to)
  const use = found && fileUseOf(found.call)
  return use?.does === 'write' ? use : undefined
}

/** Each call, and where it stands in the reply's body. */
function callsOf(item: AssistantItem): (Range & { call: ToolCall })[] {
  let to = item.text.length
  return (item.toolCalls ?? []).map((call) => {
    const from = to + 1
    to += bodyOf({ role: 'assistant', text: '', toolCalls: [call] }).length
    return { call, from, to }
  })
}

function fileUseOf(call: ToolCall): FileUse | undefined {
  let input: [string, unknown][]
  try {
    input = Object.entries(JSON.parse(call.arguments)).filter(([, value]) => value !== null)
  } catch {
    return undefined
  }
  const has = (key: RegExp): boolean => input.some(([name]) => key.test(name))
  const textOf = (key: RegExp): string | undefined =>
    input.flatMap(([name, value]) => (key.test(name) && typeof value === 'string' ? value : []))[0]
  const path = textOf(PATH)?.slice(-200).toWellFormed()
  if (!path) return undefined
  const action = textOf(/^command$/) ?? call.name
  if (has(CHANGE) || CHANGE.test(action)) return { path, does: 'edit' }
  const text = textOf(CONTENT)
  if (text !== undefined) return { path, does: 'write', text }
  return READS.test(action) && !has(PART) ? { path, does: 'read' } : undefined
}
