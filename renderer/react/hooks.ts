import { useCallback, useEffect } from 'react'
import { useStore } from 'zustand'
import type { CommandName } from '../../src/protocol/commands.ts'
import { type ChatState, type ChatStore, itemAt, type ItemView, type OpenThread } from '../store/index.ts'
import { useChat } from './provider.tsx'

/** The provider's store, for its actions. */
export function useChatStore(): ChatStore {
  return useChat().store
}

/** Part of the store's state. Select a primitive or something that is stored: a new object each time would loop. */
export function useChatState<Selected>(select: (state: ChatState) => Selected): Selected {
  return useStore(useChatStore(), select)
}

/** Tells whether the service answers a command. One over a host's own messages leaves edits and files to the host. */
export function useOffers(): (command: CommandName) => boolean {
  const commands = useChatState((state) => state.settings?.commands)
  return (command) => commands?.includes(command) ?? true
}

/** Keeps a conversation open and selects from it, as `useChatState` does. Undefined until it has loaded. */
export function useThread<Selected>(
  conversationId: string,
  select: (thread: OpenThread) => Selected,
): Selected | undefined {
  const store = useChatStore()
  useEffect(() => store.open(conversationId), [store, conversationId])
  return useChatState(({ threads }) => threads[conversationId] && select(threads[conversationId]))
}

/** The item at a position, loaded on demand. A streamed delta re-renders only the caller that shows that reply. */
export function useItem(conversationId: string, seq: number): ItemView | undefined {
  const store = useChatStore()
  useEffect(() => store.hold(conversationId, seq), [store, conversationId, seq])
  return useChatState(({ threads }) => threads[conversationId] && itemAt(threads[conversationId], seq))
}

/** Returns a function that scrolls a conversation's `Thread` to a message, now or as soon as it is shown, and marks `words` in it. */
export function useReveal(): (conversationId: string, seq: number, words?: string[]) => void {
  const { store, wanted } = useChat()
  return useCallback(
    (conversationId, seq, words) => {
      const side = store.getState().threads[conversationId]?.conversation.side
      wanted.setState(
        { conversationId: side && seq < side.inherited ? side.parentId : conversationId, seq, words },
        true,
      )
    },
    [store, wanted],
  )
}
