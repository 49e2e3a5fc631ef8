import type { ReactNode } from 'react'
import { CopyButton } from '../controls/copy-button.tsx'
import { Highlighted } from './lazy-parts.tsx'

/** Characters past which code is highlighted in runs of lines, and past which it is not highlighted at all. */
const MAX_WHOLE = 8000
const MAX_HIGHLIGHTED = 40_000
const RUN_OF_LINES = /(?:[^\n]*\n){1,24}|[^\n]+/g

/** While it is `open`, only the last run of lines is highlighted again as it grows. */
export function CodeBlock({
  code,
  language,
  open = false,
  shown = Infinity,
}: {
  code: string
  language: string
  open?: boolean
  /** How many characters are on show. All are copied. */
  shown?: number
}): ReactNode {
  const part = code.slice(0, shown)
  const runs = open || part.length > MAX_WHOLE ? (part.match(RUN_OF_LINES) ?? []) : [part]
  const plain = !language || part.length > MAX_HIGHLIGHTED || runs.some((run) => run.length > MAX_WHOLE)
  return (
    <div className="pleat-code">
      <div className="pleat-code-bar">
        <span>{language || 'text'}</span>
        <CopyButton label="Copy code" text={code} />
      </div>
      <pre tabIndex={0}>
        <code>
          {plain
            ? part
            : runs.map((run, index) => <Highlighted key={index} code={run} language={language} />)}
        </code>
      </pre>
    </div>
  )
}
