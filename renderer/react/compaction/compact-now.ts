import { type ChatStore, itemAt } from '../../store/index.ts'

/** Compacts, and rejects only with a failure that the compaction's own row does not show already. */
export async function compactNow(store: ChatStore, conversationId: string, focus?: string): Promise<void> {
  const lengthBefore = store.getState().threads[conversationId]?.length ?? 0
  try {
    await store.call('compact', { conversationId, focus })
  } catch (error) {
    const thread = store.getState().threads[conversationId]
    for (let seq = lengthBefore; thread && seq < thread.length; seq++) {
      const item = itemAt(thread, seq)
      if (item?.role === 'compaction' && item.compaction.status === 'failed') return
    }
    throw error
  }
}
