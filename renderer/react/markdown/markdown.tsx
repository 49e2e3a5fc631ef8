import type { Token } from 'marked'
import { memo, type ReactNode, useState } from 'react'
import { LongText } from '../controls/long-text.tsx'
import { createGrowingLexer } from './lex.ts'
import { renderToken } from './render-token.tsx'

/** Past this many characters a text is shown as it is, since parsing it would stall the page. */
const MAX_PARSED = 200_000
const GROUP_SIZE = 16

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
  if (!tokens) return <LongText text={text} />

  const groups: ReactNode[] = []
  for (let from = 0; from < tokens.length; from += GROUP_SIZE) {
    const to = from + GROUP_SIZE
    groups.push(<Blocks key={from} tokens={tokens.slice(from, to)} open={streaming && to >= tokens.length} />)
  }
  return <div className="pleat-markdown">{groups}</div>
})
