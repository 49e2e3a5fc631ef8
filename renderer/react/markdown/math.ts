import type { MarkdownIt, StateBlock, StateInline } from 'markdown-it'

/** The delimiters of display maths, and the code spans and escapes that only look like them. */
const DELIMITERS = /(`{1,3})[^`]+\1|\\[\\$[\]]|\$\$|(?:^\\begin|\\end)\{\w+\*?\}/g
const OPENER_ALONE = /^(?:\$\$|\\\[|\\begin\{\w+\*?\}) *$/
/** How far a closer is looked for when the opener shares its line with other text. */
const MAX_LINES = 40

/** A formula that opens on a line of its own runs to the end while it streams in, as a code fence does. */
const DISPLAY =
  /(?:\$\$(?: *\n([^]*?)(?:\$\$|$)|([^$]{1,4000})\$\$)|\\\[(?: *\n([^]*?)(?:\\\]|$)|([^]{1,4000}?)\\\])) *\n?/y
/** A TeX environment that starts a line. One that is not maths fails to typeset, and so is shown as it was written. */
const ENVIRONMENT = /(?<=(?:^|\n) {0,8})(\\begin(\{\w+\*?\})[^]*?(?:\\end\2|$)) *\n?/y
const INLINE = /\$(?!\s)((?:[^$\n`\\]|\\.){1,500})(?<!\s)\$|\\\((.{1,500}?)\\\)/y
/** With spaces inside the dollar signs, only what can be nothing else. */
const PADDED = /\$ ([a-z]|[a-z] ?=[^$\n`]{1,200}|(?=[^$\n]{0,200}(?:\\[a-z]|\^|_[{\d]))[^$\n`]{1,500}) \$/iy
/** What stands between two ratings, as in "$$ or $$$". */
const PLAIN_WORDS = /^[ ,/–-]+(?:\p{L}{2,}[ ,]+)*$/u
const TEX = /[\\^_=<>{+]/

function closerOf(delimiter: string): string | undefined {
  if (delimiter.startsWith('\\begin')) return delimiter.replace('begin', 'end')
  return { $$: '$$', '\\[': '\\]' }[delimiter]
}

/** The delimiter that display maths still waits for after `line`. */
function awaitedAfter(line: string, awaited?: string): string | undefined {
  for (const [delimiter] of line.matchAll(DELIMITERS)) {
    if (!awaited) awaited = closerOf(delimiter)
    else if (delimiter === awaited) awaited = undefined
  }
  return awaited
}

/** Keeps the lines of a display formula in one paragraph, where `- b` is no bullet and `=` no underline. */
function displayLines(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  const lineAt = (line: number): string =>
    state.src.slice(state.bMarks[line]! + state.tShift[line]!, state.eMarks[line])
  let awaited = awaitedAfter(lineAt(start))
  if (!awaited) return false
  const alone = OPENER_ALONE.test(lineAt(start))
  let next = start + 1
  for (; awaited && next < end; next++) {
    if (!alone && (state.isEmpty(next) || next > start + MAX_LINES)) return false
    awaited = awaitedAfter(lineAt(next), awaited)
  }
  if (awaited && !alone) return false
  if (silent) return true

  state.push('paragraph_open', 'p', 1).map = [start, next]
  const content = state.getLines(start, next, state.blkIndent, false).trim()
  Object.assign(state.push('inline', '', 0), { content, children: [] })
  state.push('paragraph_close', 'p', -1)
  state.line = next
  return true
}

/** Whether text between two dollar signs is TeX, as opposed to what lies between two prices or shell variables. */
function isTex(before: string, text: string, after: string): boolean {
  if (/[\d{]/.test(after) || /[/:(]$/.test(text)) return false
  if (/\\|^[\^_]/.test(text)) return true
  if (/\w/.test(before)) return false
  if (/\w/.test(after)) return text.length === 1
  const hasWords = /\p{L}{3}|\s\p{L}{2}\s|\p{Lo}|\p{Sc}/u.test(text)
  return !(/^\d/.test(text) && hasWords && !TEX.test(text))
}

function formula(state: StateInline, silent: boolean): boolean {
  const { src, pos } = state
  if (src[pos] !== '$' && src[pos] !== '\\') return false
  DISPLAY.lastIndex = ENVIRONMENT.lastIndex = INLINE.lastIndex = PADDED.lastIndex = pos
  const display = DISPLAY.exec(src) ?? ENVIRONMENT.exec(src)
  const match = display ?? INLINE.exec(src) ?? PADDED.exec(src)
  if (!match) return false
  const end = pos + match[0].length
  const tex = match.slice(1).find((group) => group !== undefined) ?? ''
  if (end > state.posMax) return false
  if (!display && src[pos] === '$' && !isTex(src[pos - 1] ?? '', tex, src[end] ?? '')) return false
  if (display && PLAIN_WORDS.test(tex)) return false
  // Markdown's own escaped brackets, as in "see \[1\]".
  if (src.startsWith('\\[', pos) && /^[\p{L}\d][\p{L}\d\s,.–]*$/u.test(tex)) return false

  if (!silent) {
    // A display formula takes a line of its own anyway.
    if (display && !state.pending && state.tokens.at(-1)?.type === 'softbreak')
      state.tokens.at(-1)!.type = 'text'
    state.push(display ? 'display_math' : 'inline_math', '', 0).content = tex
  }
  state.pos = end
  return true
}

/** TeX between `$`, `$$`, `\(`, `\[` or `\begin` and its closer. The published plugins take prices for formulas. */
export function math(markdown: MarkdownIt): void {
  markdown.block.ruler.before('lheading', 'display_math', displayLines, { alt: ['paragraph'] })
  markdown.inline.ruler.before('escape', 'math', formula)
}
