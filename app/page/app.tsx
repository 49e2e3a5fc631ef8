import { CompactDialog, FailureNotice, useAttempt, useChatState } from 'pleat-chat/react'
import { type ReactNode, useEffect } from 'react'
import { useCommands, useShortcuts } from './commands.ts'
import { ConversationSettings } from './conversations/conversation-settings.tsx'
import { ConversationView } from './conversations/conversation-view.tsx'
import { DeleteDialog } from './conversations/delete-dialog.tsx'
import { Sidebar } from './conversations/sidebar.tsx'
import { Palette } from './palette.tsx'
import { Panel } from './panel.tsx'
import { SettingsDialog } from './settings/settings-dialog.tsx'
import { ExportDialog } from './transfer/export-dialog.tsx'
import { ImportDialog } from './transfer/import-dialog.tsx'
import { closeDialog, toggleSidebar, useView } from './view.ts'
import { Welcome } from './welcome.tsx'

export function App(): ReactNode {
  const { conversationId, sidebar, drawer, dialog } = useView()
  const loaded = useChatState((state) => !!state.settings)
  const disconnected = useChatState((state) => state.connection === 'closed')
  const startFailure = useChatState((state) => state.unavailable.app)
  const gone = useChatState(
    (state) => !conversationId || state.unavailable[conversationId]?.code === 'not-found',
  )
  const newestId = useChatState((state) => state.lists.active?.conversations[0]?.id)
  const { run, failure, dismiss } = useAttempt()
  const commands = useCommands(run)
  useShortcuts(commands)

  useEffect(() => {
    if (loaded && gone && newestId !== conversationId)
      useView.setState({ conversationId: newestId, ...(conversationId && { panel: undefined }) })
  }, [loaded, gone, newestId, conversationId])

  return (
    <>
      {disconnected && (
        <p className="banner" role="alert">
          Not connected to Pleat. Trying again… If it was restarted, open the address that it printed.
        </p>
      )}
      <FailureNotice failure={startFailure} />
      <FailureNotice failure={failure} onDismiss={dismiss} />
      {loaded && (
        <div
          className="columns"
          data-sidebar={sidebar || !conversationId || undefined}
          data-drawer={drawer || undefined}
        >
          <Sidebar commands={commands} run={run} />
          {drawer && <div className="scrim" onClick={toggleSidebar} />}
          {conversationId ? (
            <ConversationView conversationId={conversationId} run={run} />
          ) : (
            <Welcome run={run} />
          )}
          {conversationId && <Panel conversationId={conversationId} />}
        </div>
      )}
      {dialog?.name === 'palette' && <Palette commands={commands} run={run} />}
      {dialog?.name === 'settings' && <SettingsDialog />}
      {dialog?.name === 'import' && <ImportDialog />}
      {dialog?.name === 'export' && <ExportDialog conversation={dialog.conversation} />}
      {dialog?.name === 'conversation' && <ConversationSettings conversation={dialog.conversation} />}
      {dialog?.name === 'delete' && <DeleteDialog conversation={dialog.conversation} />}
      {dialog?.name === 'compact' && conversationId && (
        <CompactDialog conversationId={conversationId} onClose={closeDialog} />
      )}
    </>
  )
}
