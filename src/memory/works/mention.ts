import type { Work } from '../../history/passage.ts'
import { subjectTerms, substanceOf } from '../../history/search/vocabulary.ts'
import { isUnspaced, termsOf } from '../../text/terms.ts'
import { nameTermsOf } from './likeness.ts'
import { isOrder, type Phrase, phrasesOf } from './noun-phrases.ts'
import { KIND_WORDS, PART_WORDS, picksVersion, placeAskedFor, VERSION_WORDS } from './work-words.ts'

/** A message, as far as it may refer to a work. */
export interface Reference {
  text: string
  terms: ReadonlySet<string>
  phrases: Phrase[]
  words: number
  isOrder: boolean
}

/** How surely a message is about a work, and the place of the version that it wants, if not the newest. */
export interface Mention {
  work: Work
  strength: number
  place?: number
}

/** By its name, by a noun that the conversation has for it, and by a word for its kind, which it may have been called. */
const STRENGTH = { name: 12, noun: 8, ownKind: 2, kind: 1, perTitleWord: 3 }
/** In words of substance: a longer message brings its own matter, and mentions the work in passing. */
const LONGEST = { any: 40, order: 18, other: 7 }
/** "The plan" alone means one that the conversation set out to make. */
const LEAST_STANDING = 1

export function referenceOf(message: string): Reference {
  const text = message.slice(0, 2000)
  return {
    text,
    terms: termsOf(text),
    phrases: phrasesOf(text),
    words: substanceOf(text),
    isOrder: text.split(/(?<=[.!?。])\s*/).some(isOrder),
  }
}

/** The work that a message is about, as opposed to one that shares its subject. Of equals, the last. */
export function bestMention(reference: Reference, works: readonly Work[]): Mention | undefined {
  return works
    .flatMap((work) => mentionOf(reference, work) ?? [])
    .toSorted((a, b) => a.strength - b.strength)
    .at(-1)
}

export function mentionOf(reference: Reference, work: Work): Mention | undefined {
  const { phrases, terms, words, isOrder } = reference
  if (words > LONGEST.any) return undefined
  const title = new Set(subjectTerms(spelledOut(work.title)))
  const isKind = (term: string): boolean =>
    VERSION_WORDS.has(term) || kindsOf(work).some((kind) => kind.has(term))
  // German joins its nouns: "Umzugsplan".
  const isNoun = (term: string): boolean =>
    work.nouns.some(
      (noun) => term === noun || (noun.length > 3 && term.length > noun.length + 4 && term.endsWith(noun)),
    )
  const referring = phrases.filter((phrase) =>
    refersBy(phrase, (term) => isKind(term) || isNoun(term), title),
  )
  const said = referring.flatMap((phrase) => phrase.terms)
  // Of the request that stands in for a title, only the words beside the noun count: the rest is its subject.
  const titleWords = [...title].filter(
    (term) =>
      (work.named ? terms.has(term) : said.includes(term)) &&
      !isNoun(term) &&
      !isKind(term) &&
      !picksVersion(term),
  ).length

  const isBrief = words <= (isOrder ? LONGEST.order + 8 * titleWords : LONGEST.other + titleWords)
  const isEvident = titleWords > 0 || (work.standing >= LEAST_STANDING && !asksOfSomethingElse(reference))
  let strength: number
  if (isSpelledOut(reference, work) || (isBrief && isNamed(reference, work, said.some(isKind))))
    strength = STRENGTH.name
  else if (isBrief && said.some((term) => isNoun(term) && !isKind(term))) strength = STRENGTH.noun
  else if (isBrief && said.length > 0 && isEvident)
    strength = said.some(isNoun) ? STRENGTH.ownKind : STRENGTH.kind
  else return undefined

  // "The original plan" may be what a title says, and then it asks for no older version.
  const [place] = phrases
    .filter((phrase) =>
      phrase.terms.some((term) => isNoun(term) || isKind(term) || title.has(term) || /^v\d$/.test(term)),
    )
    .flatMap(
      (phrase) =>
        placeAskedFor(phrase.terms.filter((term) => isKind(term) || !(work.named && title.has(term)))) ?? [],
    )
  // "The final version" is more often said of prose than of code.
  const fit =
    Number(said.some((term) => KIND_WORDS[work.kind].has(term))) +
    Number(work.kind !== 'code' && work.kind !== 'file')
  return {
    work,
    place,
    strength: strength + STRENGTH.perTitleWord * Math.min(4, titleWords) + work.standing + fit,
  }
}

function kindsOf({ kind, title }: Work): ReadonlySet<string>[] {
  if (kind === 'file')
    return [KIND_WORDS.file, /\.(?:md|txt|pdf|docx?)$/i.test(title) ? KIND_WORDS.document : KIND_WORDS.code]
  return kind === 'plan' ? [KIND_WORDS.plan, KIND_WORDS.document] : [KIND_WORDS[kind]]
}

/** Whether a phrase has such a noun, and the word before the noun does not make it another thing. */
function refersBy(phrase: Phrase, isNoun: (term: string) => boolean, title: ReadonlySet<string>): boolean {
  const at = phrase.terms.findIndex(isNoun)
  if (at < 0 || phrase.isIndefinite) return false
  const [before, next] = [phrase.terms[at - 1], phrase.terms[at + 1]]
  if (before !== undefined && (title.has(before) || picksVersion(before))) return true
  if (VERSION_WORDS.has(phrase.terms[at]!) && /^\d$/.test(next ?? '')) return true
  // Pairs of characters have no word before them, and a clause opens with its verb.
  return phrase.isDefinite && (before === undefined || isUnspaced(before) || !phrase.after)
}

const nameOf = ({ kind, title }: Work): string => (kind === 'file' ? title.split(/[\\/]/).at(-1)! : title)

/** "RateLimiter" and "notes.txt" can mean nothing else, but "login" has to be marked as code. */
function isSpelledOut({ text }: Reference, work: Work): boolean {
  if (!work.named || (work.kind !== 'code' && work.kind !== 'file')) return false
  const name = nameOf(work)
  const words = text.toLowerCase().match(/[\w-]+(?:\.\w+)*/g)
  return (
    words?.includes(name.toLowerCase()) === true &&
    (/[a-z][A-Z]|[_.]\w/.test(name) || text.includes(`\`${name}`))
  )
}

function isNamed({ text, terms, isOrder }: Reference, work: Work, hasKindWord: boolean): boolean {
  if (!work.named) return false
  const isProgram = work.kind === 'code' || work.kind === 'file'
  const name = nameOf(work)
  const parts = isProgram ? subjectTerms(spelledOut(name.replace(/\.\w+$/, ''))) : [...nameTermsOf(name)]
  if (parts.length === 0 || !parts.every((term) => terms.has(term))) return false
  const isCapitalised = /^\p{Lu}/u.test(name) && text.includes(name, 1)
  return isProgram
    ? hasKindWord || (isOrder && (parts.length > 1 || isCapitalised))
    : parts.length > 1 && (isOrder || isCapitalised)
}

/** "What is the plan for Saturday?" is about Saturday. */
function asksOfSomethingElse({ phrases, isOrder }: Reference): boolean {
  const isAside = (term: string): boolean =>
    !picksVersion(term) &&
    !VERSION_WORDS.has(term) &&
    !PART_WORDS.has(term) &&
    !Object.values(KIND_WORDS).some((words) => words.has(term))
  return (
    !isOrder &&
    phrases.some(
      ({ terms, after }) => /^(?:for|of|about|für|para|de|pour)$/.test(after ?? '') && terms.some(isAside),
    )
  )
}

const spelledOut = (name: string): string => name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
