import { Memo } from '../../context/memo.ts'
import type { Item } from '../../history/item.ts'
import type { LaterWords, Pin, ProposedPins } from '../../history/pin.ts'
import {
  bearingOf,
  LINKED,
  type Reading,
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
const MOST_LATER = 4
/** The bearing of words that the summary model named as a rule's withdrawal. */
const CONFIRMED = 3
/** What it takes to link words to a rule that is revoked, or that stands in the same message. */
const PLAIN = 1.3

/** The standing instructions once `items` are folded, oldest first, each with the later words that bear on it. */
export function trackInstructions(
  current: readonly Pin[],
  items: readonly Item[],
  proposed: ProposedPins = { rules: [], revoked: [] },
  memo = new Memo(),
): Pin[] {
  const read = (pin: Pin): Reading => memo.get(pin, 'reading', () => readingOf(pin.text))
  const isProposed = (pin: Pin): boolean =>
    proposed.revoked.some(
      (quote) => quote.includes(pin.text) || (quote.trim() !== '' && pin.text.includes(quote)),
    )
  let pins = [...current]

  /** Links a sentence to the pins that it bears on, and says whether it only ends one, and so is no new rule. */
  function link(words: LaterWords, remark: Remark, isRule: boolean): boolean {
    const about = pins.filter((pin) => sharedBy(remark, read(pin)) > 0)
    let endsRule = false
    // Words that name no rule may mean any of them, unless they are a new rule, which is sent anyway.
    for (const pin of about.length > 0 || isRule ? about : pins) {
      const bearing = Math.round(100 * bearingOf(remark, read(pin))) / 100
      // Within its own message, a rule is followed by remarks on it more often than by its withdrawal.
      if (pin.seq > words.seq || bearing < (pin.revoked || pin.seq === words.seq ? PLAIN : LINKED)) continue
      const hasWithdrawn = about.length === 1 && withdraws(remark, read(pin), isProposed(pin))
      endsRule ||= hasWithdrawn || (bearing >= 1 && STOP_DOING.test(remark.said))
      const linked = { ...words, bearing }
      pins[pins.indexOf(pin)] = hasWithdrawn
        ? { ...pin, later: [linked], revoked: true }
        : withLater(pin, linked)
    }
    return endsRule
  }

  for (const item of items) {
    if (item.role !== 'user') continue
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
      const isWholeMessage = sentences.length <= 2 && item.text.length <= 2 * text.length
      const remark = pins.length > 0 ? remarkOf(said, isWholeMessage) : undefined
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

function withLater(pin: Pin, words: LaterWords): Pin {
  return { ...pin, later: closest([...(pin.later ?? []).filter(({ text }) => text !== words.text), words]) }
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
