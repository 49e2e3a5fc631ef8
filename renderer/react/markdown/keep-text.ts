import type { MarkdownIt, StateCore, StateInline, Token } from 'markdown-it'

/** Stands in for a bar that divides no cells, while the blocks are parsed. Unicode reserves it for such internal use. */
const INNER_BAR = '\uFDD0'
const RULE_ROW = /^(?=.*\|)(?=.*-)[\s>|:-]+$/
const CODE_OR_MATH =
  /(`{1,2})[^`]+\1|\$(?![\s|])[^$]{1,500}(?<!\s)\$(?!\d)|\$\|[^$\s][^$]{0,500}\$|\\\(.{1,500}?\\\)/g
const BAR = /(?<!\\)\|/g

/** Where the bars between a row's cells are. Those at its two ends divide nothing. */
function dividers(row: string): number[] {
  const [first, last] = [row.search(/[^\s>]/), row.trimEnd().length - 1]
  return Array.from(row.matchAll(BAR), ({ index }) => index).filter((at) => at !== first && at !== last)
}

/** Hides the bars that would give a row too many cells: first those in code and maths, then the last ones. */
function fitRow(row: string, wanted: number): string {
  if (dividers(row).length <= wanted) return row
  const fitted = row.replace(CODE_OR_MATH, (span) => span.replace(BAR, INNER_BAR))
  const surplus = new Set(dividers(fitted).slice(wanted))
  return fitted.replace(BAR, (bar, at: number) => (surplus.has(at) ? INNER_BAR : bar))
}

function hideInnerBars(state: StateCore): void {
  if (!state.src.includes('|')) return
  const lines = state.src.split('\n')
  let wanted: number | undefined
  for (const [at, line] of lines.entries()) {
    const next = lines[at + 1] ?? ''
    if (!line.trim()) wanted = undefined
    else if (RULE_ROW.test(next)) wanted = dividers(next).length
    if (wanted !== undefined) lines[at] = fitRow(line, wanted)
  }
  state.src = lines.join('\n')
}

/** CommonMark turns a tab that reaches past a list item's indent into spaces, which breaks a Makefile. */
function restoreTabs(fence: Token, source: string[]): void {
  const first = fence.map![0] + 1
  const lines = fence.content.split('\n').map((line, at) => {
    const written = source[first + at] ?? ''
    // Such a tab has become one to three spaces.
    const restored = [1, 2, 3].map((spaces) => `\t${line.slice(spaces)}`)
    return [line, ...restored].find((candidate) => written.endsWith(candidate)) ?? line
  })
  fence.content = lines.join('\n')
}

function restore(state: StateCore): void {
  const hid = state.src.includes(INNER_BAR)
  const lines = state.src.split('\n')
  for (const token of state.tokens) {
    if (token.type === 'fence' && state.src.includes('\t')) restoreTabs(token, lines)
    if (token.type === 'reference_definition') token.content = lines.slice(...token.map!).join('\n')
    if (hid) token.content = token.content.replaceAll(INNER_BAR, '|')
  }
}

/** What CommonMark would pair as emphasis: the stars in `2*x*y`, `2**8` and file patterns, `__init__`, and a row of tildes. */
const NOT_MARKUP =
  /(?<=[a-zA-Z\d)])\*(?=[a-zA-Z\d(])|(?<=\d)\*\*(?=\d)|(?<=\/)\*\*?(?=\/|\.\w)|__[a-z]+__|~{3,}/y

function notMarkup(state: StateInline, silent: boolean): boolean {
  NOT_MARKUP.lastIndex = state.pos
  const text = NOT_MARKUP.exec(state.src)?.[0]
  if (!text) return false
  if (!silent) state.pending += text
  state.pos += text.length
  return true
}

/** Departs from CommonMark and GitHub's tables where they would drop or change what a model wrote. */
export function keepText(markdown: MarkdownIt): void {
  markdown.core.ruler.before('block', 'hide_inner_bars', hideInnerBars)
  markdown.core.ruler.after('block', 'restore_text', restore)
  markdown.core.ruler.disable('strip_references')
  markdown.inline.ruler.before('strikethrough', 'not_markup', notMarkup)
  markdown.inline.State = class extends markdown.inline.State {
    /** Bold also ends between punctuation and a letter, as in `**Note:**text`. */
    override scanDelims(start: number, canSplitWord: boolean): ReturnType<StateInline['scanDelims']> {
      const run = super.scanDelims(start, canSplitWord)
      return /^\S[:.!?")]\*\*/.test(this.src.slice(start - 2, start + 2)) ? { ...run, can_close: true } : run
    }
  }
}
