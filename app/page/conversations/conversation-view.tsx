import { PanelLeft, ScanEye } from 'lucide-react'
import { type Attempt, IconButton, Thread, useChatStore, useThread } from 'pleat-chat/react'
import { type ReactNode, useEffect } from 'react'
import { Tour } from '../tour.tsx'
import { titleOf, toggleInspector, toggleSidebar, useFind, useView } from '../view.ts'
import { ConversationMenu } from './conversation-menu.tsx'
import { ConversationModel } from './conversation-model.tsx'
import { MeteredComposer } from './metered-composer.tsx'

export function ConversationView({
  conversationId,
  run,
}: {
  conversationId: string
  run: Attempt['run']
}): ReactNode {
  const store = useChatStore()
  const conversation = useThread(conversationId, (thread) => thread.conversation)
  const inspecting = useView((view) => view.panel?.name === 'inspector')
  const touring = useView((view) => view.tourId === conversationId)
  const find = useFind(conversationId)
  const title = conversation && titleOf(conversation)

  useEffect(() => {
    document.title = title ? `${title} – Pleat` : 'Pleat'
    return () => {
      document.title = 'Pleat'
    }
  }, [title])

  return (
    <main
      className="conversation"
      onDrop={(event) => {
        // The composer takes what lands on it.
        if (!event.defaultPrevented) run(() => store.attach(conversationId, [...event.dataTransfer.files]))
      }}
    >
      <div className="bar">
        <IconButton icon={PanelLeft} label="Show or hide the conversation list" onClick={toggleSidebar} />
        <h1>{title}</h1>
        <ConversationModel conversationId={conversationId} run={run} />
        <button
          type="button"
          className="pleat-button"
          aria-label="Inspector"
          aria-pressed={inspecting}
          onClick={toggleInspector}
        >
          <ScanEye size={14} /> <span className="wide-only">Inspector</span>
        </button>
        {conversation && <ConversationMenu conversation={conversation} label="Conversation menu" run={run} />}
      </div>
      {conversation?.archived && (
        <div className="pleat-notice" role="status">
          <span>This conversation is archived.</span>
          <button
            type="button"
            className="pleat-button"
            onClick={() => run(() => store.call('updateConversation', { conversationId, archived: false }))}
          >
            Unarchive
          </button>
        </div>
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
