import { MONTH_NAMES } from '../../history/search/dates.ts'
import type { Loss } from './loss.ts'

/** Something exact, which a paraphrase cannot stand in for. */
export interface Detail {
  kind: Exclude<Loss['kind'], 'instruction'>
  text: string
}

const { raw } = String
const MONTH = raw`(?:${MONTH_NAMES})\b`
const UNIT = raw`(?:%|°[CF]?|[€£]|(?:[kMGT]i?B|ms|[kcm]?m|[km]?g|ml|lbs?|px|[ap]m|[AP]M|USD|EUR|GBP|percent|million|billion|(?:euro|dollar|pound|second|minute|hour|day|week|month|year|mile|metre|meter)s?)\b|分钟|[年月日号元円岁万亿人个分])`
const FIGURE = raw`\d+(?:[.,:/-]\d+)*`
const EXTENSION =
  'tsx?|jsx?|mjs|json|ya?ml|toml|md|txt|csv|pdf|docx?|xlsx?|pptx?|png|jpe?g|svg|html|css|py|rb|go|rs|java|cpp|sh|sql|env|log|zip|xml|ini|conf'
const CAPITALISED = raw`\p{Lu}[\p{Ll}\p{M}]+(?:[-'’]?\p{Lu}\p{Ll}+)*`

const LINK = raw`https?://[^\s<>"'\x60)\]，。]*[^\s<>"'\x60)\]，。.,;:!?*]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+`
const PATH = raw`(?:~|\.{1,2})?/[\w.@-]+(?:/[\w.@-]*\w)+|[A-Z]:\\[\w.\\-]*\w|(?:[\w.@-]+/)*[\w.-]*\w\.(?:${EXTENSION})\b`
const NUMBER = [
  raw`\d\d?(?:st|nd|rd|th)? ${MONTH}(?:,? \d{4})?|${MONTH} (?:\d\d?(?:st|nd|rd|th)?\b(?:, \d{4})?|\d{4})`,
  raw`\+\d[\d -]{6,18}\d|[$€£¥#]${FIGURE}[kKM]?|(?:${FIGURE} ?${UNIT}){1,3}`,
  // A code mixes letters and digits. A bare figure needs three digits or a separator to be worth naming.
  raw`[A-Za-z]+[-_]?\d[\w]*(?:[-.]\w*\d\w*)*|\d+[a-f]+\d[\da-f-]{4,}|\d+(?:[.,:/-]\d+)+|\d{3,}`,
].join('|')
const NAME = raw`(?<=[\p{L}\d,;] )(?<!^\p{L}+: \p{L}+, )${CAPITALISED}(?: ${CAPITALISED}){0,3}(?![\p{L}\d])|^${CAPITALISED}(?: ${CAPITALISED}){1,3}(?![\p{L}\d])`

const DETAIL = new RegExp(
  raw`(?<![\w/.@\\-])(?:(${LINK})|(${PATH})|(${NUMBER}))|${NAME}|(?<=《)\p{L}[^《》]{0,30}(?=》)|\p{sc=Katakana}[\p{sc=Katakana}ー・]{3,}`,
  'gu',
)
const MAY_HAVE_DETAIL = /[\d/\\@《\u30a0-\u30ff]|\.\w| \p{Lu}\p{Ll}/u
const NOT_A_NAME = new RegExp(raw`^(?:${MONTH}|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)s?$`)
const OPENER =
  /^(?:The|A|An|My|Our|Your|This|That|Hey|Hi|Hello|Thanks|Dear|Wow|Oh|Yes|Yeah|And|But|So|In|On|At|For|If|When|Is|Use) /

/** The links, paths, figures and names in one sentence, in order. */
export function detailsIn(sentence: string): Detail[] {
  const details: Detail[] = []
  if (!MAY_HAVE_DETAIL.test(sentence)) return details
  // `matchAll` would copy the pattern, and now and then compile it again.
  for (let match; (match = DETAIL.exec(sentence));) {
    const { 0: text, 1: link, 2: path, 3: number, index } = match
    if (link ?? path ?? number) details.push({ kind: link ? 'link' : path ? 'path' : 'number', text })
    else if (!NOT_A_NAME.test(text))
      details.push({ kind: 'name', text: index === 0 ? text.replace(OPENER, '') : text })
  }
  return details
}

const BY_KIND: Record<Detail['kind'], number> = { link: 3, path: 2.5, number: 2, name: 1.2 }

/** How much a detail tells. A reference code says more than "3 days", and a full name more than one capitalised word. */
export function weightOf({ kind, text }: Detail): number {
  if (kind === 'name' && text.includes(' ')) return 1.8
  if (kind !== 'number') return BY_KIND[kind]
  if (/^[A-Z+]\S*\d{3}/.test(text)) return 4
  if (/[$€£¥]/.test(text)) return 2.5
  return /\d.*\d|\p{Lu}/u.test(text) ? BY_KIND.number : 1
}

/** Capitals mean nothing in a heading or in the bold label that opens a list item. */
export function withoutLabels(sentence: string): string {
  return sentence.replace(/\*\*[^*]{1,80}(?::\*\*|\*\*:|\*\*$)/g, '')
}
