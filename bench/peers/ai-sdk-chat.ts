import { Chat } from '@ai-sdk/react'
import type { UIMessage, UIMessageChunk } from 'ai'
import type { OpenStreamStore } from '../engines/stream-store.ts'
import type { PlainMessage } from '../harness/corpus.ts'

export function textOf(message: UIMessage | undefined): string {
  const part = message?.parts.at(-1)
  return part?.type === 'text' ? part.text : ''
}

/** A chat whose reply has begun, with a function that sends it a delta. */
export function replyingChat(history: PlainMessage[]): {
  chat: Chat<UIMessage>
  begin(): void
  send(delta: string): void
} {
  let chunks!: ReadableStreamDefaultController<UIMessageChunk>
  const reply = new ReadableStream<UIMessageChunk>({ start: (controller) => void (chunks = controller) })
  const chat = new Chat<UIMessage>({
    messages: history.map(({ role, content }, index) => ({
      id: `m${index}`,
      role,
      parts: [{ type: 'text', text: content }],
    })),
    transport: { sendMessages: async () => reply, reconnectToStream: async () => null },
  })
  return {
    chat,
    begin() {
      void chat.sendMessage({ text: 'Go on.' })
      chunks.enqueue({ type: 'start' })
      chunks.enqueue({ type: 'text-start', id: 'text' })
    },
    send: (delta) => chunks.enqueue({ type: 'text-delta', id: 'text', delta }),
  }
}

function chatWith(throttleMs?: number): OpenStreamStore {
  return async (history) => {
    const replying = replyingChat(history)
    const { chat } = replying
    let seen = ''
    let length = 0
    // What `useChat` subscribes with.
    chat['~registerMessagesCallback'](() => (seen = textOf(chat.messages.at(-1))), throttleMs)
    replying.begin()
    return {
      prepare: (deltas) => async () => {
        for (const delta of deltas) {
          replying.send(delta)
          length += delta.length
        }
        do await new Promise(setImmediate)
        while (chat.lastMessage?.role !== 'assistant' || textOf(chat.lastMessage).length < length)
      },
      seen: () => seen,
    }
  }
}

export const unthrottled = chatWith()
export const throttled = chatWith(40)
