import type { Range } from '../../history/ranges.ts'
import { codeShapeOf, looksLikeCode } from './code-shapes.ts'
import type { Shape } from './draft.ts'
import { nameTermsOf } from './likeness.ts'

/** In tokens. Prose with no form of its own has to be longer, unless it was asked for, or every remark would be a work. */
const LEAST = { formed: 30, prose: 35, oneParagraph: 110 }
const LEAST_STEPS = 4
const LONGEST_REMARK = 300
const LONGEST_NAME = 100

const FENCE = /^[ \t]{0,8}(`{3,}|~{3,})[ \t]*([\w+#-]*)[^\n`]*(?:\n|$)/gm
const PROSE_LANGUAGE = /^(?:markdown|md|text|txt|plaintext)$/
const RULE = /^(?:---+|\*\*\*+)[ \t\r]*$/gm
const CLOSING =
  /\n\r?\n(?:(?:let me know|tell me) (?:what|if)|would you like|shall i|anything else)\b[^\n]{0,200}\s*$/i
const HEADING = /^(#{1,6}) +(.*[^:：])$|^\*\*([^*]*[^*:：])\*\*(?: \(.*\))?$/
const STEP = /^(?:#+ |[-*] )?(?:\*\*)?(?:\p{L}{1,8} ?)?\d{1,2}(?:\p{L}{0,2})?(?:\*\*)?[.):、：]/u

/** The code blocks of a Markdown text, and the document, plan or table that the text itself is. */
export function shapesIn(text: string, tokensPerCharacter: number, isAskedFor: () => boolean): Shape[] {
  const tokensOf = ({ from, to }: Range): number => (to - from) * tokensPerCharacter
  if (tokensOf({ from: 0, to: text.length }) < LEAST.formed) return []
  const blocks = fencedIn(text)
  const fenced = blocks
    .filter((block) => tokensOf(block) >= LEAST.formed && linesOf(text, block).length >= 3)
    .map(({ from, to, language }) =>
      PROSE_LANGUAGE.test(language)
        ? proseShapeOf(text, { from, to })
        : { from, to, ...codeShapeOf(text.slice(from, to), language) },
    )

  const body = withoutRemarks(text)
  const lines = linesOf(text, body)
  if (blocks.length === 0 && looksLikeCode(lines)) return [{ ...body, ...codeShapeOf(text, '') }]
  const prose = proseShapeOf(text, body)
  // Words around code explain it, unless they have a title of their own, as a README has.
  const fencedShare = fenced.reduce((sum, block) => sum + tokensOf(block), 0) / tokensOf(body)
  if (fencedShare > (prose.name ? 0.6 : 0.2)) return fenced
  const isFormed = prose.name !== undefined || prose.kind !== 'document'
  const least = isFormed ? LEAST.formed : lines.length > 2 ? LEAST.prose : LEAST.oneParagraph
  return tokensOf(body) >= least || (tokensOf(body) >= LEAST.formed && isAskedFor())
    ? [prose, ...fenced]
    : fenced
}

function linesOf(text: string, { from, to }: Range): string[] {
  return text
    .slice(from, to)
    .split(/\r?\n/)
    .map((line) => line.replace(/^> ?/, ''))
    .filter((line) => line.trim())
}

function fencedIn(text: string): (Range & { language: string })[] {
  const blocks: (Range & { language: string })[] = []
  let open: { mark: string; from: number; language: string } | undefined
  for (const { 0: line, 1: mark = '', 2: language = '', index } of text.matchAll(FENCE)) {
    if (!open) open = { mark, from: index + line.length, language: language.toLowerCase() }
    else if (!language && mark.startsWith(open.mark)) {
      blocks.push({ from: open.from, to: Math.max(open.from, index - 1), language: open.language })
      open = undefined
    }
  }
  return blocks
}

/** Leaves out "Here is the draft:", "Tell me what to change." and whatever stands outside a pair of rules near the ends. */
function withoutRemarks(text: string): Range {
  const rules = Array.from(text.matchAll(RULE))
  const [first, last] = [rules[0], rules.at(-1)]
  const start = text.slice(0, LONGEST_REMARK)
  const lead = /^[^#*|>\n][^\n]*(?:[:：]\s*\n|\n\s*(?=#{1,6} |\*\*[^*\n]+\*\*\r?\n))/.exec(start)
  const opens = first !== undefined && first.index < LONGEST_REMARK && !HEADING.test(start.split('\n')[0]!)
  const from = opens ? first.index + first[0].length : (lead?.[0].length ?? 0)
  // A letter may end in such words too, so only a text with headings, steps or a table loses them.
  const closing = /^(?:#|\d\.|\|)/m.test(text) ? CLOSING.exec(text)?.index : undefined
  const to = opens && last !== first && last!.index > text.length / 2 ? last!.index : (closing ?? text.length)
  const inner = text.slice(from, to)
  return { from: to - inner.trimStart().length, to: from + inner.trimEnd().length }
}

function proseShapeOf(text: string, range: Range): Shape {
  const lines = linesOf(text, range)
  const rows = lines.filter((line) => line.startsWith('|')).length
  const steps = lines.filter((line) => STEP.test(line))
  const isList = steps.length >= LEAST_STEPS && steps.length * 2 > lines.length
  const kind = rows >= 3 && rows * 2 > lines.length ? 'table' : isList ? 'plan' : 'document'
  return { ...range, kind, name: titleOf(lines) }
}

/** A first line that stands above the rest, and is not the first of several sections. */
function titleOf([first = '', ...rest]: readonly string[]): string | undefined {
  const [, level, heading, bold] = HEADING.exec(first.trim()) ?? []
  const subject = /^(?:\*\*)?(?:subject|title|betreff|titel|asunto|objet|主题|标题|件名) ?[:：](.+)/i.exec(
    first,
  )?.[1]
  const hasPeer = level !== undefined && level !== '#' && rest.some((line) => line.startsWith(`${level} `))
  const isBare = first.length <= 60 && /^[\p{L}][^.,:;!?。，：]*$/u.test(first.trim()) && rest.length > 3
  const title = subject ?? (hasPeer ? undefined : (heading ?? bold ?? (isBare ? first : undefined)))
  const name = title?.replaceAll('*', '').trim().slice(0, LONGEST_NAME).toWellFormed() ?? ''
  // "Draft 2" names nothing.
  return nameTermsOf(name).size > 0 ? name : undefined
}
