import { PinOff } from 'lucide-react'
import type { ReactNode } from 'react'
import { isGuess, type LaterWords, type Pin } from '../../../src/history/pin.ts'
import { includes } from '../../../src/history/ranges.ts'
import { IconButton } from '../controls/button.tsx'
import { Disclosure } from '../controls/disclosure.tsx'
import { LongText } from '../controls/long-text.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useChatStore, useThread } from '../hooks.ts'
import { useAttempt } from '../use-attempt.ts'
import { countOf, formatDate } from '../wording.ts'
import { MessageLink } from './message-link.tsx'

const SOURCES: Record<Pin['source'], string> = {
  user: 'Pinned by you',
  host: 'Pinned by the app',
  automatic: 'Pinned as a standing instruction',
}

interface PinViewProps {
  conversationId: string
  pin: Pin
  /** All later words wait behind a click, and not only the guesses. */
  brief?: boolean
}

/** A conversation's pins, each removable (P1). With `newIds`, only those of them, which one compaction made. */
export function PinList({
  conversationId,
  newIds,
}: {
  conversationId: string
  newIds?: string[]
}): ReactNode {
  const pins = useThread(conversationId, (thread) => thread.context.pins)?.filter(
    ({ id }) => newIds?.includes(id) ?? true,
  )
  if (!pins?.length) return null
  return (
    <ul className="pleat-quotes" data-part="pins" aria-label={newIds ? 'New pins' : 'Pins'}>
      {pins.map((pin) => (
        <PinView key={pin.id} conversationId={conversationId} pin={pin} brief={!!newIds} />
      ))}
    </ul>
  )
}

function LaterSentences({
  conversationId,
  sentences,
}: {
  conversationId: string
  sentences: LaterWords[]
}): ReactNode {
  return sentences.map(({ seq, text }, index) => (
    <p key={index} dir="auto">
      <span className="pleat-quiet">
        Later, in <MessageLink conversationId={conversationId} seq={seq} />:
      </span>{' '}
      {text}
    </p>
  ))
}

/** A pin, with the later words that are sent with it (P3). */
function PinView({ conversationId, pin, brief }: PinViewProps): ReactNode {
  const store = useChatStore()
  const folded = useThread(conversationId, (thread) => includes(thread.context.folded, pin.seq))
  const { run, failure } = useAttempt()
  const later = pin.later?.filter(({ suspended }) => !suspended) ?? []
  const hidden = later.filter((words) => brief || isGuess(words))
  return (
    <li>
      <div className="pleat-spread">
        <span className="pleat-quiet" title={formatDate(pin.createdAt)}>
          {pin.work ? 'Follows the newest version of a work' : SOURCES[pin.source]} ·{' '}
          <MessageLink conversationId={conversationId} seq={pin.seq} />
        </span>
        {pin.source !== 'host' && (
          <IconButton
            icon={PinOff}
            label="Remove pin"
            singleClick
            onClick={() => run(() => store.call('unpin', { conversationId, pinId: pin.id }))}
          />
        )}
      </div>
      {pin.work ? (
        <p className="pleat-plain pleat-excerpt">{pin.text.slice(0, 1000)}</p>
      ) : (
        <LongText text={pin.text} />
      )}
      <LaterSentences
        conversationId={conversationId}
        sentences={later.filter((words) => !hidden.includes(words))}
      />
      {hidden.length > 0 && (
        <Disclosure summary={`Sent with ${countOf(hidden.length, 'later remark')} that may bear on it`}>
          <LaterSentences conversationId={conversationId} sentences={hidden} />
        </Disclosure>
      )}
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
