import type { Work } from '../../history/passage.ts'
import { subjectTerms } from '../../history/search/vocabulary.ts'
import { isUnspaced } from '../../text/terms.ts'
import { isDeliberate, standingOf } from './describe-work.ts'
import { newestWhole } from './draft.ts'
import { nameTermsOf } from './likeness.ts'
import type { Phrase } from './noun-phrases.ts'
import type { Reference } from './reference.ts'
import { isWorkWord, KIND_WORDS, picksVersion, placeAskedFor, VERSION_WORDS } from './work-words.ts'

/** How surely a message is about a work, and the place of the version that it wants, if not the newest. */
export interface Mention {
  work: Work
  strength: number
  place?: number
  /** Nothing in the message points to this work rather than another. */
  isGuess?: boolean
}

/** By its name, a noun that the conversation has for it, words that little else has, a word for its kind, or none. */
const STRENGTH = {
  name: 12,
  noun: 8,
  subject: 2,
  kind: 1,
  guess: -5,
  calledSo: 4,
  deliberate: 2,
  perOwnWord: 5,
}
/** In words of substance: a longer message brings its own matter, and mentions the work in passing. */
const LONGEST = { order: 16, other: 7, guess: 8 }
/** A missed work ruins the turn and a small one costs little, so a large one needs more words of its own. */
const OWN_WORDS = { small: 0.5, large: 0.9 }
const LENGTH = { small: 2500, guessed: 8000 }
const MOST_GUESSED = 2
/** An order that asks for knowledge, and so needs no work. */
const INQUIRY =
  /^(?:please |can you )?(?:explain|describe|tell|name|list|define|compare|calculate|find|solve|recommend|suggest|help)\b/i

/** The works that a message is about, as opposed to those that share its subject. The likeliest is last. */
export function mentionsOf(reference: Reference, works: readonly Work[]): Mention[] {
  const mayGuess = works.some(isDeliberate) && ordersSomethingUnknown(reference)
  const mentions = works.flatMap((work) => mentionOf(reference, work, mayGuess) ?? [])
  // A guess is worth its tokens only if nothing fits better, and there is little to choose from.
  const founded = mentions.filter(({ isGuess }) => !isGuess)
  const mayBeAny = founded.length === 0 && mentions.length <= MOST_GUESSED
  return (mayBeAny ? mentions : founded).toSorted((a, b) => a.strength - b.strength)
}

function mentionOf(reference: Reference, work: Work, mayGuess: boolean): Mention | undefined {
  const { phrases, words, isOrder, isExcerpt } = reference
  const isNamed = work.signs.includes('named')
  if (isExcerpt && !isDeliberate(work)) return undefined
  const title = new Set(subjectTerms(spelledOut(work.title)))
  const isKind = (term: string): boolean =>
    VERSION_WORDS.has(term) || kindsOf(work).some((kind) => kind.has(term))
  // "The limiter" is a RateLimiter, and German joins its nouns: "Umzugsplan".
  const nouns =
    work.kind === 'code' && isNamed && title.size > 1 ? [...work.nouns, [...title].at(-1)!] : work.nouns
  const isNoun = (term: string): boolean =>
    nouns.some(
      (noun) => term === noun || (noun.length > 3 && term.length > noun.length + 4 && term.endsWith(noun)),
    )
  const shareOf = (term: string): number => (isWorkWord(term) ? 0 : reference.shareOf(term, work))
  const sum = (terms: readonly string[]): number =>
    [...new Set(terms)].reduce((all, term) => all + shareOf(term), 0)
  const { from, to } = newestWhole(work)

  const said = phrases
    .filter((phrase) =>
      refersBy(
        phrase,
        (term) => isKind(term) || isNoun(term),
        (term) =>
          title.has(term) || shareOf(term) > 0 || (isOrder && isDeliberate(work) && words <= LONGEST.guess),
      ),
    )
    .flatMap((phrase) => phrase.terms)
  const own = sum(phrases.flatMap((phrase) => (phrase.isIndefinite ? [] : phrase.terms)))
  // "Port the revenue query", and "what was step 7 of the migration?", but not "is the greenhouse warm enough?".
  const bySubject =
    own >= (to - from <= LENGTH.small ? OWN_WORDS.small : OWN_WORDS.large) &&
    own >= words / 10 &&
    (reference.isOurs ||
      phrases.some(({ isDefinite, terms }) => isDefinite && (sum(terms) > 0 || own > 1))) &&
    ((isOrder && !INQUIRY.test(reference.text)) || phrases.some(({ terms }) => terms.some(isWorkWord)))

  const isBrief = words <= (isOrder ? LONGEST.order + 8 * sum(said) : LONGEST.other + 2 * Math.min(2, own))
  // An agent touches many files on one subject, and can read any of them again.
  const isToolFile = work.kind === 'file' && !work.signs.includes('attached')
  let by: keyof typeof STRENGTH
  if (isNamed && (isSpelledOut(reference, work) || (isBrief && hasName(reference, work, said.some(isKind)))))
    by = 'name'
  else if (!isBrief || (isToolFile && !(isOrder && work.changed && said.length > 0))) return undefined
  else if (said.some((term) => isNoun(term) && (!isKind(term) || isExcerpt))) by = 'noun'
  else if (isExcerpt) return undefined
  else if (bySubject) by = 'subject'
  else if (said.length > 0 && !asksOfSomethingElse(reference, (term) => shareOf(term) > 0)) by = 'kind'
  else if (isDeliberate(work) && to - from <= LENGTH.guessed && mayGuess) by = 'guess'
  else return undefined

  // "The original plan" may be what a title says, and "the script older than…" picks no version.
  const [place] = phrases.flatMap(({ terms }) => {
    const at = terms.findLastIndex((term) => isNoun(term) || isKind(term) || /^v\d$/.test(term))
    const picking = terms.filter((term, place) => at >= 0 && (place <= at || /^\d$/.test(term)))
    return placeAskedFor(picking.filter((term) => isKind(term) || !(isNamed && title.has(term)))) ?? []
  })
  const isCalledSo = (term: string): boolean =>
    !VERSION_WORDS.has(term) && (isNoun(term) || (isKind(term) && reference.shareOf(term, work) > 0.6))
  // "The final version" is more often said of prose than of code.
  const fit =
    STRENGTH.calledSo * Number(said.some(isCalledSo)) + Number(work.kind !== 'code' && work.kind !== 'file')
  const standing = standingOf(work) + STRENGTH.deliberate * Number(isDeliberate(work))
  const strength = STRENGTH[by] + STRENGTH.perOwnWord * Math.min(3, own) + standing + fit
  return { work, place, strength, isGuess: by === 'guess' && own === 0 }
}

