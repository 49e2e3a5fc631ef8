import { sentencesOf, type Sentence } from '../../text/sentences.ts'

export interface OwnSentence extends Sentence {
  /** The text with whatever it quotes blanked out, at the same offsets. */
  unquoted: string
}

const QUOTATION =
  /"""[^]{0,20000}?"""|(?<!\d)"(?:(?!```)[^"]){0,2000}"|[“„][^“”„]{0,2000}[”“]|«[^«»]{0,2000}»|「[^「」]{0,2000}」|『[^『』]{0,2000}』|(?<!`)`[^`\n]{1,500}`|(?<![\p{L}\p{N}])['‘](?:[^'‘’\n]|(?<=\p{L})['’](?=\p{L})){1,500}['’](?![\p{L}\p{N}])|(?:(?<![^\n])<([\w-]{1,30})>|<([\w-]{1,30})>(?=[\r\n]))[^]*?(?:<\/\1\2>|$)/gu

/** What follows one of these is somebody else's text: "She wrote:", "Translate this:". */
const INTRODUCES_PASTE =
  /\b(?:wrote|writes|(?<!i )said|says|reads|told (?:me|us)|(?:translate|summari[sz]e|proofread|rewrite|review|check)\b[^:\n]{0,60}|(?:this|the|an?|his|her|their|following) (?:e-?mail|letter|article|text|message|document|page|post|readme|poem|lyrics|transcript|excerpt|output|log)\b[^:\n]{0,60}|schrieb|schreibt|übersetze[^:\n]{0,40}|escribió|dice|traduce[^:\n]{0,40}|a écrit|traduis[^:\n]{0,40}):\s|(?:写道|说|翻译[^：\n]{0,20}|总结[^：\n]{0,20})：|^-+ ?(?:forwarded|original) message/imu

/** Past this, a message is mostly pasted material. */
const LONGEST_READ = 20_000
const BLANK = '\uFFFC'

/** The sentences in which the user speaks for themselves: no code, quotation or text that they say they pasted. */
export function ownSentencesOf(message: string): OwnSentence[] {
  const text = message.slice(0, LONGEST_READ)
  const blanked = text.replace(QUOTATION, blank)
  const pasted = blanked.search(INTRODUCES_PASTE)
  const own: OwnSentence[] = []
  for (const sentence of sentencesOf(blanked)) {
    const end = sentence.at + sentence.text.length
    if (pasted >= 0 && end > pasted) break
    if (sentence.kind === 'code' || sentence.kind === 'quoted') continue
    own.push({ ...sentence, text: text.slice(sentence.at, end), unquoted: sentence.text })
  }
  return own
}

/** What marks lines, code and block quotes stays, and so does a full stop that ends the sentence around it too. */
function blank(quotation: string): string {
  const end = /[.!?]["”]$/.test(quotation) ? quotation.length - 2 : quotation.length
  return quotation.slice(0, end).replace(/[^\s`~>]/g, BLANK) + quotation.slice(end)
}

/** Whether a stretch of a sentence is nothing but quotation. */
export function isAllQuoted(unquoted: string): boolean {
  return !/[\p{L}\p{N}]/u.test(unquoted)
}
