import type { Item } from '../../history/item.ts'
import { datesMentioned } from '../../history/search/dates.ts'
import { speakerTerm } from '../../history/search/passage-index.ts'
import { formsOf, subjectWords, substanceOf } from '../../history/search/vocabulary.ts'
import { sentencesOf } from '../../text/sentences.ts'
import { ideographsOf, isUnspaced, pairsOf, stemOf, wordsOf } from '../../text/terms.ts'
import { type Wording, wordingOf } from './wording.ts'

/** One thing to look for. A passage matches when it has any of the terms. */
export interface Clue {
  terms: readonly string[]
  weight: number
  /** It is a word of the part of the message that asks. */
  isAsked?: boolean
  /** It is capitalised inside a sentence. */
  isName?: boolean
}

export interface Query extends Wording {
  clues: Clue[]
  /** Terms for the people that it may be about. */
  speakers: string[]
  /** How many words of substance the message has in all, and outside what it asks. */
  words: number
  wordsTold: number
  /** It looks for an answer, which need not have its words. Any other message at most touches on the past. */
  seeksAnswer: boolean
}

const MOST_CLUES = 24
const MOST_BORROWED = 14
/** In words of substance. */
const LONGEST_QUESTION = 32
const FOLLOW_UP_WORDS = 4
const MOST_DATES = 4
const MOST_SPEAKERS = 3
/** What is asked stands at the start or the end of a long message, around whatever was pasted. */
const END_LENGTH = 1000
/** A speaker's label, as in "Ana: …", says who asks and not what. */
const LABEL = /^\p{Lu}\p{L}{1,20}: (?=\p{Lu})/u

/** What to look for on behalf of a message, bounded whatever its size. */
export function queryOf(message: string): Query {
  const text = endsOf(message).replace(LABEL, '')
  const wording = wordingOf(text)
  const words = subjectWords(wordsOf(text))
  const asked = subjectWords(wordsOf(wording.asking))
  const dates = datesMentioned(text).map((terms) => ({ terms, weight: 1 }))
  // A name between commas only addresses someone.
  const names = new Set(
    wordsOf(
      wording.asking
        .replace(/, \p{Lu}\p{L}+(?=[,.!?])/gu, '')
        .match(/\p{Lu}\p{L}+/gu)
        ?.join(' ') ?? '',
    ),
  )
  const midSentence = new Set(
    wordsOf(text.match(/(?<=\p{Ll} )\p{Lu}\p{Ll}{2,}/gu)?.join(' ') ?? '').map(stemOf),
  )
  const clues = [
    ...cluesOf(asked, MOST_CLUES).map((clue) => ({ ...clue, isAsked: true })),
    ...cluesOf(words, MOST_CLUES),
  ].map((clue) => ({ ...clue, isName: midSentence.has(clue.terms[0]!) }))
  const substance = substanceOf(text)
  return {
    ...wording,
    clues: [...distinct(clues).slice(0, MOST_CLUES), ...distinct(dates).slice(0, MOST_DATES)],
    speakers: [...new Set(asked)]
      .filter((word) => names.has(word))
      .slice(0, MOST_SPEAKERS)
      .map(speakerTerm),
    words: substance,
    wordsTold: Math.max(0, substance - substanceOf(wording.asking)),
    seeksAnswer: wording.looksBack || (wording.isQuestion && substance <= LONGEST_QUESTION),
  }
}

/** Whether a message is too short to stand alone, as "and the second one?" is. */
export function isFollowUp({ words, continues, pointsBack }: Query): boolean {
  return continues ? words <= FOLLOW_UP_WORDS : pointsBack && words <= 1
}

/** A follow-up, read with the words of the turn before it. */
export function withPreviousTurn(query: Query, turn: readonly Item[]): Query {
  const borrow = (role: Item['role'], share: number): Clue[] => {
    const text = endsOf(turn.findLast((item) => item.role === role && item.text !== '')?.text ?? '')
    // The first words of every sentence come first, so that each entry of a list is heard.
    const words = Array.from(sentencesOf(text), (sentence) => [
      ...subjectWords(wordsOf(sentence.text)).entries(),
    ])
      .flat()
      .toSorted(([a], [b]) => a - b)
      .map(([, word]) => word)
    const clues = cluesOf([...new Set(words)].slice(0, MOST_BORROWED), MOST_BORROWED)
    return clues.map(({ terms, weight }) => ({ terms, weight: weight * share }))
  }
  return { ...query, clues: distinct([...query.clues, ...borrow('user', 0.7), ...borrow('assistant', 0.5)]) }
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
