import { type Chat, useChat } from '@ai-sdk/react'
import type { UIMessage } from 'ai'
import { memo, type ReactNode, useLayoutEffect, useRef } from 'react'
import { VList, type VListHandle } from 'virtua'
import { Markdown } from '../../renderer/react/index.ts'
import { offer } from '../page/stream.ts'
import { replyingChat, textOf } from './ai-sdk-chat.ts'

const Row = memo(function Row({ message, streaming }: { message: UIMessage; streaming: boolean }) {
  return (
    <article className="pleat-row" data-role={message.role}>
      <Markdown text={textOf(message)} streaming={streaming} />
    </article>
  )
})

/** `useChat` with a virtua list that follows the end, and Pleat's Markdown renderer and styles. */
function Messages({ chat, throttle }: { chat: Chat<UIMessage>; throttle?: number }): ReactNode {
  const { messages, status } = useChat({ chat, throttle })
  const list = useRef<VListHandle>(null)
  useLayoutEffect(() => {
    list.current?.scrollToIndex(messages.length - 1, { align: 'end' })
  }, [messages])
  return (
    <VList ref={list} data={messages}>
      {(message) => (
        <Row
          key={message.id}
          message={message}
          streaming={status === 'streaming' && message === messages.at(-1)}
        />
      )}
    </VList>
  )
}

offer((history) => {
  const replying = replyingChat(history)
  const throttle = Number(new URLSearchParams(location.search).get('throttle')) || undefined
  return {
    ...replying,
    prepare: (delta) => () => replying.send(delta),
    view: <Messages chat={replying.chat} throttle={throttle} />,
  }
})
