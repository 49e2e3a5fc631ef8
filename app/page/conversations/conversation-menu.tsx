import { useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { attempt } from '../attempt.ts'
import { Menu } from '../menu.tsx'
import { MoveDialog } from '../projects/move-dialog.tsx'
import { ExportDialog } from '../transfer/export-dialog.tsx'
import { openDialog } from '../view.ts'
import { ContinueDialog } from './continue-dialog.tsx'
import { ConversationSettings } from './conversation-settings.tsx'
import { DeleteDialog } from './delete-dialog.tsx'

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
        'Title and system prompt…': () => openDialog(<ConversationSettings conversation={conversation} />),
        'Continue in a new conversation…': () => openDialog(<ContinueDialog conversation={conversation} />),
        [projectId ? 'Move…' : 'Move to a project…']: () =>
          openDialog(<MoveDialog from={projectId} conversation={conversation} />),
        'Export…': () => openDialog(<ExportDialog conversation={conversation} />),
        [archived ? 'Unarchive' : 'Archive']: () =>
          attempt(store.call('updateConversation', { conversationId, archived: !archived })),
      }}
      onDelete={() => openDialog(<DeleteDialog conversation={conversation} />)}
    />
  )
}
