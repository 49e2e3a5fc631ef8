import { failure } from '../../src/failures/failure.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { Item } from '../../src/history/item.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { Store } from '../storage/store.ts'

/** Ends the replies and compactions that a crash left running (H3). */
export function recover({ items }: Store, count: TokenCounter): void {
  for (const { branchId, item } of items.running()) {
    try {
      items.settle(branchId, interrupted(item, count))
    } catch {
      // A full disk must not stop a start, and the item reads as ended all the same.
    }
  }
}

function interrupted(item: Item, count: TokenCounter): Item {
  const ending = { status: 'failed', failure: failure('interrupted') } as const
  if (item.role === 'compaction') return { ...item, compaction: { ...item.compaction, ...ending } }
  return item.role === 'assistant' ? { ...item, ...ending, tokens: countMessage(item, count) } : item
}
