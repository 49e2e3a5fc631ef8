import { useChatState, useChatStore } from 'pleat-chat/react'
import type { ChatStore, Conversation } from 'pleat-chat/store'

import { attempt } from './attempt.ts'
import { listOf } from './conversations/use-list.ts'
import { openSample } from './sample.ts'
import {
  focusComposer,
  openDialog,
  openFind,
  openSide,
  showConversation,
  toggleInspector,
  toggleSidebar,
  useView,
} from './view.ts'

interface Command {
  label: string
  /** Such as `Mod+Shift+O`, where `Mod` is Ctrl or, on a Mac, ⌘. */
  keys?: string
  run: () => void
}

export type Commands = Record<'create' | 'search' | 'import' | 'settings', Command> & Record<string, Command>

/** An untitled conversation has no messages yet, so it is used again instead of piling up. */
export async function startConversation(store: ChatStore, projectId?: string): Promise<void> {
  const unused = listOf(store.getState(), projectId)?.conversations.find(
    ({ title, updatedAt, createdAt, continuedFrom }) => !title && updatedAt === createdAt && !continuedFrom,
  )
  showConversation((unused ?? (await store.call('createConversation', { projectId }))).id)
  focusComposer()
}

/** Goes through the list that the conversation on show is in. */
function step(store: ChatStore, shown: Conversation | undefined, by: number): void {
  const conversations = listOf(store.getState(), shown?.projectId)?.conversations ?? []
  const next = conversations[conversations.findIndex(({ id }) => id === shown?.id) + by]
  if (next) showConversation(next.id)
}

/** All that the palette lists and the shortcuts reach. */
export function useCommands(): Commands {
  const store = useChatStore()
  const conversationId = useView((view) => view.conversationId)
  const conversation = useChatState(({ threads }) => threads[conversationId ?? '']?.conversation)

  return {
    create: {
      label: 'New conversation',
      keys: 'Mod+Shift+O',
      run: () => attempt(startConversation(store)),
    },
    search: { label: 'Search', keys: 'Mod+K', run: () => openDialog({ name: 'palette' }) },
    ...(conversation && {
      compact: {
        label: 'Compact with focus or preview',
        keys: 'Mod+.',
        run: () => openDialog({ name: 'compact' }),
      },
      find: { label: 'Find in this conversation', keys: 'Mod+F', run: openFind },
      inspect: { label: 'Show or hide the inspector', keys: 'Mod+I', run: toggleInspector },
      side: {
        label: 'Start a side conversation',
        keys: 'Mod+;',
        run: () =>
          attempt(
            store.call('startSide', { conversationId: conversation.id }).then(({ id }) => openSide(id)),
          ),
      },
      write: { label: 'Go to the message box', keys: 'Shift+Escape', run: focusComposer },
      edit: {
        label: 'Rename, or set the system prompt',
        run: () => openDialog({ name: 'conversation', conversation }),
      },
      continue: {
        label: 'Continue in a new conversation',
        run: () => openDialog({ name: 'continue', conversation }),
      },
      export: { label: 'Export this conversation', run: () => openDialog({ name: 'export', conversation }) },
      delete: { label: 'Delete this conversation', run: () => openDialog({ name: 'delete', conversation }) },
    }),
    previous: {
      label: 'Previous conversation',
      keys: 'Mod+Alt+ArrowUp',
      run: () => step(store, conversation, -1),
    },
    next: { label: 'Next conversation', keys: 'Mod+Alt+ArrowDown', run: () => step(store, conversation, 1) },
    sidebar: { label: 'Show or hide the conversation list', keys: 'Mod+B', run: toggleSidebar },
    project: { label: 'New project', run: () => openDialog({ name: 'name-project' }) },
    import: { label: 'Import', run: () => openDialog({ name: 'import' }) },
    sample: { label: 'Open the sample conversation', run: () => attempt(openSample(store)) },
    settings: { label: 'Settings', keys: 'Mod+,', run: () => openDialog({ name: 'settings' }) },
  }
}
