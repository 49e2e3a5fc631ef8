import type { ReactNode } from 'react'
import { CutDetail } from '../compaction/cut-detail.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { Tabs } from '../controls/tabs.tsx'
import { useChatStore, useOffers, useThread } from '../hooks.ts'
import { PinList } from '../quotes/pin-list.tsx'
import { useAttempt } from '../use-attempt.ts'
import { NextRequest } from './next-request.tsx'
import { WorkList } from './work-list.tsx'

/** What the model sees: the exact next request by part, the summary in force with its loss report, the pins and the works. */
export function Inspector({ conversationId }: { conversationId: string }): ReactNode {
  const pinCount = useThread(conversationId, (thread) => thread.context.pins.length)
  return (
    <div key={conversationId} className="pleat-inspector">
      <Tabs
        label="Inspector"
        panels={{
          Request: <NextRequest conversationId={conversationId} />,
          Summary: <SummaryInForce conversationId={conversationId} />,
          [pinCount ? `Pins (${pinCount})` : 'Pins']: (
            <>
              <p className="pleat-quiet">
                A pin stays in the request word for word after its message is folded. Pin a message or a
                selection yourself; instructions such as “from now on…” are pinned for you.
              </p>
              <PinList conversationId={conversationId} />
            </>
          ),
          Works: <WorkList conversationId={conversationId} />,
        }}
      />
    </div>
  )
}

function SummaryInForce({ conversationId }: { conversationId: string }): ReactNode {
  const store = useChatStore()
  const compacted = useThread(conversationId, (thread) => !!thread.context.cutId)
  const automatic = useThread(conversationId, (thread) => thread.conversation.autoCompact) ?? true
  const { run, failure } = useAttempt()
  const offers = useOffers()
  return (
    <>
      {offers('updateConversation') && (
        <label className="pleat-check">
          <input
            type="checkbox"
            role="switch"
            checked={automatic}
            onChange={() =>
              run(() => store.call('updateConversation', { conversationId, autoCompact: !automatic }))
            }
          />
          Compact automatically
        </label>
      )}
      <FailureNotice failure={failure} />
      {compacted ? (
        <CutDetail conversationId={conversationId} />
      ) : (
        <p className="pleat-quiet">Nothing is folded yet. The model reads every message word for word.</p>
      )}
    </>
  )
}
