import * as ui from '@assistant-ui/react'
import { createChatStore, createWebSocketChannel, type ItemView } from 'pleat-chat/store'
import { useSyncExternalStore } from 'react'
import { createRoot } from 'react-dom/client'

const store = createChatStore(
  createWebSocketChannel(`ws://${location.host}/ws?token=${location.hash.slice(1)}`),
)
const { conversations } = await store.call('listConversations', {})
const { id: conversationId } = conversations[0] ?? (await store.call('createConversation', {}))
store.open(conversationId)

function convertMessage(item: ItemView): ui.ThreadMessageLike {
  const { id, role, text } = item
  if (role === 'compaction') return { id, role: 'system', content: `Compaction ${item.compaction.status}` }
  return { id, role: role === 'user' ? 'user' : 'assistant', content: text }
}

const Message = () => <ui.MessagePrimitive.Parts />

function Chat() {
  const thread = useSyncExternalStore(store.subscribe, () => store.getState().threads[conversationId])
  const items = Object.values(thread?.pages ?? {}).flat()
  const runtime = ui.useExternalStoreRuntime({
    messages: items.map((item) => (item.id === thread?.streaming?.id ? thread.streaming : item)),
    convertMessage,
    isRunning: thread?.activity === 'replying',
    onNew: ({ content }) =>
      store.send(conversationId, content.map((part) => (part.type === 'text' ? part.text : '')).join('')),
    onCancel: () => store.call('stop', { conversationId }),
  })
  return (
    <ui.AssistantRuntimeProvider runtime={runtime}>
      <ui.ThreadPrimitive.Messages components={{ Message, SystemMessage: Message }} />
      <p role="alert">{thread?.failure?.message}</p>
      <ui.ComposerPrimitive.Root>
        <ui.ComposerPrimitive.Input aria-label="Message" />
        <ui.ComposerPrimitive.Send>Send</ui.ComposerPrimitive.Send>
        <ui.ComposerPrimitive.Cancel>Stop</ui.ComposerPrimitive.Cancel>
      </ui.ComposerPrimitive.Root>
      <meter aria-label="Context" value={thread?.meter.used} max={thread?.meter.limit} />
      <button onClick={() => store.call('compact', { conversationId })}>Compact</button>
    </ui.AssistantRuntimeProvider>
  )
}

createRoot(document.querySelector('main')!).render(<Chat />)
