import type { Item } from '../../history/item.ts'
import type { LaterWords, Pin, ProposedPins } from '../../history/pin.ts'
import { bearingOf, LINKED, mayChangeRules, type Reading, readingOf, sharedBy, withdraws } from './changes.ts'
import { lastingRulesIn, mayLast } from './lasting-rules.ts'
import { type OwnSentence, ownSentencesOf, sentencesQuoted } from './own-words.ts'

const MOST_PINS = 64
/** The first rules of a conversation tend to be its ground rules, so a flood of later ones leaves them alone. */
const GROUND_RULES = 16
const MOST_LATER = 3

/** The standing instructions once `items` are folded, oldest first, each with the later words that bear on it. */
export function trackInstructions(
  current: readonly Pin[],
  items: readonly Item[],
  proposed?: ProposedPins,
): Pin[] {
  const read = rememberReadings()
  let pins = [...current]

  for (const item of items) {
    if (item.role !== 'user') continue
    const sentences = ownSentencesOf(item.text)
    const lasting = lastingRulesIn(sentences)
    const quoted = (quotations: readonly string[] = []): OwnSentence[] =>
      quotations
        .slice(0, MOST_PINS)
        .flatMap((quotation) => sentencesQuoted(quotation.trim(), item.text, sentences))
    const [rules, withdrawals] = [quoted(proposed?.rules), quoted(proposed?.revoked)]
    for (const sentence of sentences) {
      const { text, said, at } = sentence
      const words = {
        itemId: item.id,
        seq: item.seq,
        text,
        ...(item.createdAt && { createdAt: item.createdAt }),
      }
      const isRule = lasting.includes(sentence) || (rules.includes(sentence) && mayLast(said))
      // A rule that is given again starts afresh.
      if (isRule) pins = pins.filter((pin) => !isSameWords(pin.text, text))
      const before = pins
      const isNamed = withdrawals.includes(sentence)
      if (pins.length > 0 && (isNamed || mayChangeRules(said))) {
        pins = withLaterWords(
          pins,
          { words, reading: readingOf(said), isRule, isNamed },
          proposed?.revoked ?? [],
          read,
        )
      }
      if (!isRule || pins.some((pin, index) => pin.revoked && !before[index]!.revoked)) continue
      pins.push({ id: `${item.id}:${at}`, source: 'automatic', speaker: 'user', ...words })
      if (pins.length > MOST_PINS) pins.splice(GROUND_RULES, 1)
    }
  }
  return pins
}

interface Remark {
  words: LaterWords
  reading: Reading
  isRule: boolean
  /** The summary model quoted it as a withdrawal. */
  isNamed: boolean
}

function withLaterWords(
  pins: Pin[],
  { words, reading, isRule, isNamed }: Remark,
  proposedRevoked: readonly string[],
  read: (text: string) => Reading,
): Pin[] {
  const about = pins.filter((pin) => sharedBy(reading, read(pin.text)) > 0)
  // Words that name no rule may mean any of them, unless they are a new rule, which is sent anyway.
  const meant = about.length > 0 || isRule ? about : pins
  return pins.map((pin) => {
    if (pin.seq > words.seq) return pin
    const rule = read(pin.text)
    const isProposed = proposedRevoked.some(
      (quote) => quote.includes(pin.text) || (quote.trim() !== '' && pin.text.includes(quote)),
    )
    const bearing = meant.includes(pin) ? bearingOf(reading, rule) : 0
    // Within its own message, a rule is followed by remarks on it more often than by its withdrawal.
    const least = pin.revoked || pin.seq === words.seq ? 1 : LINKED
    if (bearing < least && !(isNamed && isProposed && pin.seq < words.seq)) return pin
    if (about.length === 1 && withdraws(reading, rule, isProposed))
      return { ...pin, later: [words], revoked: true }
    const linked = [...(pin.later ?? []).filter(({ text }) => text !== words.text), words]
    // Those that the plain rules do not see were named by a model.
    return { ...pin, later: closest(linked, ({ text }) => bearingOf(read(text), rule) || 1) }
  })
}

/** Drops the least bearing of one too many. Of equals, the first and the newest stay. */
function closest(linked: LaterWords[], bearingOfWords: (words: LaterWords) => number): LaterWords[] {
  if (linked.length <= MOST_LATER) return linked
  const bearings = linked.map(bearingOfWords)
  const [first, second = first] = linked.filter((_, at) => bearings[at] === Math.min(...bearings))
  return linked.filter((words) => words !== second)
}

function isSameWords(one: string, other: string): boolean {
  const bare = (text: string): string => text.toLowerCase().replace(/[.!。！]+$/, '')
  return bare(one) === bare(other)
}

function rememberReadings(): (text: string) => Reading {
  const readings = new Map<string, Reading>()
  return (text) => readings.get(text) ?? readings.set(text, readingOf(text)).get(text)!
}
