import { Marked, type Token, type TokenizerExtension } from 'marked'

export interface MathToken {
  type: 'math'
  raw: string
  text: string
  display: boolean
}

function mathToken(match: RegExpExecArray | null, display: boolean): MathToken | undefined {
  return match ? { type: 'math', raw: match[0], text: match[1] ?? match[2] ?? '', display } : undefined
}

/** Like a code fence, it runs to the end of the text while it is still open. */
const blockMath: TokenizerExtension = {
  name: 'math',
  level: 'block',
  tokenizer: (source) =>
    mathToken(/^(?:\$\$ *\n([^]*?)(?:\$\$|$)|\\\[ *\n([^]*?)(?:\\\]|$))/.exec(source), true),
}

/** A `$` opens only before, and closes only after, a character that is no space: "$5 or $10" stays text. */
const inlineMath: TokenizerExtension = {
  name: 'math',
  level: 'inline',
  start: (source) => /\$|\\[([]/.exec(source)?.index,
  tokenizer: (source) =>
    mathToken(/^(?:\$\$([^$]{1,2000})\$\$|\\\[([^]{1,2000}?)\\\])/.exec(source), true) ??
    mathToken(/^(?:\$(?!\s)([^$\n`]{1,500})(?<![\s\\])\$(?!\w)|\\\((.{1,500}?)\\\))/.exec(source), false),
}

const markdown = new Marked({ gfm: true, breaks: true, extensions: [blockMath, inlineMath] })

/** A block can still merge with the one before it, as "2" does with a list once it reads "2. b". */
const OPEN_BLOCKS = 2

/**
 * Returns a lexer for a text that grows. Blocks that can no longer change are lexed once and keep their identity,
 * so that a delta costs as much as the last blocks and not as the whole reply.
 */
export function createGrowingLexer(): (text: string) => Token[] {
  let settled: Token[] = []
  let settledText = ''

  return function lex(text) {
    if (!text.startsWith(settledText)) [settled, settledText] = [[], '']
    const rest = markdown.lexer(text.slice(settledText.length))
    // A link definition reaches back into earlier blocks.
    if (Object.keys(rest.links).length > 0) {
      if (!settledText) return rest
      ;[settled, settledText] = [[], '']
      return lex(text)
    }

    const blocks = [...settled, ...rest]
    const firstOpen = rest.flatMap((token, index) => (token.type === 'space' ? [] : index)).at(-OPEN_BLOCKS)
    // Only after a blank line does a block read the same without what came before it.
    const lastBreak = rest.slice(0, firstOpen ?? 0).findLastIndex((token) => token.raw.endsWith('\n\n'))
    const closed = rest.slice(0, lastBreak + 1)
    const closedText = closed.map((token) => token.raw).join('')
    if (closedText && text.startsWith(closedText, settledText.length)) {
      settled = [...settled, ...closed]
      settledText = text.slice(0, settledText.length + closedText.length)
    }
    return blocks
  }
}
