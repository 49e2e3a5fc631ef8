import { isCourtesy, subjectWords } from '../../history/search/vocabulary.ts'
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
/** "That" may also stand alone, before one of these. */
const NOT_A_NOUN =
  /^(?:\w|i[nst]|to|for|with|and|or|was|you|we|into|again|more|please|a[st]|o[fn]|so|up|down|out|over)$/
const UNSPACED_ARTICLE = /[一写][个份篇封首张条套]/u

export function phrasesOf(text: string): Phrase[] {
  const subjects = new Set(subjectWords(wordsOf(text)))
  return text.split(/[,;:!?\n，。；：！？]|\.(?:\s|$)/).flatMap((clause) => {
    const phrases: Phrase[] = []
    let open: Phrase | undefined
    let after: string | undefined
    for (const word of wordsOf(clause)) {
      if (isUnspaced(word)) {
        for (const [place, stretch] of word.split(UNSPACED_ARTICLE).entries()) {
          const runs = subjectWords([stretch]).map(pairsOf)
          phrases.push(...runs.map((terms) => ({ terms, isIndefinite: place > 0, isDefinite: place === 0 })))
        }
        open = undefined
      } else if (ARTICLE.test(word) || DEFINITE.test(word)) open = undefined
      // Whatever follows an article is a noun or describes one: "that Go function", "the same thing".
      else if (subjects.has(word) || (/^(?:the|that|my|our)$/.test(after ?? '') && !NOT_A_NOUN.test(word))) {
        const isDefinite = DEFINITE.test(after ?? '') || !/^[a-z\d]/.test(word)
        if (!open)
          phrases.push((open = { terms: [], after, isIndefinite: ARTICLE.test(after ?? ''), isDefinite }))
        open.terms.push(stemOf(word))
      } else open = undefined
      // "Ingrid's tale" is as definite as "the tale".
      if (word === 's' && phrases.length > 0 && !/^(?:it|that|what|let|here|there)$/.test(after ?? ''))
        phrases.at(-1)!.isDefinite = true
      after = word
    }
    return phrases
  })
}

const INTERJECTION = /^\P{L}*(?:(?:\p{L}+(?: \p{L}+)?[,:]|so|and|but|ok|now)\s+)*/iu
const POLITE =
  /^(?:(?:can|could|would|will) you|(?:i|we)(?: need| want|['’]d like| would like)(?! to| help| that)|kannst du|ich brauche|puedes|necesito|peux-tu)|[请帮把]/iu
/** It opens with its subject, or soon has a verb that only a statement has. */
const STATEMENT =
  /^(?:\w{3,}ing|an?|one|your?|i|my|we|our|the|that|this|it|he|she|they|when|if|always|never|thanks|ich|mein\p{L}*|wir|d(?:as|er|ie)|yo|mi|je|mon|я|мо[йя])(?!\p{L})|^我|^(?:\S+ ){0,2}(?:is|are|was|has|had|sounds|makes|\w{3,}ed)\b/iu

/** Whether a sentence tells the assistant to do something, as opposed to asking or stating. */
export function isOrder(sentence: string): boolean {
  const said = sentence.replace(INTERJECTION, '')
  return (
    POLITE.test(said) ||
    !(STATEMENT.test(said) || /[?？!]/.test(said) || isCourtesy(sentence) || !said.trim())
  )
}

/** The first of a message's opening sentences that is an order. */
export function orderIn(message: string): string | undefined {
  return message
    .slice(0, 1000)
    .split(/(?<=[.!?])\s|[\n。]/, 3)
    .find(isOrder)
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
  const phrase =
    phrases[first] ??
    phrases.slice(0, 2).find(({ after = '' }) => DEFINITE.test(after) && !/^th(?:at|is)$/.test(after))
  if (!phrase) return []
  // What is to be made comes straight after the verb.
  const before = phrases.slice(0, phrases.indexOf(phrase)).flatMap(({ terms }) => terms)
  if (phrase.after && before.length > 2) return []
  if (ROMANCE_ARTICLE.test(phrase.after ?? '')) return phrase.terms.slice(0, 1)
  if (phrase.after) return phrase.terms.slice(-1)
  // In Chinese the noun ends its clause.
  const end = phrases.findIndex(({ isIndefinite }, at) => at > first && !isIndefinite)
  return phrases.at(end < 0 ? -1 : end - 1)!.terms.slice(-1)
}

/** Whether a message orders something to be made, and does little else. */
export function isOneOrder(message: string): boolean {
  const order = orderIn(message) ?? ''
  return (
    nounOfRequest(order).length > 0 &&
    (order.length * 3 >= message.length * 2 || POLITE.test(order.replace(INTERJECTION, '')))
  )
}
