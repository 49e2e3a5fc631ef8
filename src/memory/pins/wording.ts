/** How people word a standing instruction, and take one back. Precision comes first: a wrong pin is sent for ever. */

/** Matches any of the patterns. In them, `§` is the end of a word: `\b` knows only ASCII letters. */
export function anyOf(...patterns: string[]): RegExp {
  // Trying the start of a clause once, rather than for each pattern, is several times faster.
  const { opening = [], other = [] } = Object.groupBy(patterns, (one) =>
    one.startsWith(START) ? 'opening' : 'other',
  )
  if (opening.length > 0) other.push(`${START}(?:${opening.map((one) => one.slice(START.length)).join('|')})`)
  return new RegExp(other.join('|').replaceAll('§', String.raw`(?![\p{L}\p{N}])`), 'u')
}

const { raw } = String

/** Words that may come before the instruction itself. */
const LEAD_IN = raw`(?:(?:please|pls|and|also|but|so|oh|ok|okay|actually|now|just|btw|by the way|remember|important|note|bitte|und|por favor|y|et|s'il (?:te|vous) plaît|per favore|пожалуйста|и)[,:!]? )*`
const START = raw`(?:^|[:;] |, (?=and |but |so |please )| (?=please )| [-–—] )${LEAD_IN}`

/** After "always" or "never", a word that shows a remark rather than an order: "Always good to hear", "Never been". */
const REMARK = raw`(?:\w{2,}[^e\W]ed(?<!embed|shred)|used|\w{2,}ing(?<!bring)|\w{3,}[^p\W]ly|\w+(?:ful|ous|ive(?<!give|archive)|able(?<!enable|disable))|\w+[^su\W]s|a|an|the|so|such|too|my|your|our|in|on|at|up|to|for|with|here|there|again|before|ever|once|i|we|you|it|is|was|has|had|have i|been|gonna|good|great|nice|fun|cool|happy|glad|easy|hard|tough|awesome|better|best|worth|welcome|ready|down|something|someone|one|enough|seen|done|heard|thought|knew|known|felt|got|gone|met|made|saw|said|did|would|will|could|mind|love|like|want|look forward|know|give up|give in|quit|lose|stop|forget (?:that|how|who|why|what|your|the)|remember (?:that|how|who|why|what|you|your|the)|underestimate|doubt|believe|hesitate|be afraid|let (?:go|anyone|anything|them)|stay|follow your|chase|keep (?:going|pushing|that|it up|up))§`
const ALWAYS = raw`(?:always|never(?:,? ever)?|(?:don't|do not) ever) (?!${REMARK})\p{L}+ \S`

const SPEAK = 'answer|reply|respond|speak|talk'
const REPLIES = '(?:answers|replies|responses|explanations|messages)'
const ORDER = raw`(?:${SPEAK}|write|use|give|show|include|add|keep|make|put|list|format|call|address|refer|explain|provide|tell|ask|remind|cite|start|end|avoid|check|run|convert|be|treat|sign|only|always|never|don't|do not)§`
const FROM_NOW_ON = raw`(?:from (?:now|here) on(?:wards?)?|going forward|henceforth|in (?:all )?future|for the rest of (?:this|the|our) (?:chat|conversation|session|project))`
/** These tie an order to the moment. */
const NOT_JUST_NOW = raw`(?!.*\b(?:this|that|it|these|those|them|here|now|yet|today)\b)`

