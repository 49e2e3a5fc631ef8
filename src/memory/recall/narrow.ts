import { type Item, sliceOfBody } from '../../history/item.ts'
import type { Range } from '../../history/ranges.ts'
import { type Sentence, sentencesOf } from '../../text/sentences.ts'
import { termsOf } from '../../text/terms.ts'
import type { Query } from './query.ts'

/** The sentence of a text that has the most of a query's words. Of equals, the first. */
export function bestSentenceOf(text: string, { clues }: Query): Sentence | undefined {
  const hitsOf = (sentence: Sentence): number => {
    const terms = termsOf(sentence.text)
    return clues.filter((clue) => clue.terms.some((term) => terms.has(term))).length
  }
  const scored = Array.from(sentencesOf(text), (sentence) => ({ sentence, hits: hitsOf(sentence) }))
  return scored.toSorted((a, b) => b.hits - a.hits)[0]?.sentence
}

/** For a small room: the sentence of a passage that matches best, and as many after it as fit in `length`. */
export function narrow(item: Item, passage: Range, query: Query, length: number): Range | undefined {
  const text = sliceOfBody(item, passage.from, passage.to)
  const from = bestSentenceOf(text, query)?.at ?? 0
  const ends = Array.from(sentencesOf(text), (sentence) => sentence.at + sentence.text.length)
  const to = ends.findLast((end) => end > from && end - from <= length)
  return to === undefined ? undefined : { from: passage.from + from, to: passage.from + to }
}
