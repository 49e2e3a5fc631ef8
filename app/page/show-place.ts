import { useChatStore, useReveal } from 'pleat-chat/react'
import type { ChatStore, Conversation } from 'pleat-chat/store'
import { closeDialog, openSide, showConversation } from './view.ts'

/** Resolves once the conversation is open and passes `test`, or cannot be opened. */
function whenOpen(
  store: ChatStore,
  id: string,
  test: (branchId: number) => boolean,
): Promise<Conversation | undefined> {
  return new Promise((resolve) => {
    const check = (): void => {
      const { threads, unavailable } = store.getState()
      if (!unavailable[id] && !(threads[id] && test(threads[id].branchId))) return
      unsubscribe()
      resolve(threads[id]?.conversation)
    }
    const unsubscribe = store.subscribe(check)
    check()
  })
}

interface Place {
  conversationId: string
  /** Absent: the branch on show. */
  branchId?: number
  /** Absent: the conversation as it opens. */
  seq?: number
  /** Words to mark in the message. */
  marks?: string[]
}

/** Returns a function that shows a place in any conversation: a side conversation opens beside its parent. */
export function useShowPlace(): (place: Place) => Promise<void> {
  const store = useChatStore()
  const reveal = useReveal()
  return async ({ conversationId, branchId, seq, marks }) => {
    closeDialog()
    const release = store.open(conversationId)
    try {
      const conversation = await whenOpen(store, conversationId, () => true)
      showConversation(conversation?.side?.parentId ?? conversationId)
      if (conversation?.side) openSide(conversationId)
      if (branchId !== undefined && store.getState().threads[conversationId]?.branchId !== branchId) {
        await store.call('showBranch', { conversationId, branchId })
        await whenOpen(store, conversationId, (shown) => shown === branchId)
      }
      if (seq !== undefined) reveal(conversationId, seq, marks)
    } finally {
      // By then the thread on screen holds it.
      setTimeout(release, 1000)
    }
  }
}
