import { recordTokens, type RequestContext } from '../../context/request-context.ts'
import { dayOf } from '../../history/item.ts'
import { isGuess, type LaterWords, type Pin } from '../../history/pin.ts'
import { includes } from '../../history/ranges.ts'
import type { Checkpoint } from '../../history/records.ts'
import { pinsText } from '../record-text.ts'
import { followWork } from '../works/work-pins.ts'
import { isSaidBy, laterWordsOf } from './later-words.ts'

/** A speaker's tag and a date. */
const LABEL_TOKENS = 4
const DATE_TOKENS = 10
const PRIORITY = { user: 0, host: 1, automatic: 2 }

/** Every pin on an item that `head` folds (F2), oldest first. */
export function pinsFor(context: RequestContext, head: Checkpoint | undefined): Pin[] {
  if (!head) return []
  const carried = head.instructions
  const marks = context.history.pinMarks()
  const dismissed = new Set(marks.filter((mark) => mark.dismissed).map((mark) => mark.id))
  const placed = marks
    .filter((mark) => !mark.dismissed && includes(head.folded, mark.seq))
    .map((mark) => followWork(context, head, mark))
  const covers = (own: Pin, pin: Pin): boolean => own.itemId === pin.itemId && own.text.includes(pin.text)
  const found = carried.filter(
    (pin) => !pin.revoked && !dismissed.has(pin.id) && !placed.some((own) => covers(own, pin)),
  )
  const removed = carried.filter((pin) => dismissed.has(pin.id))
  const withLaterWords = (own: Pin): Pin => {
    // A rule that was said twice is tracked only where it was said last.
    const linked = carried
      .filter((pin) => pin.later && own.seq <= pin.seq && own.text.includes(pin.text))
      .flatMap((pin) => laterWordsOf(pin, carried))
    const later = linked.filter((words) => !removed.some((pin) => isSaidBy(pin, words)))
    return linked.length === 0 ? own : { ...own, later: later.length > 0 ? later : undefined }
  }
  return [...placed, ...found].map(withLaterWords).toSorted((a, b) => a.seq - b.seq)
}

/** Suspends what does not fit: guessed later words first, then automatic pins, and long ones before short (B3). */
export function fitPins(context: RequestContext, pins: readonly Pin[], budgetTokens: number): Pin[] {
  const first = pins[0]
  if (!first) return []
  const blank = { ...first, text: '', createdAt: undefined, suspended: false }
  const note = pins.some((pin) => pin.later) ? [{ ...blank, seq: -1 }] : []
  let room = budgetTokens - recordTokens(context, pinsText([{ ...blank, later: note }]))
  // A date, or later words that several pins share, is sent once.
  const paid = new Set<string>()

  function take(quotes: readonly LaterWords[]): boolean {
    const costs = new Map<string, number>()
    for (const quote of quotes) {
      costs.set(`${quote.seq} ${quote.text}`, context.count(quote.text) + LABEL_TOKENS)
      if (quote.createdAt) costs.set(dayOf(quote)!, DATE_TOKENS)
    }
    const cost = [...costs].reduce((sum, [key, tokens]) => sum + (paid.has(key) ? 0 : tokens), 0)
    if (cost > room) return false
    room -= cost
    for (const key of costs.keys()) paid.add(key)
    return true
  }

  const kept = pins
    .map((pin) => ({ pin, tokens: context.count(pin.text) }))
    .toSorted((a, b) => PRIORITY[a.pin.source] - PRIORITY[b.pin.source] || a.tokens - b.tokens)
    .flatMap(({ pin }) => (take([pin, ...(pin.later ?? []).filter((words) => !isGuess(words))]) ? pin : []))
  const guesses = kept.flatMap((pin) => pin.later ?? []).filter(isGuess)
  const unsent = guesses.toSorted((a, b) => b.bearing! - a.bearing!).filter((words) => !take([words]))
  return pins.map((pin) => {
    if (!kept.includes(pin)) return { ...pin, suspended: true }
    const later = pin.later?.map((words) => (unsent.includes(words) ? { ...words, suspended: true } : words))
    return later ? { ...pin, later } : pin
  })
}
