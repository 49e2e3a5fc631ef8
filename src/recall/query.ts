import type { Item } from '../history/item.ts'
import { datesMentioned } from './dates.ts'
import { speakerTerm } from './passage-index.ts'
import { ideographsOf, isUnspaced, pairsOf, stemOf, wordsOf } from './terms.ts'
import { asksAssistant, formsOf, isCourtesy, pointsBack, subjectWords } from './vocabulary.ts'

/** One thing to look for. A passage matches when it has any of the terms. */
export interface Clue {
  terms: readonly string[]
  weight: number
}

export interface Query {
  clues: Clue[]
  /** Terms for the people that it may be about. */
  speakers: string[]
  /** It asks what the assistant said or did. */
  asksAssistant: boolean
  isFollowUp: boolean
}

const MOST_CLUES = 32
const MOST_BORROWED = 16
const MOST_DATES = 4
const MOST_SPEAKERS = 3
/** What is asked stands at the start or the end of a long message, around whatever was pasted. */
const END_LENGTH = 1000

/** What to look for on behalf of the newest message. Its size is bounded, whatever the message's. */
export function queryOf(question: string, previousTurn: readonly Item[]): Query {
  const text = endsOf(question)
  if (isCourtesy(text)) return { clues: [], speakers: [], asksAssistant: false, isFollowUp: false }
  const words = subjectWords(wordsOf(text))
  const own = cluesOf(words, MOST_CLUES)
  const dates = datesMentioned(text).map((terms) => ({ terms, weight: 1 }))
  const clues = [...own, ...dates.slice(0, MOST_DATES)]

  const isFollowUp = words.length === 0 || (words.length <= 3 && pointsBack(text))
  if (isFollowUp) clues.push(...borrowedFrom(previousTurn))
  const names = new Set(wordsOf(text.match(/\p{Lu}\p{L}+/gu)?.join(' ') ?? ''))
  const speakers = [...new Set(words)].filter((word) => names.has(word)).slice(0, MOST_SPEAKERS)
  return {
    clues: distinct(clues),
    speakers: speakers.map(speakerTerm),
    asksAssistant: asksAssistant(text),
    isFollowUp,
  }
}

function borrowedFrom(turn: readonly Item[]): Clue[] {
  const asked = turn.find((item) => item.role === 'user')
  const answered = turn.findLast((item) => item.role === 'assistant' && item.text !== '')
  const borrow = (item: Item | undefined, share: number): Clue[] =>
    cluesOf(subjectWords(wordsOf(endsOf(item?.text ?? ''))), MOST_BORROWED).map(({ terms, weight }) => ({
      terms,
      weight: weight * share,
    }))
  return [...borrow(asked, 0.7), ...borrow(answered, 0.5)]
}

function endsOf(text: string): string {
  return text.length <= 2 * END_LENGTH ? text : `${text.slice(0, END_LENGTH)}\n${text.slice(-END_LENGTH)}`
}

function cluesOf(words: readonly string[], most: number): Clue[] {
  const whole = distinct(
    words.flatMap((word) =>
      isUnspaced(word)
        ? pairsOf(word).map((pair) => ({ terms: [pair], weight: 1 }))
        : [{ terms: [...new Set(formsOf(word).map(stemOf))], weight: 1 }],
    ),
  )
  if (whole.length > most) return [...whole.slice(0, most / 2), ...whole.slice(-most / 2)]
  const single = words.filter(isUnspaced).flatMap(ideographsOf)
  return distinct([...whole, ...single.map((ideograph) => ({ terms: [ideograph], weight: 0.4 }))]).slice(
    0,
    most,
  )
}

function distinct(clues: readonly Clue[]): Clue[] {
  return [...Map.groupBy(clues, (clue) => clue.terms.join(' ')).values()].flatMap((same) => same.slice(0, 1))
}
