import type { ChatStore } from 'pleat-chat/store'
import { focusComposer, showConversation } from '../view.ts'
import { listOf } from './use-list.ts'

/** An untitled conversation has no messages yet, so it is used again instead of piling up. */
export async function startConversation(store: ChatStore, projectId?: string): Promise<void> {
  const unused = listOf(store.getState(), projectId)?.conversations.find(
    ({ title, updatedAt, createdAt, continuedFrom }) => !title && updatedAt === createdAt && !continuedFrom,
  )
  showConversation((unused ?? (await store.call('createConversation', { projectId }))).id)
  focusComposer()
}
