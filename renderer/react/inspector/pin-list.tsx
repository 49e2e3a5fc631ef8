import { PinOff } from 'lucide-react'
import type { ReactNode } from 'react'
import { includes } from '../../../src/history/ranges.ts'
import type { Pin } from '../../../src/history/pin.ts'
import { singleClick } from '../controls/clicks.ts'
import { IconButton } from '../controls/icon-button.tsx'
import { LongText } from '../controls/long-text.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useChatStore, useThread } from '../hooks.ts'
import { MessageLink } from '../thread/passages.tsx'
import { useAttempt } from '../use-attempt.ts'
import { formatDate } from '../wording.ts'

const SOURCES: Record<Pin['source'], string> = {
  user: 'Pinned by you',
  host: 'Pinned by the app',
  automatic: 'Pinned as a standing instruction',
}

export function PinList({ conversationId }: { conversationId: string }): ReactNode {
  const pins = useThread(conversationId, (thread) => thread.context.pins)
  return (
    <>
      <p className="pleat-quiet">
        A pin stays in the request word for word after its message is folded. Pin a message or a selection
        yourself; instructions such as “from now on…” are pinned for you.
      </p>
      <ul className="pleat-quotes" data-part="pins" aria-label="Pins">
        {pins?.map((pin) => (
          <PinView key={pin.id} conversationId={conversationId} pin={pin} />
        ))}
      </ul>
    </>
  )
}

/** A pin, with the later words that are sent with it (P3). */
export function PinView({ conversationId, pin }: { conversationId: string; pin: Pin }): ReactNode {
  const store = useChatStore()
  const folded = useThread(conversationId, (thread) => includes(thread.context.folded, pin.seq))
  const { run, failure } = useAttempt()
  return (
    <li>
      <div className="pleat-spread">
        <span className="pleat-quiet" title={formatDate(pin.createdAt)}>
          {SOURCES[pin.source]} · <MessageLink conversationId={conversationId} seq={pin.seq} />
        </span>
        {pin.source !== 'host' && (
          <IconButton
            icon={PinOff}
            label="Remove pin"
            onClick={singleClick(() => run(() => store.call('unpin', { conversationId, pinId: pin.id })))}
          />
        )}
      </div>
      <LongText text={pin.text} />
      {pin.later?.map(({ seq, text }, index) => (
        <p key={index} dir="auto">
          <span className="pleat-quiet">
            Sent with what you said in <MessageLink conversationId={conversationId} seq={seq} />:
          </span>{' '}
          {text}
        </p>
      ))}
      {pin.suspended && (
        <p className="pleat-quiet">
          <b>Suspended for lack of room.</b>
        </p>
      )}
      {!folded && <p className="pleat-quiet">Takes effect when its message is folded.</p>}
      <FailureNotice failure={failure} />
    </li>
  )
}
