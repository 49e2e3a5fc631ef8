import type { ReactNode, RefObject } from 'react'
import type { Usage } from '../../../src/history/item.ts'
import { FailureNotice } from '../controls/notice.tsx'
import { useThread } from '../hooks.ts'
import { useAttempt } from '../use-attempt.ts'
import { formatDate, formatNumber } from '../wording.ts'
import { VersionArrows } from './branch-links.tsx'
import { HowMuchWasSent } from './how-much-was-sent.tsx'
import { MessageActions } from './message-actions.tsx'
import type { MessageProps } from './message.tsx'
import { useProjectPin } from './project-pin.ts'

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
  const attempt = useAttempt()
  const context = useThread(conversationId, (thread) => thread.context)
  const projectPin = useProjectPin(conversationId, item.seq).pin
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
      {card && <HowMuchWasSent item={item} shortened={context?.shortened ?? []} />}
      <div className="pleat-footer">
        <VersionArrows conversationId={conversationId} seq={item.seq} />
        {folded && (
          <Mark part="summary" hint="The model reads the summary in place of this message">
            Folded
          </Mark>
        )}
        {card && (
          <Mark part="system" hint="The model reads only a part of this, and can ask for the rest">
            Card
          </Mark>
        )}
        {pins.length > 0 && (
          <Mark part="pins" hint="Kept word for word when this message is folded">
            {pins.every((pin) => pin.suspended) ? 'Pin suspended' : 'Pinned'}
          </Mark>
        )}
        {projectPin && (
          <Mark part="pins" hint="Sent word for word in every conversation of the project">
            Project pin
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
