import type { Item } from '../../history/item.ts'
import type { LaterWords, Pin, ProposedPins } from '../../history/pin.ts'
import { bearingOf, LINKED, mayChangeRules, type Reading, readingOf, sharedBy, withdraws } from './changes.ts'
import { lastingRulesIn, mayLast } from './lasting-rules.ts'
import { type OwnSentence, ownSentencesOf, sentencesQuoted } from './own-words.ts'

const MOST_PINS = 64
/** The first rules of a conversation tend to be its ground rules, so a flood of later ones leaves them alone. */
const GROUND_RULES = 16
const MOST_LATER = 4
/** The bearing of words that the summary model named as a rule's withdrawal. */
const CONFIRMED = 3
const SURE = 1.5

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
          {
            words,
            reading: readingOf(said),
            isRule,
            isNamed,
            isWholeMessage: sentences.length <= 2 && item.text.length <= 2 * text.length,
          },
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
  isWholeMessage: boolean
}

function withLaterWords(
  pins: Pin[],
  { words, reading, isRule, isNamed, isWholeMessage }: Remark,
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
    const isConfirmed = isNamed && isProposed && pin.seq < words.seq
    const bearing = isConfirmed
      ? CONFIRMED
      : meant.includes(pin)
        ? bearingOf(reading, rule, isWholeMessage)
        : 0
    // Within its own message, a rule is followed by remarks on it more often than by its withdrawal.
    if (bearing < (pin.revoked || pin.seq === words.seq ? SURE : LINKED)) return pin
    const linked = { ...words, bearing: Math.round(bearing * 100) / 100 }
    if (about.length === 1 && withdraws(reading, rule, isProposed))
      return { ...pin, later: [linked], revoked: true }
    return {
      ...pin,
      later: closest([...(pin.later ?? []).filter(({ text }) => text !== words.text), linked]),
    }
  })
}

/** Of one too many, drops the least bearing. Of equals, the first and the newest stay. */
function closest(later: LaterWords[]): LaterWords[] {
  if (later.length <= MOST_LATER) return later
  const least = Math.min(...later.map(({ bearing = CONFIRMED }) => bearing))
  const [first, second = first] = later.filter(({ bearing = CONFIRMED }) => bearing === least)
  return later.filter((words) => words !== second)
}

function isSameWords(one: string, other: string): boolean {
  const bare = (text: string): string => text.toLowerCase().replace(/[.!。！]+$/, '')
  return bare(one) === bare(other)
}

function rememberReadings(): (text: string) => Reading {
  const readings = new Map<string, Reading>()
  return (text) => readings.get(text) ?? readings.set(text, readingOf(text)).get(text)!
}
