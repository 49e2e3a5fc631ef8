import { failure } from '../../src/failures/failure.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { Store } from '../storage/store.ts'

/** Ends what a crash left running, and finishes what it left half done (H3). */
export async function recover(store: Store, count: TokenCounter): Promise<void> {
  const interrupted = failure('interrupted')
  for (const { branchId, item } of store.items.running()) {
    if (item.role === 'compaction') {
      store.items.put(branchId, {
        ...item,
        compaction: { ...item.compaction, status: 'failed', failure: interrupted },
      })
    } else if (item.role === 'assistant') {
      store.items.put(branchId, {
        ...item,
        status: 'failed',
        failure: interrupted,
        tokens: countMessage(item, count),
      })
    }
  }
  store.attachments.removeUnsent()
  await store.eraser.eraseLeftovers()
  await store.items.indexer.recover()
}
