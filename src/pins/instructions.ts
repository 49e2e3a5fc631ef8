import type { Item } from '../history/item.ts'
import type { Pin } from '../history/records.ts'
import { isAllQuoted, ownSentencesOf, type OwnSentence } from './own-words.ts'
import { mayRevoke, replacedBy, revokedBy } from './revocation.ts'
import { isInstruction, isQuestion, plain } from './wording.ts'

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
  const rules = quotationsIn(picked?.rules)
  const revoked = quotationsIn(picked?.revoked)
  let pins = [...current]
  const remove = (gone: readonly Pin[]): void => {
    if (gone.length > 0) pins = pins.filter((pin) => !gone.includes(pin))
  }

  for (const item of items) {
    if (item.role !== 'user') continue
    const sentences = ownSentencesOf(item.text)
    const quoted = rules.flatMap((rule) => sentencesQuoted(rule, item.text, sentences))
    for (const sentence of sentences) {
      const { text, unquoted, at } = sentence
      if (isAllQuoted(unquoted)) continue
      const earlier = pins.length > 0 ? pins.filter((pin) => pin.seq < item.seq) : pins
      const takenBack = earlier.length > 0 ? revokedBy(text, earlier) : []
      remove(takenBack)
      remove(
        earlier.filter((pin) => revoked.some((quote) => pin.text.includes(quote)) && mayRevoke(text, pin)),
      )

      const isRule = isInstruction(plain(unquoted))
      if (!isRule && (takenBack.length > 0 || !quoted.includes(sentence))) continue
      const id = `${item.id}:${at}`
      remove([...replacedBy(text, earlier), ...pins.filter((pin) => pin.id === id)])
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
