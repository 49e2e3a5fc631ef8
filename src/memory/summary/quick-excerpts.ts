import { dayOf, type Message } from '../../history/item.ts'
import { speakerPartsOf, type SpeakerPart } from '../../history/speakers.ts'
import { sentencesOf, type Sentence } from '../../text/sentences.ts'
import { withoutLabels } from '../loss/details.ts'
import { callText, outcomesOf } from './quick-tool-rounds.ts'
import { worthOf } from './quick-worth.ts'

/** One record of the summary. Its excerpts share the opening, such as `- [2025-03-01] User: `. */
export interface Line {
  opening: string
  /** Which item or earlier record it comes from, counted from the oldest. */
  position: number
}

export interface Excerpt {
  line: Line
  /** Its place among the sentences of its line. */
  order: number
  text: string
  /** At zero, it is left out. */
  worth: number
}

const SPEAKERS: Record<
  SpeakerPart['speaker'],
  { label: string; weight: number; read: number; most: number }
> = {
  user: { label: 'User', weight: 1, read: 6000, most: 40 },
  system: { label: 'System', weight: 0.8, read: 2000, most: 8 },
  assistant: { label: 'Assistant', weight: 0.6, read: 1600, most: 8 },
  tool: { label: 'Tool output', weight: 0.25, read: 1800, most: 2 },
  attachment: { label: 'Attachment', weight: 0.4, read: 1200, most: 3 },
}
const BY_KIND: Record<Sentence['kind'], number> = {
  prose: 1,
  listed: 0.9,
  quoted: 0.5,
  heading: 0.3,
  code: 0.1,
}
const ERROR_WEIGHT = 0.6
/** A long message is worth more than a short one, but not in proportion. */
const TYPICAL_LENGTH = 600

export const oneLine = (text: string): string => text.replace(/[\s\u0085]+/g, ' ')

const clipped = (text: string, length: number): string =>
  oneLine(text.length > length ? `${text.slice(0, length).replace(/\p{Cs}$/u, '')}…` : text)

/** The sentences of a message that could go into a summary. The work is bounded, however long it is. */
export function excerptsOf(item: Message, position: number): Excerpt[] {
  const day = dayOf(item)
  const calls = item.role === 'assistant' ? (item.toolCalls ?? []) : []
  const parts = speakerPartsOf(item.role === 'assistant' ? { ...item, toolCalls: [] } : item)
  return parts.flatMap(({ speaker, source, text }) => {
    const { label, weight, read, most } = SPEAKERS[speaker]
    const from = source === undefined ? label : `${label} (${clipped(source, 60)})`
    const line = { opening: `- ${day ? `[${day}] ` : ''}${from}: `, position }
    const share =
      (item.role === 'tool' && item.isError ? ERROR_WEIGHT : weight) *
      Math.min(1, TYPICAL_LENGTH / text.length) ** (speaker === 'user' ? 0.1 : 0.35)
    const sentences =
      item.role === 'tool' ? outcomesOf(item, sentencesAtEnds(text, read)) : sentencesAtEnds(text, read)
    const pieces = sentences.map((sentence) => ({
      text: `${sentence.kind === 'quoted' ? '> ' : ''}${oneLine(sentence.text)}`,
      worth: share * BY_KIND[sentence.kind] * worthOf(withoutLabels(sentence.text)),
    }))
    for (const call of calls) {
      const called = `Called ${clipped(callText(call), 160)}`
      pieces.push({ text: called, worth: SPEAKERS.tool.weight * worthOf(called) })
    }
    if (speaker === 'attachment' && pieces.length === 0) pieces.push({ text: 'attached.', worth: 2 })
    return pieces
      .map((piece, order) => ({ ...piece, line, order }))
      .toSorted((a, b) => b.worth - a.worth)
      .slice(0, most)
  })
}

/** The start of a long text, and its last paragraph: that is where a request or a conclusion stands. */
function sentencesAtEnds(text: string, length: number): Sentence[] {
  if (text.length <= length) return [...sentencesOf(text)]
  const start = [...sentencesOf(text.slice(0, length))]
  const end = text.slice(Math.max(length, text.length - length / 3))
  const paragraph = end.slice(end.trimEnd().lastIndexOf('\n\n') + 1)
  const closing = paragraph.includes('```') ? [] : [...sentencesOf(paragraph)]
  // The sentences on either side of the gap are cut short.
  return [...start.slice(0, Math.max(1, start.length - 1)), ...closing.slice(paragraph === end ? 1 : 0)]
}

const OPENING =
  /^(?:[-*•] +)?(\[[^\]]{1,30}\] )?((?:User|Assistant|System|(?:Tool output|Attachment) \(.{0,80}?\)): )?/

/** The records of an earlier summary. One that a model wrote is already condensed, so it counts for more. */
export function excerptsOfSummary(summary: string): Excerpt[] {
  return summary.split(/[\r\n]+/).flatMap((record, position) => {
    const [marks = '', day = '', from = ''] = OPENING.exec(record.trim()) ?? []
    const line = { opening: `- ${day}${from}`, position }
    const text = record.trim().slice(marks.length)
    const weight = Object.values(SPEAKERS).find(({ label }) => from.startsWith(label))?.weight
    const pieces =
      text.length > TYPICAL_LENGTH ? [...sentencesOf(text)].map((sentence) => sentence.text) : [text]
    return pieces.filter(Boolean).map((piece, order) => ({
      line,
      order,
      text: piece,
      worth: weight ? weight * worthOf(piece) : 2 + worthOf(piece),
    }))
  })
}
