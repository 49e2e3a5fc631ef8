import { subjectWords } from '../../history/search/vocabulary.ts'
import { isUnspaced, pairsOf, stemOf, wordsOf } from '../../text/terms.ts'

/** Words of substance that stand together, as "final version" does in "translate the final version into German". */
export interface Phrase {
  terms: string[]
  /** The word before it, if that is in the same clause. */
  after?: string
  /** It brings up something new: "a plan", not "the plan". */
  isIndefinite: boolean
  /** It means something known, by its article or because its language has none. */
  isDefinite: boolean
}

/** These languages put a noun before its adjectives. */
const ROMANCE_ARTICLE = /^(?:un[aeo]?|uma?|el|l[ae]|il)$/
const ARTICLE = /^(?:an?|another|ein(?:e[mnr]?)?|een|un[aeo]?|uma?)$/
const DEFINITE =
  /^(?:th(?:e|at|is|ose|ese)|my|y?our|d(?:e[mnrs]?|ie|as|iese[mnrs]?)|[md]ein\w*|unser\w*|zu[mr]|im|e?l|l[aeo]s?|[ad]e?l|es[aeo]|est[aeo]|mi|tu|ce(?:tte)?|mon|ma|du|il|o|het)$/
const UNSPACED_ARTICLE = /[一写][个份篇封首张条套]/u

export function phrasesOf(text: string): Phrase[] {
  const subjects = new Set(subjectWords(wordsOf(text)))
  return text.split(/[,;:!?\n，。；：！？]|\.(?:\s|$)/).flatMap((clause) => {
    const phrases: Phrase[] = []
    let open: Phrase | undefined
    let after: string | undefined
    for (const word of wordsOf(clause)) {
      if (isUnspaced(word)) {
        const isIndefinite = UNSPACED_ARTICLE.test(word)
        for (const run of subjectWords([word]))
          phrases.push({ terms: pairsOf(run), isIndefinite, isDefinite: !isIndefinite })
        open = undefined
      } else if (subjects.has(word) && !ARTICLE.test(word) && !DEFINITE.test(word)) {
        const isDefinite = DEFINITE.test(after ?? '') || !/^[a-z\d]/.test(word)
        if (!open)
          phrases.push((open = { terms: [], after, isIndefinite: ARTICLE.test(after ?? ''), isDefinite }))
        open.terms.push(stemOf(word))
      } else open = undefined
      after = word
    }
    return phrases
  })
}

const POLITE =
  /^(?:\W*\p{L}+,)?\W*(?:(?:can|could|would|will) you|(?:i|we)(?: need| want|['’]d like| would like)(?! to)|kannst du|ich brauche|puedes|necesito|peux-tu)|[请帮把]/iu
const OF_ONESELF = /^(?:\W*\p{L}+,)?\W*(?:i|my|we|our|the|ich|mein\p{L}*|wir|yo|mi|je|mon)\b|^我/iu

/** Whether a text tells the assistant to do something, as opposed to asking about it or telling of oneself. */
export function isOrder(text: string): boolean {
  return POLITE.test(text) || !(OF_ONESELF.test(text) || /[?？]/.test(text))
}

/** What a title says that its work is: "guide" in both "Composting Guide" and "Guide to Composting". */
export function nounOfTitle(title: string): string[] {
  const phrases = phrasesOf(title.replace(/[(（].*| [-–—] .*|\s(?:v|version |draft )\d+/gi, ''))
  const head = isUnspaced(phrases[0]?.terms[0] ?? '') ? phrases.at(-1) : phrases[0]
  return head?.terms.filter((term) => !/^\d+$/.test(term)).slice(-1) ?? []
}

/** What a request asks to have made: "toast" in "write a short toast for my sister", and in "draft the toast". */
export function nounOfRequest(request: string): string[] {
  const phrases = phrasesOf(request)
  const first = phrases.findIndex(({ isIndefinite }) => isIndefinite)
  const phrase = phrases[first] ?? phrases.slice(0, 2).find(({ after }) => DEFINITE.test(after ?? ''))
  if (!phrase) return []
  if (ROMANCE_ARTICLE.test(phrase.after ?? '')) return phrase.terms.slice(0, 1)
  if (phrase.after) return phrase.terms.slice(-1)
  // In Chinese the noun ends its clause.
  const end = phrases.findIndex(({ isIndefinite }, at) => at > first && !isIndefinite)
  return phrases.at(end < 0 ? -1 : end - 1)!.terms.slice(-1)
}
