import { includes } from '../../history/ranges.ts'
import { type PassageKey, seqOf, traitsOf } from '../../history/search/passage-key.ts'
import { subjectTerms } from '../../history/search/vocabulary.ts'
import { isUnspaced } from '../../text/terms.ts'
import { type Match, scoresOf } from './match.ts'
import { bestSentenceOf } from './narrow.ts'
import type { Query } from './query.ts'
import type { RecallInput } from './recall-input.ts'

/** How much of what a message asks the conversation explains. Shares are of its words, weighted by rarity. */
export interface Evidence {
  /** The share that all the folded passages together explain. */
  known: number
  /** The best of them, the best that the user typed, and the best in another exchange than the first. */
  best: number
  typed: number
  runnerUp: number
  /** The best passage that the request holds anyway. */
  tail: number
  /** How many of the words the best folded passage has, and whether it has them together, as they were asked. */
  wordsMatched: number
  hasPhrase: boolean
  /** How many of those words the request has nowhere. */
  wordsMissing: number
  /** Whether its best sentence adds a figure or a name, and whether that of the tail does. */
  statesValue: boolean
  tailStatesValue: boolean
  /** That passage is part of a long reply, where any word may turn up. */
  isInPassing: boolean
  namesSpeaker: boolean
}

/** Pairs of characters overlap, and single ones are clues too. */
const WORDS_PER_PAIR = 0.6
const VALUE = /\d+|(?<=\p{Ll} )\p{Lu}\p{L}+/gu

const wordsIn = (matches: readonly Match[]): number =>
  matches.reduce((sum, { clue }) => sum + clue.weight * (isUnspaced(clue.terms[0]!) ? WORDS_PER_PAIR : 1), 0)

export function evidenceOf(
  { scope }: RecallInput,
  query: Query,
  matches: readonly Match[],
  textOf: (key: PassageKey) => string,
): Omit<Evidence, 'namesSpeaker'> {
  // Any long conversation has most small numbers.
  const words = matches.filter(({ clue }) => !/^\d\d?$/.test(clue.terms[0]!))
  const asked = words.some(({ clue }) => clue.isAsked) ? words.filter(({ clue }) => clue.isAsked) : words
  // A pair of characters that nothing has is mostly the end of one word and the start of the next.
  const worthOf = (some: readonly Match[]): number =>
    some.reduce(
      (sum, { clue, keys, worth }) =>
        sum + (keys.size === 0 && isUnspaced(clue.terms[0]!) ? worth / 4 : worth),
      0,
    )
  const total = worthOf(asked) || 1
  const isFolded = (key: PassageKey): boolean => includes(scope, seqOf(key))
  const scores = [...scoresOf(asked, () => true)].toSorted((a, b) => b[1] - a[1] || b[0] - a[0])
  const bestWhere = (test: (key: PassageKey) => boolean): number =>
    (scores.find(([key]) => test(key))?.[1] ?? 0) / total
  const [leader = -1] = scores.find(([key]) => isFolded(key)) ?? []
  const [tailLeader = -1] = scores.find(([key]) => !isFolded(key)) ?? []
  const sentenceOf = (key: PassageKey): string =>
    key < 0 ? '' : (bestSentenceOf(textOf(key), query)?.text ?? '')
  const statesValue = (sentence: string): boolean =>
    !/[?？]$/.test(sentence) && (sentence.match(VALUE) ?? []).some((value) => !query.asking.includes(value))
  const sentence = sentenceOf(leader)
  const phrase = subjectTerms(query.asking)
  const matched = asked.filter(({ keys }) => keys.has(leader))
  return {
    known: worthOf(asked.filter(({ keys }) => keys.values().some(isFolded))) / total,
    best: bestWhere(isFolded),
    typed: bestWhere((key) => isFolded(key) && traitsOf(key).isTyped),
    runnerUp: bestWhere((key) => isFolded(key) && Math.abs(seqOf(key) - seqOf(leader)) > 1),
    tail: bestWhere((key) => !isFolded(key)),
    wordsMatched: wordsIn(matched),
    wordsMissing: wordsIn(matched.filter(({ keys }) => keys.values().every(isFolded))),
    isInPassing: traitsOf(leader).isOfLongReply,
    statesValue: statesValue(sentence),
    tailStatesValue: statesValue(sentenceOf(tailLeader)),
    hasPhrase: phrase.length > 1 && subjectTerms(sentence).join(' ').includes(phrase.join(' ')),
  }
}
