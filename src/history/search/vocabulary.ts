import { isUnspaced, termsInOrder, wordsOf } from '../../text/terms.ts'

const setOf = (words: string): ReadonlySet<string> => new Set(wordsOf(words))

const ENGLISH =
  setOf(`a about above after again against all also am an and another any anything are aren as at
  be because been before being between both but by can could couldn d did didn do does doesn doing don done down
  during each either else ever every few for from get gets getting go going got had has hasn have haven having he
  her here hers herself him himself his how i if in into is isn it its itself just let ll m many may me might more
  most much must my myself no nor not now of off on once one ones only or other our ours out over own please re
  really s same shall she should so some something such t than that the their theirs them themselves then there
  these they thing things this those through to too under until up us ve very was wasn we were what when where
  whether which while who whom whose why will with would wouldn yet you your yours yourself
  tell told say said mention mentioned remind remember recall know give kind kinds type types sort like likely`)

/** Words that say nothing about a subject. They are kept apart, since German "war" and Spanish "son" are English too. */
const FUNCTION_WORDS = [
  ENGLISH,
  setOf(`aber als am an auch auf aus bei bin bitte das dass dem den der des die du ein eine einem einen einer er es
    für habe haben hast hat hatte ich ihr im in ist kann kannst mein meine meinem meinen meiner mich mir mit nach
    nicht noch oder sich sie sind so über um und uns vom von wann war warum was welche welcher wer wie wir wo zu zum zur`),
  setOf(`a al como con cual cuando cuanto de del donde el ella en era es esa ese eso esta este esto fue ha hay he la
    las le lo los más me mi mis muy no nos o para pero por puedes que quien se si son su sus te tu un una y ya yo`),
  setOf(`à ai au aux avec c ce ces cette combien comment d dans de des du elle en est et était il j je l la le les m
    ma mais me mes moi mon n ne nous on ou par pas peux pour pourquoi qu quand que quel quelle qui quoi s sa se son
    sont sur t te tu un une vous y`),
  setOf(`a ao as com como da das de do dos e ela ele em era essa esse esta este eu foi isso mais mas me meu minha na
    não no nos o onde os ou para por qual quando quanto que quem se seu sua tem um uma você`),
  setOf(`a al alla che chi ci come con cosa da dei del della di dove e era gli ha hai ho i il in io l la le lo ma mi
    mia mio non o per perché più qual quale quando quanto questa questo se si sono su ti tu un una`),
  setOf(`aan als bij dat de die dit een en er had heb heeft het hoe ik in is je maar me met mijn naar niet of om ook
    op te van voor waar wanneer was wat we welke wie zijn`),
  setOf(`а бы был была было в вы где да для до если есть же за и из или к как какая какой когда кто ли меня мне мой
    моя мы на не но о он она они от по почему с сколько так то ты у что это я`),
]

/** The same for Chinese, Japanese and Korean, where they are cut out of a run of characters. */
const UNSPACED_FUNCTION_WORDS =
  /为什么|怎么样|什么|甚麼|什麼|怎么|怎麼|多少|哪[个里儿些一]?|[这那這][个個些里样部]?|[我你他她它][们們]?|请问|知道|记得|告诉|时候|可以|一[个下]|[的了吗嗎呢吧啊呀是谁誰和也都就很]|について|でした|ました|ください|[でま]す[かね]?|教えて|[こそあど][れの]|[いど][つこ]|[はがをにでとのもへか私何]|무엇|어디|언제|[습입합]니[다까]|[인했]?나요|[은는을를]$/u

const COURTESIES =
  setOf(`thanks thank thx ty cheers ok okay k kk alright right sure yes yeah yep yup nope hi hello
  hey bye goodbye morning evening night good great nice cool perfect awesome excellent wonderful brilliant amazing
  fine lovely lot lots bunch million appreciate appreciated help helped helps helpful understood makes sense sounds
  looks works worked wow oh ah hmm haha lol sorry see later well exactly indeed noted
  tip tips advice info answer explanation explaining clarifying everything useful clear agreed problem worries welcome
  hilfe ayuda aide ajuda aiuto помощь
  danke dankeschön vielen dank schön sehr gut super hallo tschüss ja nein alles klar prima
  gracias muchas vale hola adiós perfecto genial bien sí merci beaucoup bonjour salut oui parfait accord
  obrigado obrigada muito olá sim ótimo valeu grazie mille ciao perfetto bedankt dankjewel
  спасибо большое привет пока хорошо отлично ладно ок понятно شكرا धन्यवाद teşekkürler dziękuję dzięki tack`)
