import { ChatProvider, Thread } from '../../renderer/react/index.ts'
import { createChatStore } from '../../renderer/store/index.ts'
import { CONVERSATION_ID, replyingChannel } from '../engines/pleat-store.ts'
import { offer } from './stream.ts'

offer((history) => {
  const replying = replyingChannel(history)
  const view = (
    <ChatProvider store={createChatStore(replying.channel)}>
      <Thread conversationId={CONVERSATION_ID} />
    </ChatProvider>
  )
  return { ...replying, view }
})