const STANDING = anyOf(
  `${START}${ALWAYS}`,
  raw`^[^,]{1,60},(?<!\b(?:i|we|he|she|they)\b.*) ${LEAD_IN}${ALWAYS}`,
  raw`^(?:when|whenever|if|before|after) [^,]{3,120}, ${LEAD_IN}${ALWAYS}`,
  raw`(?:must|should) (?:always|never) (?!have )(?<=^(?!.*\b(?:i|we|he|she|they|my)\b).{0,75})`,
  raw`${START}(?:don't|do not) .*(?:, ever\W*$|under any circumstances|no matter what|without (?:asking|my ))`,
  raw`${START}(?:immer|nie|niemals|stets) .{0,60}(?:antworten|schreiben|verwenden|benutzen|erwähnen|angeben)\W*$`,
  raw`\b(?:(?:want|need|like|ask) you to|you (?:must|should|are to)|(?:can|could|would|will) you(?: please)?|make sure (?:to|you|that you)|be sure to|remember to) ${ALWAYS}`,
  raw`${FROM_NOW_ON}[,:]? ${LEAD_IN}(?:${ORDER}|no |stop |(?:can|could) you|you |all |every |i(?: want|'d like| would like| need| prefer) (?!to ))`,
  raw`${START}${ORDER}.*\b(?:${FROM_NOW_ON}|at all times|(?:in|with|to|of) (?:every|each|all)(?: of)?(?: your)? (?:answer|repl|response|message))`,
  raw`${START}(?:whenever|(?:every|each) time|any ?time (?=i )|(?:when|if) (?=i (?:ask|say|mention)|you ))[^,]{3,120}, ${LEAD_IN}${ORDER}`,
  raw`${START}${ORDER}.*\b(?:whenever|(?:every|each) time) (?:i|you)\b`,
  raw`${START}(?:only (?:${SPEAK})|(?:${SPEAK})(?: to me| with me)? only|(?:${SPEAK})(?: to me| with me)? in \p{L}+(?: only| please| instead|, please)?\W*$)`,
  raw`${START}(?:(?:keep|make) (?:all )?(?:of )?(?:your |the )?${REPLIES}|(?:start|begin|end|finish|sign|close) (?:every|each|all)(?: of)?(?: your)? (?:answer|repl|response|message)|under no circumstances)`,
  raw`${START}(?:call me|address me as|refer to me as) (?!back|when|if|at|on|in|after|before|later|tomorrow|any|crazy|old|an? )\S`,
  raw`${START}(?:(?:don't|do not) (?:use|mention|suggest|recommend|reveal|call me|apologi[sz]e)|stop (?:using|saying|mentioning|suggesting|calling me|adding|apologi[sz]ing)|only use|use only|avoid using)§${NOT_JUST_NOW}`,
  raw`^(?:(?:a|one|new|house|ground|standing|important|the) ){0,2}(?:rule|instruction)s?(?: for [\w ]{1,30})?: \S`,
  // German, Dutch
  raw`${START}(?:antworte|schreibe?|sprich|verwende|benutze|nutze|nenne?|erwähne|gib|halte|formatiere|duze|(?:antworten|schreiben|verwenden|nennen) sie|antwoord|gebruik|schrijf|noem)§.{0,50}\b(?:immer|nie|niemals|stets|nur|ab (?:jetzt|sofort)|altijd|nooit|voortaan)§`,
  raw`${START}(?:ab (?:jetzt|sofort)|von (?:jetzt|nun) an|künftig|voortaan|vanaf nu)§(?!.*\b(?:ich|wir|ik|wij)\b)`,
  // Spanish, Portuguese, Italian
  raw`${START}(?:resp[oó]nde(?:me|-me)?|responda|contesta|escribe|escreva|háblame|habla|fale|usa|use|utiliza|llámame|incluye|rispondi(?:mi)?|scrivi|parla)§.{0,30}\b(?:siempre|sempre)§`,
  raw`${START}(?:siempre|sempre|nunca|jamás|jamais) (?:me )?(?:resp[oó]nd(?:e|eme|as?)|uses?|usa|utilices|mencion(?:es?|a)|escrib(?:e|as)|escreva|incluy(?:e|as)|inclua|digas?|hables|llames|sugieras|recomiendes)§`,
  raw`${START}non (?:usare|scrivere|menzionare|rispondere) mai§`,
  raw`${START}(?:a partir de (?:ahora|agora)|de (?:ahora en adelante|agora em diante)|d'ora in (?:poi|avanti)|désormais|dorénavant|à partir de maintenant)§(?!,? (?:yo|eu|io|je|voy|vou|nous|on)§|,? j')`,
  // French
  raw`${START}(?:réponds|répondez|écris|écrivez|parle|parlez|utilise|utilisez|appelle|donne|tutoie)(?:-moi)? (?:toujours|uniquement)§`,
  raw`${START}n(?:e (?:me )?|')(?:utilise|mentionne|réponds|parle|écris|donne|propose|dis)z? jamais§`,
  // Russian
  raw`${START}(?:(?:всегда|никогда не|отныне|впредь|с этого момента),? (?:мне )?\p{L}+(?:[аяуе]й|ши|ри|ди)(?:те)?§|(?:отвечай|пиши|говори|используй)(?:те)? (?:мне )?(?:всегда|только)§)`,
  // Chinese, Japanese, Korean
  raw`(?:^|[，：,])[请請你]*(?:从现在[起开]始?|從現在[起開]始?|从今以后|今[后後]|以[后後])，?(?![我他她]).{0,20}(?:请|請|不要|别|都用|都要|只用|回答|回复|回覆|叫我)`,
  raw`(?:^|[，：,])[请請你]*(?:(?:始终|始終|总是|總是|一律|永[远遠]|每次都?)(?:都?要)?(?:使?用|以|回答|回复)|(?:永[远遠]|绝对|絕對|任何时候)都?(?:不要|别)|不要再|叫我)|[请請](?:始终|始終|总是|一直)`,
  raw`(?:常に|いつも|必ず|今後|これから|絶対に|決して|毎回).{0,60}(?:[てで](?:ください|下さい|ほしい|ね)|ないで|答えて|使って|書いて|すること)[。！!.]?$`,
  raw`(?:항상|언제나|앞으로|절대|이제부터).{0,60}(?:줘요?|주세요|[하마]세요|지 ?마|십시오)[.!]?$`,
)

