import { Dialog, FailureNotice, useAttempt, useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { closeDialog, focusComposer, showConversation } from '../view.ts'

export function ContinueDialog({
  conversation: { id: conversationId },
}: {
  conversation: Conversation
}): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()
  const [jobId] = useState(() => crypto.randomUUID())

  async function proceed(): Promise<void> {
    showConversation((await store.call('continueConversation', { conversationId, jobId })).id)
    focusComposer()
  }

  function cancel(): void {
    if (pending) run(() => store.call('cancelCompaction', { conversationId, jobId }))
    closeDialog()
  }

  return (
    <Dialog title="Continue in a new conversation" onClose={cancel}>
      <p>
        The new conversation starts with this one's summary, pins and works, and can recall the rest. This one
        stays as it is.
      </p>
      <FailureNotice failure={failure} />
      <div className="pleat-buttons" data-end>
        <span className="pleat-quiet" role="status">
          {pending && 'Summarising…'}
        </span>
        <button type="button" className="pleat-button" onClick={cancel}>
          Cancel
        </button>
        <button
          type="button"
          className="pleat-button"
          data-kind="primary"
          data-autofocus
          aria-disabled={pending}
          onClick={() => pending || run(proceed)}
        >
          Continue
        </button>
      </div>
    </Dialog>
  )
}
