import type { Item } from '../../history/item.ts'
import { alternate } from './alternate.ts'
import { datesMentioned } from '../../history/search/dates.ts'
import { PREFERENCE_TERM, speakerTerm } from '../../history/search/passage-index.ts'
import { sentencesOf } from '../../text/sentences.ts'
import { ideographsOf, isUnspaced, pairsOf, stemOf, wordsOf } from '../../text/terms.ts'
import { asksAdvice, asksAssistant, formsOf, isCourtesy, pointsBack, subjectWords } from './vocabulary.ts'

/** One thing to look for. A passage matches when it has any of the terms. */
interface Clue {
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

const MOST_CLUES = 24
const MOST_BORROWED = 14
const FOLLOW_UP_WORDS = 4
const MOST_DATES = 4
const MOST_SPEAKERS = 3
/** What is asked stands at the start or the end of a long message, around whatever was pasted. */
const END_LENGTH = 1000

/**
 * What to look for on behalf of the newest message, bounded whatever its size. One that may be a follow-up is read
 * both ways, so that the previous turn cannot drown out a change of subject.
 */
export function queriesOf(question: string, previousTurn: readonly Item[]): Query[] {
  const text = endsOf(question)
  if (isCourtesy(text)) return []
  const words = subjectWords(wordsOf(text))
  const dates = datesMentioned(text).map((terms) => ({ terms, weight: 1 }))
  // Advice should suit what the user said that they prefer, which they rarely repeat when they ask for it.
  const tastes = asksAdvice(text) ? [{ terms: [PREFERENCE_TERM], weight: 1 }] : []
  const names = new Set(wordsOf(text.match(/\p{Lu}\p{L}+/gu)?.join(' ') ?? ''))
  const speakers = [...new Set(words)].filter((word) => names.has(word)).slice(0, MOST_SPEAKERS)
  const alone: Query = {
    clues: distinct([...cluesOf(words, MOST_CLUES), ...dates.slice(0, MOST_DATES), ...tastes]),
    speakers: speakers.map(speakerTerm),
    asksAssistant: asksAssistant(text),
    isFollowUp: false,
  }
  if (words.length > FOLLOW_UP_WORDS || (words.length > 0 && !pointsBack(text))) return [alone]
  return [
    { ...alone, clues: distinct([...alone.clues, ...borrowedFrom(previousTurn)]), isFollowUp: true },
    alone,
  ]
}

function borrowedFrom(turn: readonly Item[]): Clue[] {
  const borrow = (role: Item['role'], share: number): Clue[] => {
    const text = endsOf(turn.findLast((item) => item.role === role && item.text !== '')?.text ?? '')
    // The first words of every sentence come first, so that each entry of a list is heard.
    const words = alternate(Array.from(sentencesOf(text), (sentence) => subjectWords(wordsOf(sentence.text))))
    const clues = cluesOf([...new Set(words)].slice(0, MOST_BORROWED), MOST_BORROWED)
    return clues.map(({ terms, weight }) => ({ terms, weight: weight * share }))
  }
  return [...borrow('user', 0.7), ...borrow('assistant', 0.5)]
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
