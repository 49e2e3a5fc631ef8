import { Folder, ScanEye } from 'lucide-react'
import { Button, Thread, titleOf, useChatState, useChatStore, useThread } from 'pleat-chat/react'
import { type ReactNode, useEffect } from 'react'
import { attempt } from '../attempt.ts'
import { SidebarButton, useDocumentTitle } from '../top-bar.tsx'
import { Tour } from '../tour.tsx'
import { expand, showConversation, showProject, toggleInspector, useFind, useView } from '../view.ts'
import { ConversationMenu } from './conversation-menu.tsx'
import { ConversationModel } from './conversation-model.tsx'
import { MeteredComposer } from './metered-composer.tsx'
import { useList } from './use-list.ts'

export function ConversationView({ conversationId }: { conversationId: string }): ReactNode {
  const store = useChatStore()
  const conversation = useThread(conversationId, (thread) => thread.conversation)
  const inspecting = useView((view) => view.panel?.name === 'inspector')
  const touring = useView((view) => view.tourId === conversationId)
  const find = useFind(conversationId)
  const title = conversation && titleOf(conversation)

  useDocumentTitle(title)
  const project = useChatState(({ projects }) => projects.find(({ id }) => id === conversation?.projectId))
  const projectId = project?.id
  // The shortcuts step through its list, also while the sidebar is hidden.
  useList({ projectId }, 1)
  useEffect(() => {
    if (projectId) expand(projectId, true)
  }, [projectId, conversationId])

  return (
    <main
      className="conversation"
      onDrop={(event) => {
        // The composer takes what lands on it.
        if (!event.defaultPrevented) attempt(store.attach(conversationId, [...event.dataTransfer.files]))
      }}
    >
      <div className="bar">
        <SidebarButton />
        {project && (
          <button
            type="button"
            className="pleat-button project-link"
            title={project.name}
            aria-label={`Project ${project.name}`}
            onClick={() => showProject(project.id)}
          >
            <Folder size={14} /> <span className="wide-only">{project.name}</span>
          </button>
        )}
        <h1>{title}</h1>
        <ConversationModel conversationId={conversationId} />
        <Button aria-label="Inspector" aria-pressed={inspecting} onClick={toggleInspector}>
          <ScanEye size={14} /> <span className="wide-only">Inspector</span>
        </Button>
        {conversation && <ConversationMenu conversation={conversation} label="Conversation menu" />}
      </div>
      {conversation?.archived && (
        <div className="pleat-notice" role="status">
          <span>This conversation is archived.</span>
          <Button
            onClick={() => attempt(store.call('updateConversation', { conversationId, archived: false }))}
          >
            Unarchive
          </Button>
        </div>
      )}
      {conversation?.continuedFrom && (
        <p className="pleat-quiet continued">
          Continues{' '}
          <Button kind="link" onClick={() => showConversation(conversation.continuedFrom)}>
            an earlier conversation
          </Button>
          , with its summary, pins and works.
        </p>
      )}
      <Thread
        conversationId={conversationId}
        find={find}
        empty={
          <div className="hint">
            <span className="logo" />
            <h2>What is on your mind?</h2>
            <p>
              Go on for as long as you like. Older turns are folded away when the window fills, and come back
              when they matter.
            </p>
          </div>
        }
      />
      <MeteredComposer conversationId={conversationId} autoFocus>
        {touring && <Tour conversationId={conversationId} />}
      </MeteredComposer>
    </main>
  )
}