/**
 * "Shorten the vacancy" takes a thing as known that the conversation never called so. It is most likely a work under
 * another word.
 */
function ordersSomethingUnknown(reference: Reference): boolean {
  const { text, phrases, words, isOrder } = reference
  if (reference.isOurs) return true
  if (!isOrder || words > LONGEST.guess || INQUIRY.test(text)) return false
  const object = phrases.find(({ isDefinite, isIndefinite, after }) => after && (isDefinite || isIndefinite))
  // What is "mine" is more often a thing in the world, and "the typo in that" is in the last reply.
  if (!object?.isDefinite || object.after === 'my' || /\b(?:in|of) (?:that|this|it)\W*$/i.test(text))
    return false
  return (
    !object.terms.every(picksVersion) &&
    !asksOfSomethingElse(reference, () => false) &&
    reference.isNew(object.terms)
  )
}

function kindsOf({ kind, title }: Work): ReadonlySet<string>[] {
  if (kind === 'file')
    return [KIND_WORDS.file, /\.(?:md|txt|pdf|docx?)$/i.test(title) ? KIND_WORDS.document : KIND_WORDS.code]
  if (kind === 'code') return [KIND_WORDS.code, KIND_WORDS.file]
  return kind === 'plan' ? [KIND_WORDS.plan, KIND_WORDS.document] : [KIND_WORDS[kind]]
}

/** Whether a phrase has such a noun, and the word before the noun does not make it another thing: "the door code". */
function refersBy(
  phrase: Phrase,
  isNoun: (term: string) => boolean,
  qualifies: (term: string) => boolean,
): boolean {
  const at = phrase.terms.findIndex(isNoun)
  if (at < 0 || phrase.isIndefinite) return false
  const [before, noun = '', next = ''] = [phrase.terms[at - 1], ...phrase.terms.slice(at)]
  if (before !== undefined && (qualifies(before) || picksVersion(before))) return true
  if (VERSION_WORDS.has(noun) && /^\d$/.test(next)) return true
  // Pairs of characters have no word before them, and a clause opens with its verb. Few things are called a policy.
  return (
    phrase.isDefinite && (before === undefined || isUnspaced(before) || !phrase.after || !isWorkWord(noun))
  )
}

const nameOf = ({ kind, title }: Work): string => (kind === 'file' ? title.split(/[\\/]/).at(-1)! : title)
const spelledOut = (name: string): string => name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')

/** "RateLimiter" and "notes.txt" can mean nothing else, but "login" has to be marked as code. */
function isSpelledOut({ text, identifiers }: Reference, work: Work): boolean {
  const name = nameOf(work)
  const isDistinct = /[a-z][A-Z]|[_.]\w/.test(name) || text.includes(`\`${name}`)
  return (work.kind === 'code' || work.kind === 'file') && isDistinct && identifiers.has(name.toLowerCase())
}

function hasName({ text, terms, isOrder }: Reference, work: Work, hasKindWord: boolean): boolean {
  const isProgram = work.kind === 'code' || work.kind === 'file'
  const name = nameOf(work)
  const parts = isProgram ? subjectTerms(spelledOut(name.replace(/\.\w+$/, ''))) : [...nameTermsOf(name)]
  if (parts.length === 0 || !parts.every((term) => terms.has(term))) return false
  const isCapitalised = /^\p{Lu}/u.test(name) && text.includes(name, 1)
  if (!isProgram) return parts.length > 1 && (isOrder || isCapitalised)
  return hasKindWord || (isOrder && (parts.length > 1 || isCapitalised))
}

/** "What is the plan for Saturday?" is about Saturday, and "the story of Hamlet" about Hamlet. */
function asksOfSomethingElse({ phrases, isOrder }: Reference, isOwn: (term: string) => boolean): boolean {
  const preposition = isOrder ? /^(?:of|about|de)$/ : /^(?:for|of|about|fur|para|de|pour)$/
  return phrases.some(
    ({ terms, after = '' }, at) =>
      preposition.test(after) &&
      phrases[at - 1]?.isDefinite &&
      !terms.some((term) => isWorkWord(term) || isOwn(term)),
  )
}
