import { isCourtesy, subjectTerms } from '../../history/search/vocabulary.ts'
import { isUnspaced, stemOf, wordsOf } from '../../text/terms.ts'
import { isTask } from './lasting-rules.ts'
import { FROM_NOW_ON, isQuestion, plain, THIS_ONCE, words } from './wording.ts'

const RULE = words(
  'rules?|instructions?|restrictions?|(?:what|everything) i (?:said|told you|asked)',
  'regeln?|anweisung|regla|règle|consigne|regra|regola|правило|规则|指令|ルール|指示|규칙',
)
const CANCELS = words(
  'forget|ignore|disregard|drop|remove|scrap|scratch|cancel|revoke|lift|never ?mind|take (?:that |it )?back|no longer appl(?:y|ies)',
  'vergiss|olvida|oublie|esque[cç][ae]|dimentica|забудь|忘|取消|잊어',
)
const STOPS = words('stop|no longer|no more|any ?(?:more|longer)|enough')
const ALLOWS = words('you (?:can|may)|feel free|fine|(?<=(?:s|are) )ok(?:ay)?|alright|allowed|optional')
const SWITCHES = words(
  "again|instead|back to|switch(?:ed)?|changed my mind|prefer|rather|no need|(?:don't|do not) (?:need|have to)|skip|actually|after all",
  'wieder|nicht mehr|doch|ya no|de nuevo|plus besoin|à nouveau|de novo|di nuovo|снова|можно|больше не|不用|不必|可以|改|还是|もう|やめ|다시|그만',
)
export const STOP_DOING =
  /^(?:\w+, |and )?(?:please |you can )?stop \w+ing|^(?:you|no need) .*\b(?:no longer|any ?more)\b/i
const NEGATED = words("never|don't|do not|not|no|avoid|can't|cannot")

/** Words that any instruction may have, and that so say nothing of its subject. */
const GENERIC = new Set(
  wordsOf(`always never answer reply respond response use write speak talk give include keep make need want go ahead longer anymore
  now future forward actually fine ok okay allowed feel free stop forget ignore disregard drop remove scrap cancel
  rule instruction apply ask earlier previous`).map(stemOf),
)

const UNITS = words('metric|imperial|celsius|fahrenheit|miles|kilo\\w+|pounds')
const LANGUAGES = 'en de nl fr es pt it pl tr ru uk ar hi zh ja ko'.split(' ')
let languageNames: Set<string> | undefined

function namesLanguage(terms: readonly string[]): boolean {
  const known = (languageNames ??= new Set(
    LANGUAGES.flatMap((locale) => {
      const names = new Intl.DisplayNames(locale, { type: 'language' })
      const named = LANGUAGES.map((language) => wordsOf(names.of(language) ?? '').join(''))
      return named.map((name) => (isUnspaced(name) ? name.slice(-2) : stemOf(name)))
    }),
  ).add('英文'))
  return terms.some((term) => known.has(term))
}

/** A sentence, read for what it is about. */
export interface Reading {
  said: string
  subject: string[]
  /** The starts of those terms. A stemmer leaves "summarise" and "summaries" apart. */
  roots: Set<string>
  /** One language or unit replaces another, so such a change shares no word with its rule. */
  setting?: 'language' | 'units'
}

export function readingOf(sentence: string): Reading {
  const said = plain(sentence)
  // "When I ask about travel" says where a rule applies, not what it asks for.
  const terms = subjectTerms(said.replace(/ when(?:ever)? i .*/i, ''))
  const subject = [...new Set(terms)].filter((term) => !GENERIC.has(term))
  return {
    said,
    subject,
    roots: new Set(subject.map((term) => term.slice(0, 5))),
    setting: namesLanguage(subject) ? 'language' : UNITS.test(said) ? 'units' : undefined,
  }
}

/** A sentence that may change a rule, with the signs that do not depend on the rule. */
export interface Remark extends Reading {
  hasChangeWord: boolean
  /** If it speaks of a rule as such: whether it also cancels one. */
  ofRule?: 'names' | 'cancels'
  /** Its bearing on a rule that it shares no word with. "Just Sam is fine." can withdraw one. */
  guess: number
}

