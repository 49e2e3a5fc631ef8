import { CompactDialog, useChatState, useChatStore } from 'pleat-chat/react'
import type { ChatStore, Conversation } from 'pleat-chat/store'
import { attempt } from './attempt.ts'
import { ContinueDialog } from './conversations/continue-dialog.tsx'
import { ConversationSettings } from './conversations/conversation-settings.tsx'
import { DeleteDialog } from './conversations/delete-dialog.tsx'
import { startConversation } from './conversations/start-conversation.ts'
import { listOf } from './conversations/use-list.ts'
import { Palette } from './palette.tsx'
import { NameProjectDialog } from './projects/project-dialogs.tsx'
import { openSample } from './sample.ts'
import { SettingsDialog } from './settings/settings-dialog.tsx'
import { ExportDialog } from './transfer/export-dialog.tsx'
import { ImportDialog } from './transfer/import-dialog.tsx'
import {
  closeDialog,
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

  const commands: Commands = {
    create: {
      label: 'New conversation',
      keys: 'Mod+Shift+O',
      run: () => attempt(startConversation(store)),
    },
    search: { label: 'Search', keys: 'Mod+K', run: () => openDialog(<Palette commands={commands} />) },
    ...(conversation && {
      compact: {
        label: 'Compact with focus or preview',
        keys: 'Mod+.',
        run: () => openDialog(<CompactDialog conversationId={conversation.id} onClose={closeDialog} />),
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
        run: () => openDialog(<ConversationSettings conversation={conversation} />),
      },
      continue: {
        label: 'Continue in a new conversation',
        run: () => openDialog(<ContinueDialog conversation={conversation} />),
      },
      export: {
        label: 'Export this conversation',
        run: () => openDialog(<ExportDialog conversation={conversation} />),
      },
      delete: {
        label: 'Delete this conversation',
        run: () => openDialog(<DeleteDialog conversation={conversation} />),
      },
    }),
    previous: {
      label: 'Previous conversation',
      keys: 'Mod+Alt+ArrowUp',
      run: () => step(store, conversation, -1),
    },
    next: { label: 'Next conversation', keys: 'Mod+Alt+ArrowDown', run: () => step(store, conversation, 1) },
    sidebar: { label: 'Show or hide the conversation list', keys: 'Mod+B', run: toggleSidebar },
    project: { label: 'New project', run: () => openDialog(<NameProjectDialog />) },
    import: { label: 'Import', run: () => openDialog(<ImportDialog />) },
    sample: { label: 'Open the sample conversation', run: () => attempt(openSample(store)) },
    settings: { label: 'Settings', keys: 'Mod+,', run: () => openDialog(<SettingsDialog />) },
  }
  return commands
}