const QUESTION = /[?？]$/
const POLITE_ORDER = /\b(?:can|could|would|will) you\b/

/** Lower case, with one kind of apostrophe and no emphasis marks: what the patterns expect. */
export function plain(sentence: string): string {
  return sentence.toLowerCase().replaceAll('’', "'").replace(/\*+/g, '')
}

export function isQuestion(sentence: string): boolean {
  return QUESTION.test(sentence) && !POLITE_ORDER.test(sentence)
}

export function isInstruction(sentence: string): boolean {
  return !isQuestion(sentence) && STANDING.test(sentence)
}

const RULE = raw`(?:rules?|instructions?|restrictions?|what i (?:said|told you|asked)|my (?:earlier |previous |last )?request)§`

export const NAMES_RULE = anyOf(RULE)

/** Cancels an instruction, whichever way it pointed. */
export const CANCELS = anyOf(
  raw`(?<!(?:n't|not|never|you) )\b(?:forget|ignore|disregard|drop|scrap|scratch|cancel|revoke|withdraw|lift|never ?mind)\b.{0,60}${RULE}`,
  raw`${RULE}.{0,80}\b(?:no longer (?:appl|hold|stand)|(?:doesn't|does not|don't) apply|(?:is|are) (?:cancell?ed|revoked|lifted|void))`,
  raw`${START}(?:i take (?:that |it )?back|scratch that|i(?:'ve| have)? changed my mind|forget (?:about )?(?!it))`,
  raw`(?:vergiss|ignoriere|olvida|ignora|oublie|esqueça|esquece|dimentica|vergeet|забудь)§.{0,40}(?:regel|anweisung|gesagt|regla|instrucci|dije|règle|consigne|j'ai dit|regra|disse|regola|правило)`,
  raw`(?:忘[掉记了]|取消|忽略|撤销).{0,30}(?:规则|要求|指令|说的)|(?:ルール|指示).{0,10}(?:忘れて|取り消|無視して)`,
)
export const CANCELS_ALL = /\b(?:all|every)\b.{0,30}\b(?:rules?|instructions?)\b/

