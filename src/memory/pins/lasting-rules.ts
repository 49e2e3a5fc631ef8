import type { OwnSentence } from './own-words.ts'
import { FROM_NOW_ON, isQuestion, THIS_ONCE, words } from './wording.ts'

const LEAD_IN = String.raw`(?:(?:please|and|also|but|so|oh|ok|okay|now|just|let's|remember(?: to)?|(?:make|be) sure (?:to|you)|(?:can|could|would) you|(?:want|need|like) you to|you (?:must|should)),? )*`
const CLAUSE = String.raw`(?:^|[,:;–—] | (?=please |(?:want|need|like) you to ))${LEAD_IN}`

/** What cannot open an order. "Never slept so badly" and "Always nice to chat" are remarks. */
const NOT_A_VERB = `(?:${[
  String.raw`\w{2,}[^e\W]ed(?<!embed)|\w{2,}ing(?<!bring)|\w+[^su\W]s(?<!always)|\w+(?:ful|ous|[^p\W]ly(?<!rely|only|kindly)|ught|ept(?<!accept)|elt|own|oke|ood)`,
  'used|been|seen|done|gone|heard|knew|had|got|met|made|saw|said|did|ate|drank|drove|took|ran|won|lost|found|went|wrote|flew',
  'is|was|were|would|will|could|have i|i|it|we|they|he|she|you|an?|the|this|that|my|our|so|such|too|in|on|at|to|for|with',
  'here|there|again|before|once|ever|something|great|nice|fun|happy|glad|late|busy|mind|forget (?:where|how|your)|give up|say never',
].join('|')})\\b`
const ORDER = String.raw`(?!${NOT_A_VERB})[a-z]`

const ALWAYS_ORDER = new RegExp(
  String.raw`${CLAUSE}(?:always|never(?:,? ever)?|do(?:n't| not) ever) (?:\w+ly(?<!ply|rely) )?${ORDER}|^${LEAD_IN}(?:under no circumstances |stop (?:using|saying|calling me) |do(?:n't| not) .* any ?more\W*$|(?:${ORDER}|i want (?!to )).*, (?:ever|always)\W*$)`,
  'i',
)
const MUST_ALWAYS =
  /^(?!.*\b(?:i|we|he|she|they|it|my|one|but)\b|the ).{0,60}\b(?:must|should) (?:always|never) (?!have )/i
const WHENEVER = String.raw`(?:whenever|(?:every|each|any) ?time) (?:i|you(?! need| want))\b`
const WHENEVER_ORDER = new RegExp(
  String.raw`^${LEAD_IN}(?:${WHENEVER}[^,]{3,120}, ${LEAD_IN}${ORDER}(?!\S* (?:is|are) )|${ORDER}[^,]{3,120} ${WHENEVER} (?:ask|say|send|paste|answer|reply|write)\b)`,
  'i',
)
/** Lasting by what it is about: the replies as a whole, or what to call the user. */
const ABOUT_ALL_REPLIES = new RegExp(
  String.raw`${CLAUSE}(?:(?:keep|make) (?:your|the) (?:answers|replies|responses)|(?:address|refer to) me as|call me (?!later|back|tomorrow|anytime|crazy)\w+\W*$)`,
  'i',
)

/** Other languages are not parsed. "From now on" makes a rule unless a subject follows, and "always" needs an order. */
const HENCEFORTH = words(
  'ab (?:jetzt|sofort)|von (?:jetzt|nun) an|künftig|voortaan|vanaf nu|désormais|dorénavant|à partir de maintenant',
  "a partir de a[hg]ora|de (?:ahora en adelante|agora em diante)|d'ora in (?:poi|avanti)|od teraz|bundan sonra|отныне|впредь|с этого момента",
)
const SUBJECT = words(
  "^\\W*(?:\\S+ (?:der|die|das|es|het)|l[ae]s?|l'|el|los|il|on|[oa]s?|voy|vou|vamos|\\S+(?:ré|rò|rei|ę))",
)
const ALWAYS = words(
  'immer|nie|niemals|stets|altijd|nooit|siempre|nunca|jamás|sempre|mai|toujours|jamais|всегда|никогда',
  '[从從][现現]在|今[后後](?!の)|以[后後]|始[终終]|[总總]是|永[远遠]|每次|これから|常に|いつも|必ず|絶対に|앞으로|이제부터|항상|절대',
)
const ADDRESSED = words(
  '^bitte|antwort(?:e|en)|schreib|sprich|verwende|benutze|nenn|gib|antwoord|gebruik|por favor|^nunca (?:me )?\\S+[ae]s(?<! has| más)|resp[oó]nd[ae]s?|contesta|us[ae]s?|incluye|inclua|escribe|cit[ae]',
  "s'il (?:te|vous) plaît|parle-moi|réponds|répondez|utilisez?|donnez?|écris|rispondi|scrivi|usare|пожалуйста|[а-я]{3,}[аяу]й(?:те|ся)?|пиши(?:те)?",
  '^[请請]|，[请請]|不要|回答|回复|叫我|[てで](?:ください|下さい)|ないで。|줘|주세요|마세요',
)
const ABOUT_THE_USER = words("ich|wir|ik|yo|je|j'|nous|eu|io|я|^我")

