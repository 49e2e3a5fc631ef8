import 'pleat-chat/styles.css'
import { ChatProvider, CompactButton, Composer, ContextMeter, Thread } from 'pleat-chat/react'
import { createChatStore, createWebSocketChannel } from 'pleat-chat/store'
import { createRoot } from 'react-dom/client'

const store = createChatStore(
  createWebSocketChannel(`ws://${location.host}/ws?token=${location.hash.slice(1)}`),
)
const { conversations } = await store.call('listConversations', {})
const { id } = conversations[0] ?? (await store.call('createConversation', {}))

createRoot(document.querySelector('main')!).render(
  <ChatProvider store={store}>
    <Thread conversationId={id} />
    <Composer conversationId={id}>
      <div style={{ display: 'flex', gap: 12 }}>
        <ContextMeter conversationId={id} />
        <CompactButton conversationId={id} />
      </div>
    </Composer>
  </ChatProvider>,
)
