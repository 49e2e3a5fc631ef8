import { failure, toFailure } from '../../src/failures/failure.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { Item } from '../../src/history/item.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { Services } from '../conversation/services.ts'

/** Ends what a crash left running (H3), and erases the quotations that a crash or another model left out of bounds (J3). */
export async function recover(
  { store, count, enforceBorders }: Services,
  loadCounter: () => Promise<unknown>,
): Promise<void> {
  const running = store.items.running()
  if (running.length + store.projects.quotedConversationIds().length > 0) await loadCounter()
  // A full disk must not stop a start. An item reads as ended even if that cannot be stored.
  for (const { branchId, item } of running)
    unlessRefused(() => store.items.settle(branchId, interrupted(item, count)))
  unlessRefused(enforceBorders)
}

function unlessRefused(write: () => void): void {
  try {
    write()
  } catch (error) {
    if (!toFailure(error).code.startsWith('storage')) throw error
  }
}

function interrupted(item: Item, count: TokenCounter): Item {
  const ending = { status: 'failed', failure: failure('interrupted') } as const
  if (item.role === 'compaction') return { ...item, compaction: { ...item.compaction, ...ending } }
  return item.role === 'assistant' ? { ...item, ...ending, tokens: countMessage(item, count) } : item
}
