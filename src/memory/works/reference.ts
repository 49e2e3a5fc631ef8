import type { Work } from '../../history/passage.ts'
import type { Range } from '../../history/ranges.ts'
import type { PassageIndex } from '../../history/search/passage-index.ts'
import { seqOf } from '../../history/search/passage-key.ts'
import { substanceOf } from '../../history/search/vocabulary.ts'
import { isUnspaced, termsOf } from '../../text/terms.ts'
import { memoize } from '../memoize.ts'
import { isDeliberate } from './describe-work.ts'
import { isOrder, orderIn, type Phrase, phrasesOf } from './noun-phrases.ts'
import { isWorkWord } from './work-words.ts'

/** A message, as far as it may refer to a work. */
export interface Reference {
  /** The message or, of a long one, the order that it opens with. */
  text: string
  isExcerpt: boolean
  terms: ReadonlySet<string>
  identifiers: ReadonlySet<string>
  phrases: Phrase[]
  words: number
  isOrder: boolean
  /** It speaks of something as made here: "the file you gave me", "what we wrote". */
  isOurs: boolean
  /** How far a term of the message is a work's own: the share of its uses that are in the work or its requests. */
  shareOf(term: string, work: Work): number
  /** Whether the conversation has never had all of these terms in one message. */
  isNew(terms: readonly string[]): boolean
  /** The positions that have the most of its rare terms. They find a work that is too old or too plain to be listed. */
  leads(): number[]
}

/** In words of substance. A longer message brings its own matter. */
const LONGEST = 24
const MOST_USES = 60
const MOST_LEADS = 4
/** A term that the user asked for the work with says more than one that happens to be in it, or in any long reply. */
const IN_TEXT_ONLY = { deliberate: 0.6, other: 0.3 }

/** `span` is where the message's terms are looked up. */
export function referenceOf(index: PassageIndex, span: Range, message: string): Reference {
  const start = message.slice(0, 2000)
  const isExcerpt = substanceOf(start) > LONGEST
  // A message that has code in it is about that code.
  const own = isExcerpt && start.includes('```') ? '' : start
  const text = isExcerpt ? (orderIn(own)?.split(/[:：]/)[0] ?? '') : own
  const phrases = phrasesOf(text)
  // A term that is common is used nowhere in particular.
  const usesOf = memoize((term: string) => {
    const keys = index.find([term], span, MOST_USES)
    return keys.length < MOST_USES ? [...new Set(keys.map(seqOf))] : []
  })
  return {
    text,
    isExcerpt,
    phrases,
    words: substanceOf(text),
    terms: termsOf(text),
    identifiers: new Set(
      own
        .slice(0, 500)
        .toLowerCase()
        .match(/[\w-]+(?:\.\w+)*/g),
    ),
    isOrder: text.split(/(?<=[.!?])\s|[\n。]/).some(isOrder),
    isOurs: /\b(?:you|we) (?:wrote|made|gave|drafted|planned|built|created|fixed)\b/i.test(text),
    isNew: (terms) => index.find(terms, span, 1).length === 0,
    leads() {
      const hits = new Map<number, number>()
      const terms = isExcerpt
        ? []
        : phrases.flatMap((phrase) => phrase.terms).filter((term) => !isWorkWord(term))
      for (const term of new Set(terms))
        for (const seq of usesOf(term)) hits.set(seq, (hits.get(seq) ?? 0) + 1 / usesOf(term).length)
      return [...hits.keys()].toSorted((a, b) => hits.get(b)! - hits.get(a)! || b - a).slice(0, MOST_LEADS)
    },
    shareOf(term, work) {
      const { versions, title } = work
      const seqs = usesOf(term)
      const inside = seqs.filter((seq) =>
        versions.some((version) => version.seq === seq || version.seq === seq + 1),
      )
      if (inside.length === 0) return 0
      const isLabel = inside.includes(versions[0]!.seq - 1) || termsOf(title).has(term)
      const weight = isLabel ? 1 : IN_TEXT_ONLY[isDeliberate(work) ? 'deliberate' : 'other']
      // A word of an unspaced script is several pairs. A word that is used elsewhere too still counts, by less.
      return Math.sqrt(inside.length / seqs.length) * weight * (isUnspaced(term) ? 0.7 : 1)
    },
  }
}
