import { PinOff } from 'lucide-react'
import type { ReactNode } from 'react'
import { includes } from '../../../src/history/ranges.ts'
import type { Pin } from '../../../src/history/pin.ts'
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
  automatic: 'Standing instruction',
}

export function PinList({ conversationId }: { conversationId: string }): ReactNode {
  const store = useChatStore()
  const context = useThread(conversationId, (thread) => thread.context)
  const { run, failure } = useAttempt()
  return (
    <>
      <p className="pleat-quiet">
        A pin stays in the request word for word after its message is folded. Pin a message or a selection
        yourself; instructions such as “never…” are pinned for you.
      </p>
      <FailureNotice failure={failure} />
      <ul className="pleat-quotes" data-part="pins" aria-label="Pins">
        {context?.pins.map((pin) => (
          <li key={pin.id}>
            <div className="pleat-spread">
              <span className="pleat-quiet">
                {SOURCES[pin.source]} · <MessageLink conversationId={conversationId} seq={pin.seq} />
              </span>
              {pin.source !== 'host' && (
                <IconButton
                  icon={PinOff}
                  label="Remove pin"
                  onClick={() => run(() => store.call('unpin', { conversationId, pinId: pin.id }))}
                />
              )}
            </div>
            <LongText text={pin.text} />
            <p className="pleat-quiet">
              {pin.suspended && <b>Suspended for lack of room. </b>}
              {!includes(context.folded, pin.seq) && 'Takes effect when its message is folded. '}
              {formatDate(pin.createdAt)}
            </p>
          </li>
        ))}
      </ul>
    </>
  )
}
