import { anyOf } from '../../history/search/markers.ts'
import { sentencesOf } from '../../text/sentences.ts'

/** What the wording of a message shows. In a language that these hints lack, the other evidence decides alone. */
export interface Wording {
  /** The sentences that ask for something. The rest tells. */
  asking: string
  isQuestion: boolean
  /** It speaks of what was said or done before. */
  looksBack: boolean
  /** It asks about the user or the assistant. */
  isPersonal: boolean
  asksAdvice: boolean
  asksAssistant: boolean
  /** It points at something that it does not name. */
  pointsBack: boolean
  /** It goes on from the question before it: "and…", "what about…". */
  continues: boolean
}

const QUESTION = /[?？؟][^\p{L}\p{N}]*$|^¿|[吗呢]\P{L}*$|什么|怎么|多少|哪[个里天]|[すた]か\P{L}*$/u
/** People leave the question mark out, or put a question as a request. */
const INTERROGATIVE =
  /^(?:please )?(?:wh(?:at|en|ere|ich|o|y)s?|how|wa(?:s|nn)|wie|wo|welche\w?|(?:tell|remind) me|list|recap|summari[sz]e|i (?:forg[eo]t|can['’]t remember)|erinnere|recuérdame|rappelle)\b|告诉我|总结|напомни/i
const LOOKS_BACK = anyOf(
  String.raw`(?:did|have|had|was|were)(?:n['’]t)? (?:i|we)|did you|(?:i|we|you)(?:['’]ve| have)? (?:said|told|mentioned|discussed)
  (?<!^|, |so |and )(?:i|we|you)(?:['’]ve| have)? (?:gave|wrote|decided|agreed)
  remind me|remember|i forg[eo]t|recall|earlier|so far|everything (?:i|we|about)|again(?=\W*\?)|last time|recap|(?:our|my|this|the) (?:conversation|chat|discussion|session|message)s?
  (?:ha(?:b|be|ben|st|tte|tten)|war) (?:ich|wir|du)|noch ?mal|erinner\p{L}*|vorhin|bisher|dij(?:e|iste|imos)|mencioné|recu[eé]rda\p{L}*
  rappell?e\p{L}*|ai-je|avons-nous|avais|lembr\p{L}+|ricord\p{L}+|напомни\p{L}*|говорила?|раньше`,
  '之前|以前|刚才|记得我|(?<!听)[说提聊]过|提到|上次|っけ|前に|였죠|였지',
)
const PERSONAL = anyOf(
  'i|my|we|our|your|(?:do|have) you|ich|mein\\p{L}*|wir|unser\\p{L}*|mis?|nuestr\\p{L}+|je|mon|ma|mes|notre|meu|minha|mi[oa]|mijn|я|мо[йяеи]\\p{L}*|меня',
  '[我私僕]|^[제내] ',
)
const ADVICE = anyOf(
  String.raw`suggest|recommend|advice|tips|ideas|help me|(?:should|can|could) (?:i|we)|(?:i|we) should|you think|(?:how do|do) i (?!have)\w+|best way|what if
  soll(?:te)? ich|kann ich|empf[ie]{1,2}hl\p{L}*|recomi?end\p{L}+|debería|puedo|conseill\p{L}+|посоветуй\p{L}*`,
  '推荐|建议|怎么办|应该|おすすめ',
)
const ASSISTANT = anyOf(
  String.raw`(?:did|have) you|you (?:\w{2,}[^e\W]ed|said|told|gave|wrote|found|ran|made)|your (?:earlier|previous|last)|hast du|dijiste`,
  '你.{0,4}(?:说|推荐|建议|提到)',
)
const POINTER = anyOf(
  String.raw`it|its|that|this|these|those|them|they|he|she|him|his|her|ones?|former|latter|second|third|other|else|more|again|same|there
  es|das|davon|dazu|eso|ese|esa|ça|cela|celui|celle|isso|quello|это|он|она`,
  '[它他她那这這]|[そあ][れの]',
)
const CONTINUES = anyOf(String.raw`^\P{L}*(?:and|but|also|what about|how about|und|y|et|e|а|и)`, '呢')

export function wordingOf(text: string): Wording {
  const sentences = Array.from(sentencesOf(text))
    .filter(({ kind }) => kind !== 'code' && kind !== 'quoted')
    // Chinese joins with a comma what English would make two sentences.
    .flatMap((sentence) => sentence.text.split(/(?<=，)/))
  const questions = sentences.filter(
    (sentence) => QUESTION.test(sentence) || (INTERROGATIVE.test(sentence) && !sentence.endsWith('!')),
  )
  const asking = (sentences.length === 1 ? sentences : questions).join(' ')
  const asksAssistant = ASSISTANT.test(asking)
  return {
    asking,
    isQuestion: questions.length > 0,
    looksBack: LOOKS_BACK.test(asking),
    isPersonal: PERSONAL.test(asking),
    asksAdvice: ADVICE.test(text) && !asksAssistant,
    asksAssistant,
    pointsBack: POINTER.test(text),
    continues: CONTINUES.test(text),
  }
}
