import type { Provenance, WindowSource } from '../../src/history/records.ts'
import type { RequestParts } from '../../src/request/request.ts'
import type { ItemView } from '../store/index.ts'

let numbers: Intl.NumberFormat | undefined
let dates: Intl.DateTimeFormat | undefined

export function formatNumber(value: number): string {
  return (numbers ??= new Intl.NumberFormat('en')).format(value)
}

/** A count with its noun, such as "1 message" or "1,200 messages". */
export function countOf(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`
}

/** Empty for a date that is absent or cannot be read, as an imported one may be. */
export function formatDate(iso: string | undefined): string {
  const time = Date.parse(iso ?? '')
  if (Number.isNaN(time)) return ''
  return (dates ??= new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' })).format(
    time,
  )
}

/** The parts of a request, in the order in which they are sent. */
export const PARTS: [keyof RequestParts, string][] = [
  ['system', 'System'],
  ['pins', 'Pins'],
  ['summary', 'Summary'],
  ['tail', 'Word for word'],
  ['recall', 'Recall'],
]

/** Where a window size came from, in words that follow the number. */
export const WINDOW_SOURCES: Record<WindowSource, string> = {
  user: 'set by you',
  server: 'reported by the server',
  catalogue: 'from the catalogue',
  learned: 'learned from the server',
  conversation: 'set for this conversation',
  assumed: 'assumed',
}

export const AUTHORS: Record<Provenance['author'], string> = {
  model: 'Model summary',
  quick: 'Quick summary',
  user: 'Edited summary',
}

export const SPEAKERS: Record<ItemView['role'] | 'host', string> = {
  user: 'You',
  assistant: 'Assistant',
  system: 'System',
  tool: 'Tool',
  host: 'App',
  compaction: 'Compaction',
  erased: 'Deleted message',
}

/** A conversation's title, or what stands for it until it has one. */
export function titleOf({ title }: { title: string }): string {
  return title || 'New conversation'
}
