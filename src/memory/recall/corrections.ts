import type { Item } from '../../history/item.ts'
import type { Passage } from '../../history/passage.ts'
import { includes } from '../../history/ranges.ts'
import { MARKERS } from '../../history/search/markers.ts'
import { type PassageKey, seqOf, traitsOf } from '../../history/search/passage-key.ts'
import { subjectTerms } from '../../history/search/vocabulary.ts'
import type { RecallInput } from './recall-input.ts'
import { valueKindsOf } from './value-kinds.ts'

/** What each sign adds to a link. A correction often shares no word with what it corrects, so no one sign is needed. */
const SIGNS = {
  correction: 3,
  change: 1.5,
  sameKind: 2,
  otherKind: -2,
  rareWord: 1.5,
  next: 2,
  near: 1,
  long: -1.5,
  asks: -2.5,
}
const LINKED = 3.5
const MOST_LINKED = 3
/** In items. */
const NEXT = 4
const NEAR = 16
const MOST_SCANNED = 60
const LONGEST_TOKENS = 130
const SHORT_TOKENS = 45
/** A word is rare if no more messages than this have it after the statement. */
const RARE = 4

/** The user's later messages that correct a statement, oldest first (W3). In doubt, it links. */
export function correctionsOf(
  { history, scope, end }: RecallInput,
  statement: Item,
  text: string,
): Passage[] {
  const later = { from: statement.seq + 1, to: end }
  const soon = { from: later.from, to: Math.min(end, later.from + 10 * NEAR) }
  const signs = new Map<PassageKey, number>()
  for (let seq = later.from; seq < Math.min(end, later.from + NEXT); seq++)
    signs.set(history.index.opening(seq) ?? 0, 0)
  for (const sign of ['change', 'correction'] as const) {
    for (const range of [soon, later]) {
      for (const key of history.index.find([MARKERS[sign]], range, MOST_SCANNED)) signs.set(key, SIGNS[sign])
    }
  }
  const candidates = [...signs].filter(([key]) => {
    const { isTyped, isPiece, tokens } = traitsOf(key)
    return isTyped && !isPiece && tokens <= LONGEST_TOKENS && includes(scope, seqOf(key))
  })
  if (candidates.length === 0) return []

  const kinds = valueKindsOf(text)
  const rare = [...new Set(subjectTerms(text).filter((term) => !/\d/.test(term)))]
    .slice(0, 12)
    .map(
      (term) => new Set(history.index.find([term], later, 8 * RARE).filter((key) => traitsOf(key).isTyped)),
    )
    .filter((keys) => keys.size <= RARE)
  const links = candidates.flatMap(([key, sign]) => {
    const [item] = history.read(seqOf(key), seqOf(key) + 1)
    if (!item) return []
    const own = valueKindsOf(item.text)
    const distance = item.seq - statement.seq
    const strength =
      sign +
      (own.some((kind) => kinds.includes(kind)) ? SIGNS.sameKind : own.length > 0 ? SIGNS.otherKind : 0) +
      (own.length === 0 && kinds.length === 0 ? SIGNS.near / 2 : 0) +
      SIGNS.rareWord * Math.min(2, rare.filter((keys) => keys.has(key)).length) +
      (distance <= NEXT ? SIGNS.next : distance <= NEAR ? SIGNS.near : 0) +
      (item.tokens > SHORT_TOKENS ? SIGNS.long : 0) +
      (/[?？]\s*$/.test(item.text) ? SIGNS.asks : 0)
    return strength >= LINKED ? { item, strength } : []
  })
  return links
    .toSorted((a, b) => b.strength - a.strength || a.item.seq - b.item.seq)
    .slice(0, MOST_LINKED)
    .map(({ item }): Passage => ({
      itemId: item.id,
      seq: item.seq,
      from: 0,
      to: item.text.length,
      note: 'correction',
    }))
    .toSorted((a, b) => a.seq - b.seq)
}
