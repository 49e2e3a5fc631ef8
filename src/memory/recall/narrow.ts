import type { Range } from '../../history/ranges.ts'
import type { Query } from './query.ts'
import { sentencesOf } from '../../text/sentences.ts'
import { termsOf } from '../../text/terms.ts'

/** For a small window: the sentence of a passage that matches best, and as many after it as fit in `length`. */
export function narrow(body: string, passage: Range, { clues }: Query, length: number): Range | undefined {
  const sentences = Array.from(sentencesOf(body.slice(passage.from, passage.to)), ({ text, at }) => {
    const terms = termsOf(text)
    const hits = clues.filter((clue) => clue.terms.some((term) => terms.has(term))).length
    return { from: passage.from + at, to: passage.from + at + text.length, hits }
  })
  const [best] = sentences.toSorted((a, b) => b.hits - a.hits)
  const last = best && sentences.findLast(({ to }) => to >= best.to && to - best.from <= length)
  return last && { from: best.from, to: last.to }
}
