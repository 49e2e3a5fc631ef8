import { memo, type ReactNode, useEffect, useRef } from 'react'
import { includes } from '../../../src/history/ranges.ts'
import type { ItemView } from '../../store/index.ts'
import { CompactionRow } from '../compaction/compaction-row.tsx'
import { type Sought, SoughtContext } from '../controls/sought.ts'
import { useItem, useThread } from '../hooks.ts'
import { SPEAKERS } from '../wording.ts'
import { SideLinks, VersionArrows } from './branch-links.tsx'
import { Message } from './message.tsx'
import { Waiting } from './reply.tsx'

interface RowProps {
  conversationId: string
  seq: number
  /** Its place in the list, which in a side conversation starts after the inherited items. */
  index: number
  /** It is the row that was last focused. */
  current: boolean
  /** A new object asks the row to take focus. */
  focusRequest?: { revealed: boolean }
  /** What a search leads to in this row. */
  sought?: Sought
}

export const Row = memo(function Row({
  conversationId,
  seq,
  index,
  current,
  focusRequest,
  sought,
}: RowProps): ReactNode {
  const item = useItem(conversationId, seq)
  const folded = useThread(conversationId, (thread) => includes(thread.context.folded, seq)) ?? false
  const last = useThread(conversationId, (thread) => thread.length === seq + 1)
  const element = useRef<HTMLElement>(null)

  useEffect(() => {
    if (focusRequest) element.current?.focus({ preventScroll: true })
  }, [focusRequest])

  // A button that replaces its message, such as Regenerate or Delete, takes the focus away with it.
  const content = item && `${item.id} ${item.role}`
  useEffect(() => {
    if (content && current && document.activeElement === document.body)
      element.current?.focus({ preventScroll: true })
  }, [content, current])

  return (
    <article
      ref={element}
      className="pleat-row"
      tabIndex={-1}
      aria-label={item ? SPEAKERS[item.role] : 'Loading'}
      data-seq={seq}
      data-index={index}
      data-role={item?.role ?? 'loading'}
      data-folded={folded || undefined}
      data-last={last || undefined}
      data-revealed={focusRequest?.revealed || undefined}
    >
      <SoughtContext value={sought}>
        {item && <Content key={item.id} conversationId={conversationId} item={item} folded={folded} />}
      </SoughtContext>
      <SideLinks conversationId={conversationId} seq={seq} />
    </article>
  )
})

function Content({
  item,
  folded,
  conversationId,
}: {
  conversationId: string
  item: ItemView
  folded: boolean
}): ReactNode {
  if (item.role !== 'erased' && item.role !== 'compaction') {
    return <Message conversationId={conversationId} item={item} folded={folded} />
  }
  return (
    <>
      {item.role === 'erased' ? (
        <p className="pleat-quiet">{SPEAKERS.erased}</p>
      ) : (
        <CompactionRow conversationId={conversationId} item={item} />
      )}
      <div className="pleat-footer" data-optional>
        <VersionArrows conversationId={conversationId} seq={item.seq} />
      </div>
    </>
  )
}

/** What follows the last row: the wait for a first word, and the way back from a version that has no rows. */
export function ThreadEnd({ conversationId, length }: { conversationId: string; length: number }): ReactNode {
  const waiting = useThread(conversationId, (thread) => thread.activity === 'replying' && !thread.streaming)
  return (
    <div className="pleat-row" data-role="end">
      {waiting && <Waiting />}
      <div className="pleat-footer" data-optional={!waiting || undefined}>
        <VersionArrows conversationId={conversationId} seq={length} />
      </div>
    </div>
  )
}
