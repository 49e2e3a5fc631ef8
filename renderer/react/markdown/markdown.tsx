import type { Token } from 'marked'
import { memo, type ReactNode, useEffect, useState } from 'react'
import { LongText } from '../controls/long-text.tsx'
import { createGrowingLexer } from './lex.ts'
import { renderToken } from './render-token.tsx'

/** Past this many characters a text is shown as it is, since parsing it would stall the page. */
const MAX_PARSED = 200_000
const GROUP_SIZE = 16
/** Characters that a page can lay out without a pause that the user would feel. */
const STEP = 5000

/** Props of `Markdown`. */
export interface MarkdownProps {
  text: string
  /** The text is still growing. */
  streaming?: boolean
}

/** A run of blocks. React skips a finished run in one step. */
const Blocks = memo(
  function Blocks({ tokens, open }: { tokens: Token[]; open: boolean }) {
    return (
      <div className="pleat-blocks">
        {tokens.map((token, index) => (
          <Block key={index} token={token} open={open && index === tokens.length - 1} />
        ))}
      </div>
    )
  },
  (a, b) => a.open === b.open && a.tokens.length === b.tokens.length && a.tokens.at(-1) === b.tokens.at(-1),
)

const Block = memo(function Block({ token, open }: { token: Token; open: boolean }) {
  return renderToken(token, open)
})

/** Renders Markdown with code, tables and maths. HTML stays text, images are not loaded, and only web and mail links work. */
export const Markdown = memo(function Markdown({ text, streaming = false }: MarkdownProps): ReactNode {
  const [lex] = useState(createGrowingLexer)
  let tokens: Token[] | undefined
  try {
    if (text.length <= MAX_PARSED) tokens = lex(text.replaceAll('\r\n', '\n'))
  } catch {
    // Nested deeply enough to overflow the stack.
  }
  return tokens ? <Groups tokens={tokens} streaming={streaming} /> : <LongText text={text} />
})

/** The start of the group that lies a step's worth of text after, or before, the one that starts at `from`. */
function stepFrom(tokens: Token[], from: number, direction: 1 | -1): number {
  let at = from
  for (let length = 0; length < STEP && at >= 0 && at < tokens.length; at += direction * GROUP_SIZE) {
    for (const token of tokens.slice(at, at + GROUP_SIZE)) length += token.raw.length
  }
  return at
}

/** A long text shows its two ends at once, since a reader arrives at one of them. The middle follows in steps. */
function Groups({ tokens, streaming }: { tokens: Token[]; streaming: boolean }): ReactNode {
  const [missing, setMissing] = useState(() => ({
    from: stepFrom(tokens, 0, 1),
    to: stepFrom(tokens, Math.floor((tokens.length - 1) / GROUP_SIZE) * GROUP_SIZE, -1) + GROUP_SIZE,
  }))
  const next = missing.from < missing.to ? stepFrom(tokens, missing.from, 1) : undefined
  useEffect(() => {
    if (next === undefined) return
    const timer = setTimeout(() => setMissing(({ to }) => ({ from: next, to })))
    return () => clearTimeout(timer)
  }, [next])

  const groups: ReactNode[] = []
  for (let from = 0; from < tokens.length; from += GROUP_SIZE) {
    if (missing.from <= from && from < missing.to) continue
    const to = from + GROUP_SIZE
    groups.push(<Blocks key={from} tokens={tokens.slice(from, to)} open={streaming && to >= tokens.length} />)
  }
  return <div className="pleat-markdown">{groups}</div>
}
