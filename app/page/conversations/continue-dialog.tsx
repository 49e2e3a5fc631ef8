import { useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { attempt } from '../attempt.ts'
import { FormDialog } from '../form.tsx'
import { closeDialog, focusComposer, showConversation } from '../view.ts'

export function ContinueDialog({
  conversation: { id: conversationId },
}: {
  conversation: Conversation
}): ReactNode {
  const store = useChatStore()
  const [jobId] = useState(() => crypto.randomUUID())

  async function proceed(): Promise<void> {
    showConversation((await store.call('continueConversation', { conversationId, jobId })).id)
    focusComposer()
  }

  function close(): void {
    // It does nothing unless the summary is still being written.
    attempt(store.call('cancelCompaction', { conversationId, jobId }))
    closeDialog()
  }

  return (
    <FormDialog
      title="Continue in a new conversation"
      action="Continue"
      working="Summarising…"
      onSubmit={proceed}
      onClose={close}
    >
      <p>
        The new conversation starts with this one's summary, pins and works, and can recall the rest. This one
        stays as it is.
      </p>
    </FormDialog>
  )
}