const UNSPACED_COURTESIES =
  /非常|[谢謝多感][谢謝][你您]?|太[好棒]了|好的|明白|知道了|收到|[你您]好|再[见見]|辛苦|没问题|^[好嗯哦对行哈]+$|どうも|本当に|ありがとう?|ございま(?:す|した)|(?:わ|分)かりました|了解|助かりました|こんにちは|こんばんは|おはよう|なるほど|はい|감사합니다|고마워요?|고맙습니다|안녕(?:하세요)?|알겠습니다|^네$|ขอบคุณ(?:ครับ|ค่ะ)?/gu

const LISTS_WITH = new Map(
  FUNCTION_WORDS.flatMap((list) => [...list]).map((word) => [
    word,
    FUNCTION_WORDS.filter((list) => list.has(word)),
  ]),
)

/** Drops the function words of whichever language has the most of them here. */
export function subjectWords(words: readonly string[]): string[] {
  const hits = FUNCTION_WORDS.map(() => 0)
  for (const word of words)
    for (const list of LISTS_WITH.get(word) ?? []) hits[FUNCTION_WORDS.indexOf(list)]!++
  const dropped = FUNCTION_WORDS[hits.indexOf(Math.max(...hits))]!
  const kept = words.filter((word) => !dropped.has(word))
  if (!kept.some(isUnspaced)) return kept
  return kept.flatMap((word) =>
    isUnspaced(word) ? word.split(UNSPACED_FUNCTION_WORDS).filter(Boolean) : word,
  )
}

export const subjectTerms = (text: string): string[] => termsInOrder(subjectWords(wordsOf(text)))

/** What texts are compared by. Two on one subject share terms, and one that repeats another shares phrases too. */
export interface Vocabulary {
  terms: ReadonlySet<string>
  phrases: ReadonlySet<string>
}

/** Each two terms that follow one another. */
export const phrasesIn = (terms: readonly string[]): string[] =>
  terms.slice(1).map((term, at) => `${terms[at]} ${term}`)

export function vocabularyOf(text: string): Vocabulary {
  const terms = subjectTerms(text)
  return { terms: new Set(terms), phrases: new Set(phrasesIn(terms)) }
}

/** Thanks, a greeting or an acknowledgement, and nothing else. */
export function isCourtesy(text: string): boolean {
  const words = wordsOf(text)
  const rest = words
    .map((word) => (COURTESIES.has(word) ? '' : word.replace(UNSPACED_COURTESIES, '')))
    .filter(Boolean)
  const asks = /[?？]/.test(text) && !/^\W*(?:hi|hello|hey)\b/i.test(text)
  if (asks || (words.length > 0 && rest.join('') === words.join(''))) return false
  return subjectWords(rest).length === 0
}

/** English forms that no stemmer joins. A question asks "did I buy" about "I bought". */
const IRREGULAR = `begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,child children kid,
  choose chose chosen,come came,draw drew drawn,drink drank,drive drove driven,eat ate eaten,fall fell,feel felt,
  find found,fly flew flown,forget forgot forgotten,grow grew grown,hear heard,hold held,keep kept,lead led,
  learn learnt,leave left,lose lost,make made,meet met,pay paid,person people,ride rode,run ran,see saw seen,
  sell sold,send sent,sing sang sung,sleep slept,speak spoke spoken,spend spent,swim swam,take took taken,
  teach taught,think thought,throw threw thrown,wear wore worn,win won,write wrote written`
const FORMS = new Map(
  IRREGULAR.split(',')
    .map(wordsOf)
    .flatMap((forms) => forms.map((form) => [form, forms] as const)),
)

export function formsOf(word: string): readonly string[] {
  return FORMS.get(word) ?? [word]
}

/** How many words of substance a text has. One of an unspaced script is about two characters. */
export function substanceOf(text: string): number {
  return subjectWords(wordsOf(text)).reduce(
    (sum, word) => sum + (isUnspaced(word) ? Math.ceil(word.length / 2) : 1),
    0,
  )
}
