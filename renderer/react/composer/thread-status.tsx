import { Undo2 } from 'lucide-react'
import type { ReactNode } from 'react'
import type { QueuedMessage } from '../../../src/protocol/views.ts'
import type { OpenThread } from '../../store/index.ts'
import { Button, IconButton } from '../controls/button.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useChatState, useChatStore, useThread } from '../hooks.ts'
import { TurnFailure } from '../thread/retry.tsx'
import { useAttempt } from '../use-attempt.ts'
import { countOf } from '../wording.ts'
import { Approvals } from './approvals.tsx'

const ACTIVITIES: Record<OpenThread['activity'], string> = {
  idle: 'Ready',
  replying: 'Replying',
  'running-tools': 'Running tools',
  compacting: 'Compacting',
}

function excerpt({ text, attachments }: QueuedMessage): string {
  return text.slice(0, 200) || attachments.map(({ name }) => name).join(', ')
}

/** All that waits for the user, or that the user waits for. */
export function ThreadStatus({ conversationId }: { conversationId: string }): ReactNode {
  const store = useChatStore()
  const { run, failure: refusal, dismiss } = useAttempt()
  const activity = useThread(conversationId, (thread) => thread.activity)
  const failure = useThread(conversationId, (thread) => thread.failure)
  const notice = useThread(conversationId, (thread) => thread.notice)
  const maintenance = useThread(conversationId, (thread) => thread.maintenance)
  const awaitsApproval = useThread(conversationId, (thread) => thread.approvals.length > 0)
  const held = useThread(conversationId, (thread) => thread.outboxHeld)
  const outbox = useThread(conversationId, (thread) => thread.outbox)
  const unacknowledged = useThread(conversationId, (thread) => thread.unacknowledged)
  const suspended = useThread(conversationId, (thread) => thread.context.pins)?.filter(
    (pin) => pin.suspended,
  ).length
  const disconnected = useChatState((state) => state.connection === 'closed')

  return (
    <div className="pleat-status">
      <span className="pleat-hidden" role="status">
        {activity && ACTIVITIES[activity]}
      </span>
      {failure && <TurnFailure conversationId={conversationId} failure={failure} />}
      {notice && (
        <p className="pleat-notice" role="status">
          {notice}
        </p>
      )}
      {!!suspended && (
        <p className="pleat-notice" role="status">
          {countOf(suspended, 'pin')} suspended for lack of room, and not sent. Remove other pins, or use a
          larger window.
        </p>
      )}
      {awaitsApproval && <Approvals conversationId={conversationId} run={run} />}
      {activity === 'running-tools' && !awaitsApproval && <p className="pleat-quiet">Running tools…</p>}
      {maintenance?.status === 'slow' && (
        <p className="pleat-quiet">Preparing a summary in the background…</p>
      )}
      {maintenance?.status === 'failed' && (
        <p className="pleat-quiet">The background summary failed. {maintenance.failure.message}</p>
      )}
      {outbox?.map((message, index) => (
        <div key={message.id} className="pleat-queued">
          <b>{held ? 'Held' : 'Queued'}</b> <span>{excerpt(message)}</span>
          {held && index === 0 && (
            <Button
              kind="link"
              singleClick
              onClick={() => run(() => store.call('sendQueued', { conversationId }))}
            >
              Send now
            </Button>
          )}
          <IconButton
            icon={Undo2}
            label="Withdraw"
            singleClick
            onClick={() => run(() => store.withdraw(conversationId, message))}
          />
        </div>
      ))}
      {disconnected &&
        unacknowledged?.map((message) => (
          <div key={message.id} className="pleat-queued">
            <b>Sending when reconnected</b> <span>{excerpt(message)}</span>
          </div>
        ))}
      <FailureNotice failure={refusal} onDismiss={dismiss} />
    </div>
  )
}
