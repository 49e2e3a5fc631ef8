import { Ellipsis } from 'lucide-react'
import { type Attempt, IconButton, useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import { DropdownMenu as Menu } from 'radix-ui'
import { type ReactNode, useState } from 'react'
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
  const { id: conversationId, archived } = conversation
  const [trigger, setTrigger] = useState<HTMLElement | null>(null)
  return (
    <Menu.Root modal={false}>
      <Menu.Trigger asChild ref={setTrigger}>
        <IconButton icon={Ellipsis} label={label} />
      </Menu.Trigger>
      {/* In a landmark, and outside the list, which would clip it. */}
      <Menu.Portal container={trigger?.closest('nav, main')}>
        <Menu.Content className="menu" align="end" sideOffset={4} collisionPadding={8}>
          <Menu.Item onSelect={() => openDialog({ name: 'conversation', conversation })}>
            Title and system prompt…
          </Menu.Item>
          <Menu.Item onSelect={() => openDialog({ name: 'export', conversation })}>Export…</Menu.Item>
          <Menu.Item
            onSelect={() =>
              run(() => store.call('updateConversation', { conversationId, archived: !archived }))
            }
          >
            {archived ? 'Unarchive' : 'Archive'}
          </Menu.Item>
          <Menu.Item data-danger onSelect={() => openDialog({ name: 'delete', conversation })}>
            Delete…
          </Menu.Item>
        </Menu.Content>
      </Menu.Portal>
    </Menu.Root>
  )
}
