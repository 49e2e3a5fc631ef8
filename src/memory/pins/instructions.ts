import type { Item } from '../../history/item.ts'
import { isGuess, type LaterWords, type Pin, type ProposedPins } from '../../history/pin.ts'
import { memoize } from '../memoize.ts'
import {
  bearingOf,
  LINKED,
  readingOf,
  type Remark,
  remarkOf,
  STOP_DOING,
  sharedBy,
  withdraws,
} from './changes.ts'
import { lastingRulesIn, mayLast } from './lasting-rules.ts'
import { type OwnSentence, ownSentencesOf, sentencesQuoted } from './own-words.ts'

const MOST_PINS = 64
/** The first rules of a conversation tend to be its ground rules, so a flood of later ones leaves them alone. */
const GROUND_RULES = 16
/** Guesses are short, and all pins share them. */
const MOST_LATER = { sure: 4, guessed: 8 }
/** The bearing of words that the summary model named as a rule's withdrawal. */
const CONFIRMED = 3
/** What it takes to link words to a rule that is revoked, or that stands in the same message. */
export const PLAIN = 1.3

/** The standing instructions once `items` are folded, oldest first, each with the later words that bear on it. */
export function trackInstructions(
  current: readonly Pin[],
  items: readonly Item[],
  proposed: ProposedPins = { rules: [], revoked: [] },
): Pin[] {
  const read = memoize(readingOf)
  const isProposed = (pin: Pin): boolean =>
    proposed.revoked.some(
      (quote) => quote.includes(pin.text) || (quote.trim() !== '' && pin.text.includes(quote)),
    )
  let pins = [...current]

  /** Links a sentence to the pins that it bears on, and says whether it only ends one, and so is no new rule. */
  function link(words: LaterWords, remark: Remark, isRule: boolean): boolean {
    const about = pins.filter((pin) => sharedBy(remark, read(pin.text)) > 0)
    let endsRule = false
    // Words that name no rule may mean any of them, unless they are a new rule, which is sent anyway.
    for (const pin of about.length > 0 || isRule || !(remark.guess || remark.ofRule) ? about : pins) {
      const bearing = Math.round(100 * bearingOf(remark, read(pin.text))) / 100
      // Within its own message, a rule is followed by remarks on it more often than by its withdrawal.
      if (pin.seq > words.seq || bearing < (pin.revoked || pin.seq === words.seq ? PLAIN : LINKED)) continue
      const hasWithdrawn = about.length === 1 && withdraws(remark, read(pin.text), isProposed(pin))
      endsRule ||= hasWithdrawn || (bearing >= 1 && STOP_DOING.test(remark.said))
      const linked = { ...words, bearing }
      pins[pins.indexOf(pin)] = hasWithdrawn
        ? { ...pin, later: [linked], revoked: true }
        : withLater(pin, linked)
    }
    return endsRule
  }

  for (const [place, item] of items.entries()) {
    if (item.role !== 'user') continue
    const next = items[place + 1]
    const turn = { message: item.text.slice(0, 1000), reply: next?.role === 'assistant' ? next.text : '' }
    const sentences = ownSentencesOf(item.text)
    const lasting = lastingRulesIn(sentences)
    const quoted = (quotations: readonly string[]): OwnSentence[] =>
      quotations
        .slice(0, MOST_PINS)
        .flatMap((quotation) => sentencesQuoted(quotation.trim(), item.text, sentences))
    const [rules, withdrawals] = [quoted(proposed.rules), quoted(proposed.revoked)]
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
      const isAmidText = sentences.length > 3 && sentence !== sentences[0] && sentence !== sentences.at(-1)
      const remark = pins.length > 0 ? remarkOf(said, turn, isAmidText && !isRule) : undefined
      if (remark && link(words, remark, isRule)) continue
      if (withdrawals.includes(sentence)) {
        const confirmed = { ...words, bearing: CONFIRMED }
        pins = pins.map((pin) => (pin.seq < item.seq && isProposed(pin) ? withLater(pin, confirmed) : pin))
      }
      if (isRule) pins.push({ id: `${item.id}:${at}`, source: 'automatic', speaker: 'user', ...words })
      if (pins.length > MOST_PINS) pins.splice(GROUND_RULES, 1)
    }
  }
  return pins
}

/** Of one too many, drops the least bearing. Of equals, the first and the newest stay. */
function withLater(pin: Pin, words: LaterWords): Pin {
  const later = [...(pin.later ?? []).filter(({ text }) => text !== words.text), words]
  const rivals = later.filter((other) => isGuess(other) === isGuess(words))
  if (rivals.length <= MOST_LATER[isGuess(words) ? 'guessed' : 'sure']) return { ...pin, later }
  const least = Math.min(...rivals.map(({ bearing = CONFIRMED }) => bearing))
  const [first, second = first] = rivals.filter(({ bearing = CONFIRMED }) => bearing === least)
  return { ...pin, later: later.filter((other) => other !== second) }
}

function isSameWords(one: string, other: string): boolean {
  const bare = (text: string): string => text.toLowerCase().replace(/[.!。！]+$/, '')
  return bare(one) === bare(other)
}
