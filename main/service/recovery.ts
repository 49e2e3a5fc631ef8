import { failure, toFailure } from '../../src/failures/failure.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { Item } from '../../src/history/item.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { ProjectService } from '../projects/project-service.ts'
import type { Projects } from '../projects/stored-projects.ts'
import type { Store } from '../storage/store.ts'

/** Ends what a crash left running (H3), and erases the quotations that a crash or another model left out of bounds (J3). */
export async function recover(
  { items }: Store,
  projects: Projects,
  projectService: ProjectService,
  loadCounter: () => Promise<TokenCounter>,
): Promise<void> {
  // A full disk must not stop a start. An item reads as ended even if that cannot be stored.
  for (const { branchId, item } of items.running()) {
    const count = await loadCounter()
    unlessRefused(() => items.settle(branchId, interrupted(item, count)))
  }
  if (projects.quotedConversationIds().length > 0) await loadCounter()
  unlessRefused(() => projectService.enforceBorders())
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
