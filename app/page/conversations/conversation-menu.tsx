import { useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { attempt } from '../attempt.ts'
import { Menu } from '../menu.tsx'
import { openDialog } from '../view.ts'

export function ConversationMenu({
  conversation,
  label,
}: {
  conversation: Conversation
  label: string
}): ReactNode {
  const store = useChatStore()

  const { id: conversationId, archived, projectId } = conversation
  return (
    <Menu
      label={label}
      actions={{
        'Title and system prompt…': () => openDialog({ name: 'conversation', conversation }),
        'Continue in a new conversation…': () => openDialog({ name: 'continue', conversation }),
        [projectId ? 'Move…' : 'Move to a project…']: () =>
          openDialog({ name: 'move', from: projectId, conversation }),
        'Export…': () => openDialog({ name: 'export', conversation }),
        [archived ? 'Unarchive' : 'Archive']: () =>
          attempt(store.call('updateConversation', { conversationId, archived: !archived })),
      }}
      onDelete={() => openDialog({ name: 'delete', conversation })}
    />
  )
}
