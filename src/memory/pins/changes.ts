import { isUnspaced, stemOf, wordsOf } from '../../text/terms.ts'
import { subjectTerms } from '../../history/search/vocabulary.ts'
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
const ALLOWS = words('you (?:can|may)|feel free|fine|ok|okay|alright|allowed|optional')
const SWITCHES = words(
  "again|instead|back to|switch(?:ed)?|changed?|prefer|rather|no need|(?:don't|do not) (?:need|have to)|skip|actually|after all",
  'wieder|nicht mehr|doch|ya no|de nuevo|plus besoin|à nouveau|de novo|di nuovo|снова|можно|больше не|不用|不必|可以|改|还是|もう|やめ|다시|그만',
)
/** An order to stop or on how to reply, or a permission, that need not name what it is about. */
const RELEASES =
  /^(?:\w+, )?(?:please |can you )?(?:stop|quit|drop|skip|feel free|talk|speak|answer|reply|forget|scratch|scrap|never ?mind|no need|enough)\b|\byou (?:can|may|don't (?:need|have) to)\b|\bi(?:'d| would)? (?:prefer|rather)\b|\bany ?(?:more|longer)\b/i
const STOP_DOING =
  /^(?:\w+, )?(?:please |you can )?stop \w+ing|^(?:you|no need) .*\b(?:no longer|any ?more)\b/i
const NEGATED = words("never|don't|do not|not|no|avoid|can't|cannot")

/** Words that any instruction may have, and that so say nothing of its subject. */
const GENERIC = new Set(
  wordsOf(`always never answer reply respond response use write speak talk give include keep make need want go ahead longer anymore
  now future forward actually fine ok okay allowed feel free stop forget ignore disregard drop remove scrap cancel
  rule instruction apply ask earlier previous`).map(stemOf),
)

/** Subjects that have rival values, so that a change shares no word with what it changes. */
const RIVALS = [
  words('metric|imperial|celsius|fahrenheit|miles|kilomet(?:re|er)s|units'),
  words('call me|address me|my (?:\\w+ )?name'),
  words('short(?:er)?|brief|concise|longer(?<!(?:no|any) longer)|length|\\d+ (?:words|sentences)'),
  words('tabs|spaces'),
  words('bullets?|paragraphs|prose'),
]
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
  rivals: boolean[]
}

export function readingOf(sentence: string): Reading {
  const said = plain(sentence)
  // "When I ask about travel" says where a rule applies, not what it asks for.
  const terms = subjectTerms(said.replace(/ when(?:ever)? i .*/i, ''))
  const subject = [...new Set(terms)].filter((term) => !GENERIC.has(term))
  return { said, subject, rivals: [namesLanguage(subject), ...RIVALS.map((rival) => rival.test(said))] }
}

/** A remark up to this long is about one thing. */
const SHORT = 100
/** The bearing at which later words are linked, and what a word of change adds to it. */
export const LINKED = 1 / 3
const CHANGE_WORD = 0.15

function hasChangeWord(said: string): boolean {
  return [CANCELS, STOPS, ALLOWS, SWITCHES, FROM_NOW_ON, RULE].some((cue) => cue.test(said))
}

/** A quick test before `bearingOf`. An exception for one message has lapsed by the time it is folded (P2). */
export function mayChangeRules(said: string): boolean {
  if (THIS_ONCE.test(said) && ![STOPS, FROM_NOW_ON, RULE].some((lasting) => lasting.test(said))) return false
  return hasChangeWord(said) || (said.length <= SHORT && !isQuestion(said) && !/^thank|:$/i.test(said))
}

function hasRival(later: Reading, rule: Reading): boolean {
  return later.rivals.some((named, at) => named && rule.rivals[at])
}

/** How many terms of their subjects two sentences share. A rival value counts as one. */
export function sharedBy(later: Reading, rule: Reading): number {
  // A stemmer leaves "summarise" and "summaries" apart.
  const isShared = (term: string): boolean =>
    rule.subject.some((own) => own === term || (own.length > 3 && term.startsWith(own.slice(0, 5))))
  return later.subject.filter(isShared).length || Number(hasRival(later, rule))
}

/** How likely later words are to change a rule: the share of their subject that is the rule's, and more for a word of change. */
export function bearingOf(later: Reading, rule: Reading): number {
  const { said, subject } = later
  const shared = sharedBy(later, rule)
  const share = shared / Math.max(1, subject.length)
  if (RULE.test(said) && subject.length - shared <= (CANCELS.test(said) ? 2 + 4 * shared : 1))
    return 1 + share
  if (shared === 0)
    return [RELEASES, STOPS, FROM_NOW_ON].some((cue) => cue.test(said)) && subject.length <= 2 ? LINKED : 0
  const isPointed =
    (hasRival(later, rule) && said.length <= SHORT) || (RELEASES.test(said) && said.length <= 2 * SHORT)
  return share + (isPointed ? LINKED : 0) + (hasChangeWord(said) ? CHANGE_WORD : 0)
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