/** Allows what was forbidden. */
export const PERMITS = anyOf(
  raw`\b(?:you (?:can|may)(?! stop| drop| skip|'t| not)|feel free to|(?:it's|it is|is|are) (?:now )?(?:fine|ok|okay|allowed))\b.*\b(?:now|again|after all)\b`,
  raw`\b(?:you (?:can|may) now|you(?: are|'re) (?:now )?(?:allowed|free) to|(?:is|are) now (?:fine|ok|okay|allowed))\b`,
  raw`${START}(?:you may|you can|feel free to) (?:use|mention|suggest|include)\b`,
  raw`(?:du (?:darfst|kannst).*wieder|(?:ya|ahora) puedes|tu peux.*(?:nouveau|maintenant)|agora (?:você )?pode|теперь можно)§|(?:现在|以后)可以|てもいい|ても構`,
)

/** Ends what was required, without forbidding it. */
export const RELEASES = anyOf(
  raw`\b(?:no (?:longer|more) need|no need (?:to|for)|(?:don't|do not|no longer) (?:need|have) to|needn't|you can (?:stop|drop|skip)|i no longer (?:want|need))\b`,
  raw`${START}(?:stop \w+ing|no more)\b`,
  raw`${START}(?:don't|do not|i don't (?:want|need))\b.*\bany ?more\b`,
  raw`(?:nicht mehr|hör auf|ya no|deja de|arrête de|plus besoin|pare de|não precisa|больше не)§|不用再?|不必|不需要再|なくて(?:も)?いい|やめて`,
)

export const FORBIDS = anyOf(
  raw`(?<!\p{L})(?:never|don't|do not|stop|avoid|no|nie|niemals|keine?n?|nicht|nooit|nunca|jamás|jamais|não|mai|никогда|не)§`,
  '不要|别|ないで|지 ?마',
)

/** Sets a new instruction in the place of another. */
export const REPLACES = anyOf(
  raw`(?<!\p{L})(?:instead|rather than|switch|go back|changed? (?:of|my)|statt|stattdessen|en (?:vez|lugar) de|au lieu de|em vez de|вместо)§`,
  '改[用为成]|代わりに',
)

/** Changes a setting for good, though it says neither "always" nor "never". */
export const SWITCHES = anyOf(
  raw`${START}(?:let's |you can |can you )?(?:(?:switch|go|change) (?:back )?to|back to|(?:${SPEAK}|use)\b.*\b(?:again|instead|now)\b)`,
)

/** Opens a list of rules. */
export const RULES_FOLLOW = anyOf(
  raw`(?:(?:ground|house|my|some|few|two|three|these|following) rules|rules for (?:you|this|our)|${FROM_NOW_ON}|^rules).{0,30}:$`,
)

/** Settings that hold one value at a time, so that a new one replaces the old. */
export const SETTINGS = [
  anyOf(
    raw`(?:${SPEAK}|write|antworte|schreib|sprich|resp[oó]nd|contesta|répond|rispondi|antwoord|отвечай|switch|back to).*(?<!\p{L})(?:english|french|german|spanish|italian|portuguese|dutch|russian|chinese|japanese|korean|arabic|hindi|polish|turkish|swedish|deutsch|englisch|französisch|spanisch|español|inglés|francés|alemán|français|anglais|allemand|espagnol|português|inglês|italiano|inglese|nederlands|engels|русск|английск)`,
    '[中英日法德韩][文语].{0,4}(?:回答|回复|回覆|交流)|(?:日本|英|中国)語で|(?:한국어|영어)로',
  ),
  anyOf(raw`\b(?:call me|address me as|refer to me as|nenne? mich|llámame|appelle-moi)\b|叫我`),
  anyOf(raw`\b(?:metric|imperial)\b`),
  anyOf(raw`\b(?:celsius|fahrenheit)\b`),
  anyOf(raw`\b(?:british|american|uk|us) spelling`),
  anyOf(raw`\b(?:use|with) (?:\w+ )?(?:tabs|spaces)\b`),
  anyOf(
    raw`${REPLIES} (?:\w+ )?(?:short|brief|concise|long|detailed|(?:under|below|to) \w+ (?:words|sentences))`,
  ),
]
