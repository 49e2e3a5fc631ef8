import { memo, type ReactNode, useEffect, useState } from 'react'
import { LongText } from '../controls/long-text.tsx'
import { createGrowingParser, type MarkdownNode } from './parse.ts'
import { renderNode } from './render-node.tsx'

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
  function Blocks({ blocks, open }: { blocks: MarkdownNode[]; open: boolean }) {
    return (
      <div className="pleat-blocks">
        {blocks.map((block, index) => (
          <Block key={index} block={block} open={open && index === blocks.length - 1} />
        ))}
      </div>
    )
  },
  (a, b) => a.open === b.open && a.blocks.length === b.blocks.length && a.blocks.at(-1) === b.blocks.at(-1),
)

const Block = memo(function Block({ block, open }: { block: MarkdownNode; open: boolean }) {
  return renderNode(block, open)
})

/** Renders Markdown with code, tables and maths. HTML stays text, images are not loaded, and only web and mail links work. */
export const Markdown = memo(function Markdown({ text, streaming = false }: MarkdownProps): ReactNode {
  const [parse] = useState(createGrowingParser)
  let blocks: MarkdownNode[] | undefined
  try {
    if (text.length <= MAX_PARSED) blocks = parse(text.replace(/\r\n?/g, '\n'))
  } catch {
    // Nested too deeply to lay out, so it is shown as it is.
  }
  return blocks ? <Groups blocks={blocks} streaming={streaming} /> : <LongText text={text} />
})

/** The start of the group that lies a step's worth of text after, or before, the one that starts at `from`. */
function stepFrom(blocks: MarkdownNode[], from: number, direction: 1 | -1): number {
  let at = from
  for (let length = 0; length < STEP && at >= 0 && at < blocks.length; at += direction * GROUP_SIZE) {
    for (const block of blocks.slice(at, at + GROUP_SIZE)) length += block.source.length
  }
  return at
}

/** A long text shows its two ends at once, since a reader arrives at one of them. The middle follows in steps. */
function Groups({ blocks, streaming }: { blocks: MarkdownNode[]; streaming: boolean }): ReactNode {
  const [missing, setMissing] = useState(() => ({
    from: stepFrom(blocks, 0, 1),
    to: stepFrom(blocks, Math.floor((blocks.length - 1) / GROUP_SIZE) * GROUP_SIZE, -1) + GROUP_SIZE,
  }))
  const next = missing.from < missing.to ? stepFrom(blocks, missing.from, 1) : undefined
  useEffect(() => {
    if (next === undefined) return
    const timer = setTimeout(() => setMissing(({ to }) => ({ from: next, to })))
    return () => clearTimeout(timer)
  }, [next])

  const groups: ReactNode[] = []
  for (let from = 0; from < blocks.length; from += GROUP_SIZE) {
    if (missing.from <= from && from < missing.to) continue
    const to = from + GROUP_SIZE
    groups.push(<Blocks key={from} blocks={blocks.slice(from, to)} open={streaming && to >= blocks.length} />)
  }
  return <div className="pleat-markdown">{groups}</div>
}
