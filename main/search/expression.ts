import { isUnspaced, pairsOf, stemOf, wordsOf } from '../../src/text/terms.ts'

const LONGEST_QUERY = 200
/** A shorter prefix matches much of the index, and FTS5 gathers all of that before the first hit. */
const SHORTEST_PREFIX = 3
/** The index has "run" for "running", which "runni" is no prefix of. These finish such a word. */
const ENDINGS = 'g ng d e s y n on ion tion t nt ent l al r ce le ty ly ss ess ve'.split(' ')

/** Terms are letters, digits and marks, so quotes are all it takes to keep them from being read as syntax. */
const quoted = (term: string): string => `"${term}"`

export function allOf(terms: readonly string[]): string {
  return terms.map(quoted).join(' AND ')
}

export function searchWords(query: string): string[] {
  return wordsOf(query.trim().slice(0, LONGEST_QUERY))
}

/** The FTS5 query for what a person typed, whose last word may be unfinished. Empty when it has no word. */
export function searchExpression(query: string): string {
  const words = searchWords(query)
  const conditions = words.map((word, at) => {
    if (isUnspaced(word)) return word.length === 1 ? `${quoted(word)}*` : allOf(pairsOf(word))
    const stem = stemOf(word)
    if (at < words.length - 1 || word.length < SHORTEST_PREFIX) return quoted(stem)
    const finished = ENDINGS.map((ending) => stemOf(word + ending)).filter((other) => !other.startsWith(word))
    const stems = new Set([stem, ...finished.filter((other) => other.length >= SHORTEST_PREFIX)])
    return `(${[`${quoted(word)}*`, ...stems.values().map(quoted)].join(' OR ')})`
  })
  return conditions.join(' AND ')
}
