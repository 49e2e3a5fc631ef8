import type { Item } from '../../history/item.ts'
import type { LaterWords, Pin, ProposedPins } from '../../history/pin.ts'
import { bearingOf, LINKED, mayChangeRules, type Reading, readingOf, sharedBy, withdraws } from './changes.ts'
import { lastingRulesIn, mayLast } from './lasting-rules.ts'
import { isQuotedBy, type OwnSentence, ownSentencesOf } from './own-words.ts'

const MOST_PINS = 64
/** The first rules of a conversation tend to be its ground rules, so a flood of later ones leaves them alone. */
const GROUND_RULES = 16
const MOST_LATER = 3
const SHORTEST_QUOTATION = 4

/** The standing instructions once `items` are folded, oldest first, each with the later words that bear on it. */
export function trackInstructions(
  current: readonly Pin[],
  items: readonly Item[],
  proposed?: ProposedPins,
): Pin[] {
  const rules = quotationsIn(proposed?.rules)
  const revoked = quotationsIn(proposed?.revoked)
  const read = rememberReadings()
  let pins = [...current]

  for (const item of items) {
    if (item.role !== 'user') continue
    const sentences = ownSentencesOf(item.text)
    const lasting = lastingRulesIn(sentences)
    for (const sentence of sentences) {
      const { text, said, at } = sentence
      const words = {
        itemId: item.id,
        seq: item.seq,
        text,
        ...(item.createdAt && { createdAt: item.createdAt }),
      }
      const isRule = lasting.includes(sentence) || (isQuoted(sentence, rules) && mayLast(said))
      // A rule that is given again starts afresh.
      if (isRule) pins = pins.filter((pin) => !isSameWords(pin.text, text))
      const before = pins
      if (pins.length > 0) pins = withLaterWords(pins, sentence, words, revoked, read)
      if (!isRule || pins.some((pin, index) => pin.revoked && !before[index]!.revoked)) continue
      pins.push({ id: `${item.id}:${at}`, source: 'automatic', speaker: 'user', ...words })
      if (pins.length > MOST_PINS) pins.splice(GROUND_RULES, 1)
    }
  }
  return pins
}

function withLaterWords(
  pins: Pin[],
  sentence: OwnSentence,
  words: LaterWords,
  revoked: readonly string[],
  read: (text: string) => Reading,
): Pin[] {
  const isNamed = isQuoted(sentence, revoked)
  if (!isNamed && !mayChangeRules(sentence.said)) return pins
  const later = readingOf(sentence.said)
  // Words that name no rule may mean any of them.
  const named = pins.filter((pin) => sharedBy(later, read(pin.text)) > 0)
  return pins.map((pin) => {
    if (pin.seq > words.seq) return pin
    const rule = read(pin.text)
    const isProposed = revoked.some((quote) => pin.text.includes(quote) || quote.includes(pin.text))
    const bearing = named.length === 0 || named.includes(pin) ? bearingOf(later, rule) : 0
    const isLinked = bearing >= (pin.revoked ? 1 : LINKED) || (isNamed && isProposed)
    // Within its own message, a rule is followed by remarks on it more often than by its withdrawal.
    if (!isLinked || (pin.seq === words.seq && bearing < 1)) return pin
    if (named.length === 1 && withdraws(later, rule, isProposed))
      return { ...pin, later: [words], revoked: true }
    const linked = [...(pin.later ?? []).filter(({ text }) => text !== words.text), words]
    if (linked.length > MOST_LATER) {
      // Those that the plain rules do not see were named by a model. Of equals, the first and the newest stay.
      const bearings = linked.map(({ text }) => bearingOf(read(text), rule) || 1)
      const least = Math.min(...bearings)
      const second = bearings.indexOf(least, bearings.indexOf(least) + 1)
      linked.splice(second < 0 ? bearings.indexOf(least) : second, 1)
    }
    return { ...pin, later: linked }
  })
}

function isSameWords(one: string, other: string): boolean {
  const bare = (text: string): string => text.toLowerCase().replace(/[.!。！]+$/, '')
  return bare(one) === bare(other)
}

function rememberReadings(): (text: string) => Reading {
  const readings = new Map<string, Reading>()
  return (text) => readings.get(text) ?? readings.set(text, readingOf(text)).get(text)!
}

function quotationsIn(proposed: readonly string[] = []): string[] {
  return proposed
    .slice(0, MOST_PINS)
    .map((quote) => quote.trim())
    .filter((quote) => quote.length >= SHORTEST_QUOTATION)
}

/** Whole sentences count, since a part of one can say the opposite: "use tabs" out of "never use tabs". */
function isQuoted(sentence: OwnSentence, quotations: readonly string[]): boolean {
  return quotations.some((quotation) => isQuotedBy(sentence, quotation))
}