/** With "from now on", a sentence that is neither an order nor a wish is a plan or a report. */
const ORDER_OR_WISH = new RegExp(
  String.raw`^\W*${LEAD_IN}${ORDER}|^[,:] (?!(?:i|we|he|she|they|it|my|our|the)\b|.*\bwill\b)|\b(?:please|you|(?:should|must)(?<!^\W*(?:i|we) \w+)|i(?:'d| would)? (?:like|want|need|prefer)(?! to))\b`,
  'i',
)

/** An order that someone else gave, or that the user gives themselves. */
const REPORTED =
  /^(?!when|if|always|never).*\b(?:says?|told|taught|advice|motto|lesson|self|learn(?:ed|t))\b.*\b(?:always|never)\b|\bsaid\b/i

/** Asks for one piece of work. An "always" or "never" after it is most likely about that piece. */
const TASK = words(
  `^${LEAD_IN}(?:write|draft|compose|make|create|generate|give me|tell me|list|brainstorm|describe|explain|translate|rewrite|summari[sz]e|plan|suggest|(?:let's )?play|i need an?|help me|\\w+ (?:this|these|it)(?! is| are))`,
  '^(?:schreibe?|erstelle|escribe|écris|escreva|scrivi|напиши|[请帮我]*写)',
)
/** "Never Let Me Go is a novel." */
const TITLE = /^(?:[A-Z][a-z]* ){3,}(?:is|was) /
const ASIDE = /^(?:(?:and )?also|by the way|btw|in general|one more thing|oh)\b/i
const RULES_FOLLOW = /\b(?:ground|house|my|some|few|these|following|^) ?rules\b.{0,40}:$/i

/** The sentences of one message that are unmistakably meant for all later replies (P1). */
export function lastingRulesIn(sentences: readonly OwnSentence[]): OwnSentence[] {
  const rules: OwnSentence[] = []
  let isInTask = false
  let isListingRules = false
  for (const sentence of sentences) {
    const { said, kind } = sentence
    const isListed: boolean = kind === 'listed' && isListingRules
    const isRule: boolean = isListed || isMeantToLast(said, isInTask)
    if (kind !== 'listed') isListingRules = said.endsWith(':') && (isRule || (!isInTask && opensRules(said)))
    if (isRule && mayLast(said)) rules.push(sentence)
    else isInTask ||= isTask(said)
  }
  return rules
}

/** Whether a sentence asks for one piece of work. */
export function isTask(said: string): boolean {
  return TASK.test(said) || THIS_ONCE.test(said)
}

/** Whatever a summary model says, a question or an instruction for this once is no rule. */
export function mayLast(said: string): boolean {
  return !isQuestion(said) && (!THIS_ONCE.test(said) || FROM_NOW_ON.test(said))
}

function opensRules(said: string): boolean {
  return RULES_FOLLOW.test(said) && !isTask(said)
}

function isMeantToLast(said: string, isInTask: boolean): boolean {
  if (FROM_NOW_ON.test(said)) return ORDER_OR_WISH.test(said.replace(FROM_NOW_ON, ''))
  if (HENCEFORTH.test(said)) return !ABOUT_THE_USER.test(said) && !SUBJECT.test(said.replace(HENCEFORTH, ''))
  if (isInTask ? !ASIDE.test(said) : isTask(said.split(/: /)[0]!) && said.includes(': ')) return false
  if (TITLE.test(said)) return false
  if (ALWAYS.test(said)) return ADDRESSED.test(said) && !ABOUT_THE_USER.test(said)
  return (
    !REPORTED.test(said) &&
    [ALWAYS_ORDER, MUST_ALWAYS, WHENEVER_ORDER, ABOUT_ALL_REPLIES].some((rule) => rule.test(said))
  )
}
