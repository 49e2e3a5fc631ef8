import type { Item } from '../../history/item.ts'
import type { Pin } from '../../history/pin.ts'
import { withoutRules } from './clauses.ts'
import { isAllQuoted, ownSentencesOf, type OwnSentence } from './own-words.ts'
import { hasRevokingWords, mayRevoke, replacedBy, revokedBy } from './revocation.ts'
import { isInstruction, isQuestion, plain, RULES_FOLLOW } from './wording.ts'

/** Quotations that a summary model proposed. Nothing in them is trusted. */
export interface Picked {
  rules: readonly string[]
  revoked: readonly string[]
}

const MOST_PINS = 64
/** The first rules of a conversation tend to be its ground rules, so a flood of later ones leaves them alone. */
const GROUND_RULES = 16
const MOST_PICKED = 12
const SHORTEST_QUOTATION = 4

/** The standing instructions in force once `items` are folded, oldest first. Each is the user's own typed words. */
export function trackInstructions(current: readonly Pin[], items: readonly Item[], picked?: Picked): Pin[] {
  const proposed = quotationsIn(picked?.rules)
  const revoked = quotationsIn(picked?.revoked)
  let pins = [...current]

  for (const item of items) {
    if (item.role !== 'user') continue
    if (proposed.length + revoked.length === 0 && bearing.get(item) === false) continue
    const sentences = ownSentencesOf(item.text)
    const quoted = proposed.flatMap((rule) => sentencesQuoted(rule, item.text, sentences))
    let isListingRules = false
    for (const sentence of sentences) {
      const { text, unquoted, at } = sentence
      if (isAllQuoted(unquoted)) continue
      const before = pins
      if (pins.length > 0 && hasRevokingWords(unquoted))
        pins = withoutRules(pins, item.seq, (rules) => revokedBy(sentence, rules))
      if (revoked.length > 0) {
        const isProposed = (rule: Pin): boolean =>
          revoked.some((quote) => rule.text.includes(quote) || quote.includes(rule.text))
        pins = withoutRules(pins, item.seq, (rules) =>
          rules.filter((rule) => isProposed(rule) && mayRevoke(sentence, rule)),
        )
      }

      const words = plain(unquoted)
      const isListed = sentence.kind === 'listed'
      const isRule: boolean = isInstruction(words) || (isListed && isListingRules && !isQuestion(words))
      if (!isListed) isListingRules = RULES_FOLLOW.test(words) || (isRule && words.endsWith(':'))
      if (!isRule && (pins !== before || !quoted.includes(sentence))) continue
      const id = `${item.id}:${at}`
      // The same words again replace the pin, whatever it holds.
      pins = pins.filter((pin) => pin.id !== id && pin.text !== text)
      pins = withoutRules(pins, item.seq, (rules) => replacedBy(text, rules))
      const { seq, createdAt } = item
      pins.push({
        id,
        itemId: item.id,
        seq,
        source: 'automatic',
        speaker: 'user',
        text,
        ...(createdAt && { createdAt }),
      })
      if (pins.length > MOST_PINS) pins.splice(leastNeeded(pins), 1)
    }
  }
  return pins
}

const bearing = new WeakMap<Item, boolean>()

/** Whether the plain rules could find an instruction in an item, or one taken back. Most messages have neither. */
export function bearsOnInstructions(item: Item): boolean {
  if (item.role !== 'user') return false
  const bears =
    bearing.get(item) ??
    ownSentencesOf(item.text).some(({ unquoted }) => {
      const words = plain(unquoted)
      return isInstruction(words) || RULES_FOLLOW.test(words) || hasRevokingWords(unquoted)
    })
  bearing.set(item, bears)
  return bears
}

function quotationsIn(proposed: readonly string[] = []): string[] {
  return proposed
    .slice(0, MOST_PICKED)
    .map((quote) => quote.trim())
    .filter((quote) => quote.length >= SHORTEST_QUOTATION)
}

/** Whole sentences, since a part of one can say the opposite: "use tabs" out of "never use tabs". */
function sentencesQuoted(quote: string, message: string, sentences: readonly OwnSentence[]): OwnSentence[] {
  const from = message.indexOf(quote)
  if (from < 0) return []
  return sentences.filter(({ unquoted, at }) => {
    const overlap = unquoted.slice(Math.max(0, from - at), Math.max(0, from + quote.length - at))
    return !isAllQuoted(overlap) && !isQuestion(plain(unquoted))
  })
}

/** One that only a model took for an instruction goes first. */
function leastNeeded(pins: readonly Pin[]): number {
  const doubtful = pins.findIndex((pin, at) => at >= GROUND_RULES && !isInstruction(plain(pin.text)))
  return doubtful >= 0 ? doubtful : GROUND_RULES
}
