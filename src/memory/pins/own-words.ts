import { sentencesOf, type Sentence } from '../../text/sentences.ts'
import { plain } from './wording.ts'

export interface OwnSentence extends Sentence {
  /** What the patterns read: the plain text, with whatever it quotes blanked out. */
  said: string
}

const QUOTATION =
  /"""[^]{0,20000}?"""|(?<!\d)"(?:(?!```)[^"]){0,2000}"|[“„][^“”„]{0,2000}[”“]|«[^«»]{0,2000}»|「[^「」]{0,2000}」|『[^『』]{0,2000}』|(?<!`)`[^`\n]{1,500}`|(?<![\p{L}\p{N}])['‘](?:[^'‘’\n]|(?<=\p{L})['’](?=\p{L})){1,500}['’](?![\p{L}\p{N}])|(?:(?<![^\n])<([\w-]{1,30})>|<([\w-]{1,30})>(?=[\r\n]))[^]*?(?:<\/\1\2>|$)/gu

const DOCUMENT =
  'prompt|e-?mail|letter|article|text|message|document|page|post|readme|poem|transcript|excerpt|output|log'

/** What follows one of these is somebody else's text: "She wrote:", "Translate this:", "Is this prompt good?". */
const INTRODUCES_PASTE = new RegExp(
  [
    String.raw`\b(?:wrote|writes|(?<!i )said|says|reads|schrieb|escribió|a écrit) ?:\s`,
    String.raw`\b(?:translate|summari[sz]e|proofread|rewrite|review|improve|rate|check|übersetze|traduce|traduis)\b[^:\n]{0,60}(?::\s|(?<=\b(?:this|these)\W{0,2})\n)`,
    String.raw`\b(?:this|the|an?|my|his|her|their|following) (?:\w+ )?(?:${DOCUMENT})\b[^:\n]{0,60}:\s`,
    String.raw`\b(?:(?:this|my|system) prompt|pasted|below|the following)\b[^\n]{0,80}(?<!rules.{0,80})\n|\b(?:this|here(?:'s| is| are))\b[^\n]{0,60}:(?<!rules.{0,60})[\r\n]+(?![-*•\d\r\n])`,
    String.raw`^you are an? (?=[^]{0,4000}\bprompt\b)|^-+ ?(?:forwarded|original) message|(?:写道|说|翻译[^：\n]{0,20}|总结[^：\n]{0,20})：`,
  ].join('|'),
  'imu',
)

/** Past this, a message is mostly pasted material. */
const LONGEST_READ = 20_000
const BLANK = '\uFFFC'

/** One word, such as a model's "none", is found by chance. */
const TOO_SHORT = /^(?:\w*\W?|.{1,3})$/

/** The own sentences that a quotation touches. A part of one can say the opposite: "use tabs" out of "never use tabs". */
export function sentencesQuoted(
  quotation: string,
  message: string,
  sentences: readonly OwnSentence[],
): OwnSentence[] {
  const from = TOO_SHORT.test(quotation) ? -1 : message.indexOf(quotation)
  if (from < 0) return []
  return sentences.filter(({ said, at }) =>
    /[\p{L}\p{N}]/u.test(said.slice(Math.max(0, from - at), Math.max(0, from + quotation.length - at))),
  )
}

/** The sentences in which the user speaks for themselves: no code, quotation or text that they say they pasted. */
export function ownSentencesOf(message: string): OwnSentence[] {
  const text = message.slice(0, LONGEST_READ)
  const blanked = text.replace(QUOTATION, blank)
  const introduction = INTRODUCES_PASTE.exec(blanked)
  const pasted = introduction ? introduction.index + introduction[0].trimEnd().length : Infinity
  const own: OwnSentence[] = []
  for (const sentence of sentencesOf(blanked)) {
    const end = sentence.at + sentence.text.length
    if (end > pasted) break
    if (sentence.kind === 'code' || sentence.kind === 'quoted' || !/[\p{L}\p{N}]/u.test(sentence.text))
      continue
    own.push({ ...sentence, text: text.slice(sentence.at, end), said: plain(sentence.text) })
  }
  return own
}

/** What marks lines, code and block quotes stays, and so does a full stop that ends the sentence around it too. */
function blank(quotation: string): string {
  const end = /[.!?]["”]$/.test(quotation) ? quotation.length - 2 : quotation.length
  return quotation.slice(0, end).replace(/[^\s`~>]/g, BLANK) + quotation.slice(end)
}
