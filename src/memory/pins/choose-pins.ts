import { includes } from '../../history/ranges.ts'
import type { Checkpoint } from '../../history/records.ts'
import type { Pin } from '../../history/pin.ts'
import { recordTokens } from '../../context/request-context.ts'
import { pinsText } from '../record-text.ts'
import type { RequestContext } from '../../context/request-context.ts'
import { unrevokedPins } from './tail-revocations.ts'

/** A speaker's tag and a date. */
const LABEL_TOKENS = 4
const DATE_TOKENS = 10
const PRIORITY = { user: 0, host: 1, automatic: 2 }

/** Every pin on an item that `head` folds (F2), oldest first. */
export function pinsFor(
  context: RequestContext,
  head: Checkpoint | undefined,
  carried = head && unrevokedPins(context, head),
): Pin[] {
  if (!head || !carried) return []
  const marks = context.history.pinMarks()
  const dismissed = new Set(marks.filter((mark) => mark.dismissed).map((mark) => mark.id))
  const placed = marks.filter((mark) => !mark.dismissed && includes(head.folded, mark.seq))
  const isCovered = (pin: Pin): boolean =>
    placed.some((own) => own.itemId === pin.itemId && own.text.includes(pin.text))
  const found = carried.filter((pin) => !dismissed.has(pin.id) && !isCovered(pin))
  return [...placed, ...found].toSorted((a, b) => a.seq - b.seq)
}

/** Suspends what does not fit: automatic pins first, and long ones before short, so that the most are kept (B3). */
export function fitPins(context: RequestContext, pins: readonly Pin[], budgetTokens: number): Pin[] {
  const first = pins[0]
  if (!first) return []
  const sized = pins.map((pin) => ({ pin, tokens: context.count(pin.text) + LABEL_TOKENS }))
  const days = new Set<string | undefined>([undefined])
  const kept = new Set<Pin>()
  let room =
    budgetTokens -
    recordTokens(context, pinsText([{ ...first, text: '', createdAt: undefined, suspended: false }]))
  for (const { pin, tokens } of sized.toSorted(
    (a, b) => PRIORITY[a.pin.source] - PRIORITY[b.pin.source] || a.tokens - b.tokens,
  )) {
    const day = pin.createdAt?.slice(0, 10)
    const cost = tokens + (days.has(day) ? 0 : DATE_TOKENS)
    if (cost > room) continue
    room -= cost
    days.add(day)
    kept.add(pin)
  }
  return pins.map((pin) => (kept.has(pin) ? pin : { ...pin, suspended: true }))
}
