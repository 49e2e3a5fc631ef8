import { memo, type ReactNode, useEffect, useRef } from 'react'
import { includes } from '../../../src/history/ranges.ts'
import type { ItemView } from '../../store/index.ts'
import { CompactionRow } from '../compaction/compaction-row.tsx'
import { useItem, useThread } from '../hooks.ts'
import { SPEAKERS } from '../wording.ts'
import { Message } from './message.tsx'

interface RowProps {
  conversationId: string
  seq: number
  /** Its place in the list, which in a side conversation starts after the inherited items. */
  index: number
  /** It is the row that was last focused. */
  current: boolean
  /** A new object asks the row to take focus. */
  focusRequest?: { revealed: boolean }
}

export const Row = memo(function Row({
  conversationId,
  seq,
  index,
  current,
  focusRequest,
}: RowProps): ReactNode {
  const item = useItem(conversationId, seq)
  const folded = useThread(conversationId, (thread) => includes(thread.context.folded, seq)) ?? false
  const last = useThread(conversationId, (thread) => thread.length === seq + 1)
  const element = useRef<HTMLElement>(null)

  useEffect(() => {
    if (focusRequest) element.current?.focus({ preventScroll: true })
  }, [focusRequest])

  // A button that replaces its message, such as Regenerate, takes the focus away with it.
  const itemId = item?.id
  useEffect(() => {
    if (itemId && current && document.activeElement === document.body)
      element.current?.focus({ preventScroll: true })
  }, [itemId, current])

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
      {item && <Content key={item.id} conversationId={conversationId} item={item} folded={folded} />}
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
  if (item.role === 'erased') return <p className="pleat-quiet">{SPEAKERS.erased}</p>
  if (item.role === 'compaction') return <CompactionRow conversationId={conversationId} item={item} />
  return <Message conversationId={conversationId} item={item} folded={folded} />
}