/** A remark up to this long is about one thing. */
const SHORT = 100
/** The bearing at which later words are linked. */
export const LINKED = 0.33
/** What each sign adds to a guess. Together they stay below the bearing of words that share a rule's subject. */
const SIGN = { acknowledged: 0.18, changeWord: 0.09, wholeMessage: 0.08, onTheReplies: 0.05, calm: 0.06 }
const CHANGE_WORD = new RegExp(
  [CANCELS, STOPS, ALLOWS, SWITCHES, FROM_NOW_ON].map((cue) => cue.source).join('|'),
  'i',
)
const ON_THE_REPLIES = words('please|me|i want|answers?|repl(?:y|ies)|talk|speak|bitte|por favor')
/** A remark that was no rule, or a path or code, which ties words to the work in hand. */
const NO_CHANGE = /[/_`]|\w\.\w|^(?:always|never)\b/i

/** How a reply opens when the assistant takes note. */
const ACKNOWLEDGES =
  /^\W*(?:ok|okay|sure|understood|got it|noted|will do|alright|of course|i['’]ll|i will|i won['’]t)\b|^[^!?]{1,20}$/i

/** The message that a sentence is in, and the reply to it. */
interface Turn {
  message: string
  reply: string
}

/** Reads a sentence, unless it can change no rule. An exception for one message has lapsed once it is folded (P2). */
export function remarkOf(said: string, turn: Turn, isAmidText: boolean): Remark | undefined {
  if (said.length > 2 * SHORT) return undefined
  const hasChangeWord = CHANGE_WORD.test(said)
  if (!hasChangeWord && (said.length > SHORT || isAmidText || isQuestion(said) || said.endsWith(':')))
    return undefined
  if (THIS_ONCE.test(said) && ![STOPS, FROM_NOW_ON, RULE].some((lasting) => lasting.test(said)))
    return undefined
  const reading = readingOf(said)
  const ofRule = RULE.test(said) ? (CANCELS.test(said) ? 'cancels' : 'names') : undefined
  return { ...reading, hasChangeWord, ofRule, guess: guessAt(reading, hasChangeWord, turn) }
}

/** Someone who changes a rule says so in a message of its own, and the reply takes note. Chatter exclaims and agrees. */
function guessAt({ said, subject }: Reading, hasChangeWord: boolean, { message, reply }: Turn): number {
  const isWhole = message.length <= Math.min(SHORT, 3 * said.length)
  if (!isWhole && !(subject.length <= 5 && (hasChangeWord || /\bplease\b/i.test(said)))) return 0
  if (isQuestion(said) || NO_CHANGE.test(said) || isTask(said) || isCourtesy(said)) return 0
  // A long reply shows that the words asked for work.
  if (reply.length > 8 * SHORT && !hasChangeWord && !ON_THE_REPLIES.test(said)) return 0
  const isCalm = !/[!！]/.test(message) && !isCourtesy(/^\p{L}+/u.exec(message)?.[0] ?? '')
  const isAcknowledged = message.length <= 2 * SHORT && ACKNOWLEDGES.test(reply)
  return (
    LINKED +
    SIGN.acknowledged * Number(isAcknowledged) +
    SIGN.changeWord * Number(hasChangeWord) +
    SIGN.wholeMessage * Number(isWhole) +
    SIGN.onTheReplies * Number(ON_THE_REPLIES.test(said)) +
    SIGN.calm * Number(isCalm)
  )
}

/** How many terms of their subjects two sentences share. The same setting counts as one. */
export function sharedBy(later: Reading, rule: Reading): number {
  let shared = 0
  for (const root of rule.roots) if (later.roots.has(root)) shared++
  return shared || Number(later.setting !== undefined && later.setting === rule.setting)
}

/** How likely later words are to change a rule: how far their subjects overlap, and more for each sign. */
export function bearingOf(later: Remark, rule: Reading): number {
  const { said, subject, hasChangeWord, ofRule, guess } = later
  const shared = sharedBy(later, rule)
  const share = shared / Math.max(1, subject.length)
  if (ofRule && subject.length - shared <= (ofRule === 'cancels' ? 2 + 4 * shared : 1)) return 2 + share
  if (shared === 0) return guess
  const change = hasChangeWord ? 0.25 : 0
  const isPointed =
    said.length <= SHORT && (hasChangeWord || later.setting !== undefined || shared === rule.roots.size)
  if (guess === 0 && !isPointed && share + change < LINKED) return 0
  const overlap = Math.sqrt((share * shared) / Math.max(1, rule.subject.length))
  return overlap + Math.max(guess, LINKED + change)
}

/** Whether later words withdraw all of a rule for good, and say nothing else. `isProposed`: a summary model thinks so. */
export function withdraws(later: Reading, rule: Reading, isProposed: boolean): boolean {
  const { said, subject } = later
  const namesOnlyIt = subject.length > 0 && subject.every((term) => rule.subject.includes(term))
  if (!namesOnlyIt || isQuestion(said) || THIS_ONCE.test(said) || /[,;] \w+ \w+ \w| and /.test(rule.said))
    return false
  if (RULE.test(said)) return CANCELS.test(said) && (!NEGATED.test(said) || /no longer/i.test(said))
  if (subject.length < rule.subject.length) return false
  if (!NEGATED.test(rule.said) && !STOPS.test(rule.said)) {
    return STOP_DOING.test(said) || (isProposed && /^(?:no more|enough)/i.test(said))
  }
  const isAllowed =
    ALLOWS.test(said) &&
    ![NEGATED, STOPS, /\b(?:the|this|that|th[eo]se|an?)\b/i].some((doubt) => doubt.test(said))
  return isAllowed && (isProposed || /\bagain\b/i.test(said) || FROM_NOW_ON.test(said))
}
