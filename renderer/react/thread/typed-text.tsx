import type { ReactNode } from 'react'
import { LongText } from '../controls/long-text.tsx'
import { CodeBlock } from '../markdown/code-block.tsx'

/** A fence that is never closed runs to the end. */
const FENCED = /^```([\w+#-]*)[ \t]*\r?\n([^]*?)(?:\r?\n```[ \t]*$\r?\n?|(?![^]))/m

/** What the user typed, as they typed it. Only fenced code is set apart, since a stray `*` or `#` is rarely Markdown. */
export function TypedText({ text }: { text: string }): ReactNode {
  return <LongText text={text} render={withCode} />
}

function withCode(text: string): ReactNode {
  // Splitting gives prose, language and code in turn.
  return text.split(FENCED).map((piece, at, pieces) => {
    if (at % 3 === 2) return <CodeBlock key={at} code={piece} language={pieces[at - 1]!} open={false} />
    return at % 3 === 0 && piece
  })
}
