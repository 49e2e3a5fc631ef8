import type { ReactNode } from 'react'
import { LongText } from '../controls/long-text.tsx'
import { CodeBlock } from '../markdown/code-block.tsx'

/** A fence that is never closed runs to the end. */
const FENCED = /^(`{3,})([\w+#-]*)[ \t]*\r?\n([^]*?)(?:\r?\n\1`*[ \t]*$\r?\n?|(?![^]))/gm

/** What the user typed, as they typed it. Only fenced code is set apart, since a stray `*` or `#` is rarely Markdown. */
export function TypedText({ text }: { text: string }): ReactNode {
  return <LongText text={text} render={(length) => withCode(text, length)} />
}

function withCode(text: string, length: number): ReactNode {
  const pieces: ReactNode[] = []
  let end = 0
  for (const { 0: fenced, 2: language = '', 3: code = '', index } of text.matchAll(FENCED)) {
    if (index >= length) break
    pieces.push(
      text.slice(end, index),
      <CodeBlock key={index} code={code} language={language} shown={length - index} />,
    )
    end = index + fenced.length
  }
  return [...pieces, text.slice(end, length)]
}
