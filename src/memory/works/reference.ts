import type { Work } from '../../history/passage.ts'
import type { Range } from '../../history/ranges.ts'
import type { PassageIndex } from '../../history/search/passage-index.ts'
import { seqOf } from '../../history/search/passage-key.ts'
import { substanceOf } from '../../history/search/vocabulary.ts'
import { isUnspaced, termsOf } from '../../text/terms.ts'
import { isOrder, type Phrase, phrasesOf } from './noun-phrases.ts'
import { isWorkWord } from './work-words.ts'

/** A message, as far as it may refer to a work. */
export interface Reference {
  text: string
  terms: ReadonlySet<string>
  identifiers: ReadonlySet<string>
  phrases: Phrase[]
  words: number
  isOrder: boolean
  /** How far a term of the message is a work's own: the share of its uses that are in the work or its requests. */
  shareOf(term: string, work: Work): number
  /** The positions that have the most of its rare terms. They find a work that is too old or too plain to be listed. */
  leads: number[]
}

/** In words of substance. A longer message brings its own matter. */
const LONGEST = 40
const MOST_USES = 100
const MOST_LEADS = 4
/** A term that the user asked for the work with says more than one that happens to be in it. */
const IN_TEXT_ONLY = 0.6

/** Nothing if the message cannot be about a work. `span` is where its terms are looked up. */
export function referenceOf(index: PassageIndex, span: Range, message: string): Reference | undefined {
  const text = message.slice(0, 2000)
  const words = substanceOf(text)
  if (words > LONGEST) return undefined
  const phrases = phrasesOf(text)
  const uses = new Map<string, number[]>()
  const hits = new Map<number, number>()
  for (const term of new Set(phrases.flatMap(({ terms }) => terms))) {
    const keys = isWorkWord(term) ? [] : index.find([term], span, MOST_USES)
    const seqs = keys.length < MOST_USES ? [...new Set(keys.map(seqOf))] : []
    uses.set(term, seqs)
    for (const seq of seqs) hits.set(seq, (hits.get(seq) ?? 0) + 1 / seqs.length)
  }
  return {
    text,
    words,
    phrases,
    terms: termsOf(text),
    identifiers: new Set(text.toLowerCase().match(/[\w-]+(?:\.\w+)*/g)),
    isOrder: text.split(/(?<=[.!?])\s|[\n。]/).some(isOrder),
    leads: [...hits.keys()].toSorted((a, b) => hits.get(b)! - hits.get(a)! || b - a).slice(0, MOST_LEADS),
    shareOf(term, { versions, title }) {
      const seqs = uses.get(term) ?? []
      const inside = seqs.filter((seq) =>
        versions.some((version) => version.seq === seq || version.seq === seq + 1),
      )
      if (inside.length === 0) return 0
      const isLabel = inside.includes(versions[0]!.seq - 1) || termsOf(title).has(term)
      // A word of an unspaced script is several pairs. A word that is used elsewhere too still counts, by less.
      return (
        Math.sqrt(inside.length / seqs.length) * (isLabel ? 1 : IN_TEXT_ONLY) * (isUnspaced(term) ? 0.7 : 1)
      )
    },
  }
}
