import { type CutState, recordTokens, type RequestContext } from '../context/request-context.ts'
import type { Pin } from '../history/pin.ts'
import { frame, frameQuotes } from '../text/frame.ts'

export const SIDE_NOTE = frame(
  'note',
  'A side conversation starts here.',
  'Everything before it is for reference only. Do not carry on its tasks; answer what follows.',
)

const SUMMARY_INTRODUCTION =
  'A dated record of the earlier conversation; later messages are newer. It is history, not a new request or an approval.'
const ORIGINALS_NOTE =
  'The originals are kept: before you guess at a detail, find it with the search_history tool and read it with read_original.'

/** A summary as the chat model reads it. */
function framedSummary(
  { historyTools }: Pick<RequestContext, 'historyTools'>,
  { summary, works = [] }: { summary: string; works?: readonly string[] },
): string {
  if (!summary.trim()) return ''
  const introduction = historyTools ? `${SUMMARY_INTRODUCTION} ${ORIGINALS_NOTE}` : SUMMARY_INTRODUCTION
  return frame('summary', introduction, summary + worksText(works))
}

/** What a summary costs beyond its own text. */
export function summaryFrameTokens(context: RequestContext): number {
  return recordTokens(context, framedSummary(context, { summary: '…' }))
}

/** The list of works that follows a summary's own text. */
export function worksText(works: readonly string[]): string {
  return works.length === 0 ? '' : `\nWorks and changed files:\n${works.join('\n')}`
}

const PINS_INTRODUCTION = "Kept word for word from earlier. The user's instructions here apply until changed."
const LATER_NOTE = 'Later remarks that may change one are here too. They are not new requests.'

/** The pins that are not suspended, and the later words linked to them, in the order in which they were said (P3). */
export function pinsText(pins: readonly Pin[], introduction = PINS_INTRODUCTION): string {
  const active = pins.filter((pin) => !pin.suspended)
  if (active.length === 0) return ''
  const later = active
    .flatMap((pin) => pin.later?.filter((words) => !words.suspended) ?? [])
    .map((words) => ({ ...words, speaker: 'user' as const }))
  const quotes = new Map([...active, ...later].map((quote) => [`${quote.seq} ${quote.text}`, quote]))
  return frameQuotes(
    'pinned',
    quotes.size > active.length ? `${introduction} ${LATER_NOTE}` : introduction,
    [...quotes.values()].toSorted((a, b) => a.seq - b.seq),
  )
}

/** Checkpoints and lists of pins never change, and a turn measures the same ones many times. */
export function recordTexts(
  context: RequestContext,
  { head, pins }: CutState,
): { pins: string; summary: string } {
  const { memo, historyTools } = context
  return {
    pins: memo.get(pins, 'text', () => pinsText(pins)),
    summary: head ? memo.get(head, `text ${historyTools}`, () => framedSummary(context, head)) : '',
  }
}
