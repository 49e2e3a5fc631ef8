import { FailureNotice, useChatState } from 'pleat-chat/react'
import { type ReactNode, useEffect } from 'react'
import { dismissFailure, useFailure } from './attempt.ts'
import { useCommands } from './commands.tsx'
import { ConversationView } from './conversations/conversation-view.tsx'
import { Sidebar } from './conversations/sidebar.tsx'
import { Panel } from './panel.tsx'
import { ProjectPage } from './projects/project-page.tsx'
import { useShortcuts } from './shortcuts.ts'
import { toggleSidebar, useView } from './view.ts'
import { Welcome } from './welcome.tsx'

export function App(): ReactNode {
  const { conversationId, projectId, sidebar, drawer, dialog } = useView()
  const project = useChatState(({ projects }) => projects.find(({ id }) => id === projectId))
  const loaded = useChatState((state) => !!state.settings)
  const disconnected = useChatState((state) => state.connection === 'closed')
  const startFailure = useChatState((state) => state.unavailable.app)
  const gone = useChatState(
    (state) => !conversationId || state.unavailable[conversationId]?.code === 'not-found',
  )
  const newestId = useChatState((state) => state.lists.active?.conversations[0]?.id)
  const { failure } = useFailure()
  const commands = useCommands()
  useShortcuts(commands)

  useEffect(() => {
    if (loaded && gone && newestId !== conversationId)
      useView.setState({ conversationId: newestId, ...(conversationId && { panel: undefined }) })
  }, [loaded, gone, newestId, conversationId])

  const projectGone = loaded && !!projectId && !project
  useEffect(() => {
    if (projectGone) useView.setState({ projectId: undefined })
  }, [projectGone])

  return (
    <>
      {disconnected && (
        <p className="banner" role="alert">
          Not connected to Pleat. Trying again… If it was restarted, open the address that it printed.
        </p>
      )}
      <FailureNotice failure={startFailure} />
      <FailureNotice failure={failure} onDismiss={dismissFailure} />
      {loaded && (
        <div
          className="columns"
          data-sidebar={sidebar || !(conversationId ?? project) || undefined}
          data-drawer={drawer || undefined}
        >
          <Sidebar commands={commands} />
          {drawer && <div className="scrim" onClick={toggleSidebar} />}
          {project ? (
            <ProjectPage key={project.id} project={project} />
          ) : conversationId ? (
            <>
              <ConversationView conversationId={conversationId} />
              <Panel conversationId={conversationId} />
            </>
          ) : (
            <Welcome />
          )}
        </div>
      )}
      {dialog}
    </>
  )
}
