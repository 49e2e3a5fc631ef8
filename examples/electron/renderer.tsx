import 'pleat-chat/styles.css'
import { ChatProvider, CompactButton, Composer, ContextMeter, Thread } from 'pleat-chat/react'
import { createChatStore, createElectronChannel } from 'pleat-chat/store'
import { createRoot } from 'react-dom/client'

const store = createChatStore(createElectronChannel())
const root = createRoot(document.querySelector('main')!)
const show = (id: string): void =>
  root.render(
    <ChatProvider key={id} store={store} onOpenSide={show}>
      {id !== 'main' && <button onClick={() => show('main')}>Back</button>}
      <Thread conversationId={id} />
      <Composer conversationId={id}>
        <ContextMeter conversationId={id} /> <CompactButton conversationId={id} />
      </Composer>
    </ChatProvider>,
  )
show('main')
