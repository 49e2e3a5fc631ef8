import { ConfirmDialog, titleOf, useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { closeDialog } from '../view.ts'

export function DeleteDialog({ conversation }: { conversation: Conversation }): ReactNode {
  const store = useChatStore()
  return (
    <ConfirmDialog
      title="Delete this conversation?"
      action="Delete"
      onConfirm={() => store.call('deleteConversation', { conversationId: conversation.id })}
      onClose={closeDialog}
    >
      “{titleOf(conversation)}” is erased for good, with its side conversations, summaries and files.
    </ConfirmDialog>
  )
}
