import { ChevronLeft, ChevronRight, MessagesSquare } from 'lucide-react'
import type { ReactNode, RefObject } from 'react'
import { useShallow } from 'zustand/shallow'
import type { Usage } from '../../../src/history/item.ts'
import type { OpenThread } from '../../store/index.ts'
import { IconButton } from '../controls/icon-button.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useThread } from '../hooks.ts'
import { useChat } from '../provider.tsx'
import { type Attempt, useAttempt } from '../use-attempt.ts'
import { formatDate, formatNumber } from '../wording.ts'
import { MessageActions } from './message-actions.tsx'
import type { MessageProps } from './message.tsx'

export interface FooterProps extends MessageProps {
  folded: boolean
  /** The element whose selected text can be pinned. */
  body: RefObject<HTMLElement | null>
  onEdit: () => void
}

function describeUsage({ input, output, cacheRead, cost }: Usage): string {
  const cached = cacheRead && input ? ` (${Math.round((100 * cacheRead) / input)}% cached)` : ''
  const price = cost === undefined ? '' : ` · $${cost.toFixed(cost < 0.1 ? 4 : 2)}`
  return `${formatNumber(input)} in${cached} · ${formatNumber(output)} out${price}`
}

/** How the model sees a message, its figures, and what can be done with it. */
export function MessageFooter(props: FooterProps): ReactNode {
  const { conversationId, item, folded } = props
  const { onOpenSide } = useChat()
  const attempt = useAttempt()
  const context = useThread(conversationId, (thread) => thread.context)
  const sides = useThread(
    conversationId,
    useShallow((thread: OpenThread) => thread.sides.filter((side) => side.seq === item.seq)),
  )
  const card = !folded && context?.cardItemIds.includes(item.id)
  const pins = context?.pins.filter((pin) => pin.itemId === item.id) ?? []
  const reply = item.role === 'assistant' ? item : undefined
  const facts = [
    !folded && !card && 'Word for word',
    reply?.usage && describeUsage(reply.usage),
    reply?.model,
    formatDate(item.createdAt),
  ]
    .filter(Boolean)
    .join(' · ')

  return (
    <>
      <div className="pleat-footer">
        <ForkSwitcher conversationId={conversationId} seq={item.seq} run={attempt.run} />
        {folded && (
          <Mark part="summary" hint="The model reads the summary in place of this message">
            Folded
          </Mark>
        )}
        {card && (
          <Mark part="system" hint="The model reads a short stand-in, and can ask for the rest">
            Card
          </Mark>
        )}
        {pins.length > 0 && (
          <Mark part="pins" hint="Kept word for word when this message is folded">
            {pins.every((pin) => pin.suspended) ? 'Pin suspended' : 'Pinned'}
          </Mark>
        )}
        {context?.recalled.some((passage) => passage.itemId === item.id) && (
          <Mark part="recall" hint="Brought back for the newest turn">
            Recalled
          </Mark>
        )}
        <MessageActions {...props} ownPin={pins.find((pin) => pin.source === 'user')} run={attempt.run} />
        <span className="pleat-facts" title={facts}>
          {facts}
        </span>
      </div>
      {onOpenSide &&
        sides?.map((side) => (
          <button key={side.id} type="button" className="pleat-side-link" onClick={() => onOpenSide(side.id)}>
            <MessagesSquare size={14} /> <span>{side.title || 'Side conversation'}</span>
          </button>
        ))}
      <FailureNotice failure={attempt.failure} onDismiss={attempt.dismiss} />
    </>
  )
}

function Mark({ part, hint, children }: { part: string; hint: string; children: ReactNode }): ReactNode {
  return (
    <span className="pleat-mark" data-part={part} title={hint}>
      {children}
    </span>
  )
}

function ForkSwitcher({
  conversationId,
  seq,
  run,
}: {
  conversationId: string
  seq: number
  run: Attempt['run']
}): ReactNode {
  const { store } = useChat()
  const fork = useThread(conversationId, (thread) => thread.forks.find((each) => each.seq === seq))
  if (!fork) return null
  const show = (index: number) => () => run(() => store.call('switchFork', { conversationId, seq, index }))
  return (
    <span className="pleat-forks" data-expands>
      <IconButton
        icon={ChevronLeft}
        label="Previous version"
        disabled={fork.index === 0}
        onClick={show(fork.index - 1)}
      />
      {fork.index + 1} / {fork.count}
      <IconButton
        icon={ChevronRight}
        label="Next version"
        disabled={fork.index === fork.count - 1}
        onClick={show(fork.index + 1)}
      />
    </span>
  )
}
