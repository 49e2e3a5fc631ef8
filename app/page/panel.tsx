import { CornerDownLeft, Maximize2, ScanEye, Trash2, X } from 'lucide-react'
import {
  ConfirmDialog,
  IconButton,
  Inspector,
  Thread,
  useChatState,
  useChatStore,
  useThread,
} from 'pleat-chat/react'
import { itemAt, type OpenThread } from 'pleat-chat/store'
import { type MouseEvent, type ReactNode, useState } from 'react'
import { attempt } from './attempt.ts'
import { ConversationModel } from './conversations/conversation-model.tsx'
import { MeteredComposer } from './conversations/metered-composer.tsx'
import { closeDialog, closePanel, isNarrow, openDialog, showConversation, useFind, useView } from './view.ts'

/** A link to a message would otherwise scroll a thread that the panel covers. */
function uncoverThread({ target }: MouseEvent): void {
  if (isNarrow() && target instanceof Element && target.closest('[data-reveals]'))
    useView.setState({ panel: undefined })
}

export function Panel({ conversationId }: { conversationId: string }): ReactNode {
  const panel = useView((view) => view.panel)
  if (!panel) return null
  if (panel.name === 'side')
    return <SidePanel key={panel.sideId} sideId={panel.sideId} parentId={conversationId} />
  return (
    <aside className="panel" aria-label="Inspector" onClick={uncoverThread}>
      <div className="bar">
        <h2>What the model sees</h2>
        <IconButton icon={X} label="Close the inspector" onClick={closePanel} />
      </div>
      <Inspector conversationId={conversationId} />
    </aside>
  )
}

/** The newest finished reply of the side conversation's own. */
function conclusionOf(thread: OpenThread): string | undefined {
  for (let seq = thread.length - 1; seq >= (thread.conversation.side?.inherited ?? 0); seq--) {
    const item = itemAt(thread, seq)
    if (!item) return undefined
    if (item.role === 'assistant' && item.text && item.status !== 'streaming') return item.text
  }
  return undefined
}

function SidePanel({ sideId, parentId }: { sideId: string; parentId: string }): ReactNode {
  const store = useChatStore()
  const conclusion = useThread(sideId, conclusionOf)
  const find = useFind(sideId)
  const gone = useChatState((state) => !!state.unavailable[sideId])

  const [inspecting, setInspecting] = useState(false)

  function conclude(): void {
    const draft = store.getState().threads[parentId]?.draft
    store.setDraft(parentId, [draft, conclusion].filter(Boolean).join('\n\n'))
    closePanel()
  }

  const discardDialog = (
    <ConfirmDialog
      title="Discard this side conversation?"
      action="Discard"
      onConfirm={() => store.call('deleteConversation', { conversationId: sideId }).then(closePanel)}
      onClose={closeDialog}
    >
      Its messages are erased for good. The main conversation is not changed.
    </ConfirmDialog>
  )

  return (
    <aside className="panel" aria-label="Side conversation">
      <div className="bar">
        <h2>Side conversation</h2>
        <IconButton
          icon={CornerDownLeft}
          label="Put the last reply in the main message box"
          disabled={!conclusion}
          onClick={conclude}
        />
        <IconButton
          icon={ScanEye}
          label="Inspect the side conversation"
          aria-pressed={inspecting}
          onClick={() => setInspecting(!inspecting)}
        />
        <IconButton
          icon={Maximize2}
          label="Make it a full conversation"
          onClick={() =>
            attempt(
              store.call('promoteSide', { conversationId: sideId }).then(({ id }) => showConversation(id)),
            )
          }
        />
        <IconButton
          icon={Trash2}
          label="Discard the side conversation"
          onClick={() => openDialog(discardDialog)}
        />
        <IconButton icon={X} label="Close the side conversation" onClick={closePanel} />
      </div>
      <div className="panel-model">
        <ConversationModel conversationId={sideId} />
      </div>

      {inspecting ? (
        <Inspector conversationId={sideId} />
      ) : (
        <Thread
          conversationId={sideId}
          find={find}
          empty={
            <p className="hint">
              Ask something on the side. The model knows the conversation up to here, and the main thread
              stays as it is.
            </p>
          }
        />
      )}
      {!gone && <MeteredComposer conversationId={sideId} autoFocus />}
    </aside>
  )
}
