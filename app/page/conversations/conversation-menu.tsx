import { type Attempt, useChatState, useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { Menu, MenuItem } from '../menu.tsx'
import { openDialog } from '../view.ts'

export function ConversationMenu({
  conversation,
  label,
  run,
}: {
  conversation: Conversation
  label: string
  run: Attempt['run']
}): ReactNode {
  const store = useChatStore()
  const hasProjects = useChatState((state) => state.projects.length > 0)
  const { id: conversationId, archived, projectId } = conversation
  return (
    <Menu label={label}>
      <MenuItem onSelect={() => openDialog({ name: 'conversation', conversation })}>
        Title and system prompt…
      </MenuItem>
      <MenuItem onSelect={() => openDialog({ name: 'continue', conversation })}>
        Continue in a new conversation…
      </MenuItem>
      {hasProjects && (
        <MenuItem onSelect={() => openDialog({ name: 'move', from: projectId, conversation })}>
          Move…
        </MenuItem>
      )}
      <MenuItem onSelect={() => openDialog({ name: 'export', conversation })}>Export…</MenuItem>
      <MenuItem
        onSelect={() => run(() => store.call('updateConversation', { conversationId, archived: !archived }))}
      >
        {archived ? 'Unarchive' : 'Archive'}
      </MenuItem>
      <MenuItem data-danger onSelect={() => openDialog({ name: 'delete', conversation })}>
        Delete…
      </MenuItem>
    </Menu>
  )
}
