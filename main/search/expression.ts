import { isUnspaced, pairsOf, stemOf, wordsOf } from '../../src/text/terms.ts'
import { allOf } from '../storage/search-index.ts'

const LONGEST_QUERY = 200
/** A shorter prefix matches much of the index, and FTS5 gathers all of that before the first hit. */
export const SHORTEST_PREFIX = 3
/** The index has "run" for "running", which "runni" is no prefix of. These finish such a word. */
const ENDINGS = 'g ng d e s y n on ion tion t nt ent l al r ce le ty ly ss ess ve'.split(' ')

export function searchWords(query: string): string[] {
  return wordsOf(query.trim().slice(0, LONGEST_QUERY))
}

/** An FTS5 query for each word that a person typed. The last word may be unfinished. */
export function wordQueries(query: string): string[] {
  const words = searchWords(query)
  return words.map((word, at) => {
    if (isUnspaced(word)) return word.length === 1 ? `${allOf([word])}*` : allOf(pairsOf(word))
    const stem = stemOf(word)
    if (at < words.length - 1 || word.length < SHORTEST_PREFIX) return allOf([stem])
    const finished = ENDINGS.map((ending) => stemOf(word + ending)).filter((other) => !other.startsWith(word))
    const stems = new Set([stem, ...finished.filter((other) => other.length >= SHORTEST_PREFIX)])
    return [`${allOf([word])}*`, ...stems.values().map((other) => allOf([other]))].join(' OR ')
  })
}
