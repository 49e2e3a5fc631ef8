import type { SearchHit } from '../../src/protocol/views.ts'
import { wordQueries } from '../search/expression.ts'
import { excerptOf } from '../search/snippet.ts'
import type { Store } from '../storage/store.ts'

const MOST_HITS = 50

/** Messages of any conversation that match, folded ones included, each with a branch that shows it. */
export function searchConversations(store: Store, query: string): SearchHit[] {
  store.items.indexNow()
  const hits: SearchHit[] = []
  for (const { branchId: ownerId, seq } of store.index.itemsMatching(wordQueries(query))) {
    const [item] = store.items.read(ownerId, seq, seq + 1)
    const holders = store.branches.holding(ownerId, seq)
    // The owner's conversation may be deleted, and the message live on in one that was promoted from it.
    const holder = holders.find((branch) => branch.conversationId !== null)
    const conversation = holder && store.conversations.find(holder.conversationId!)
    if (!item || !conversation || store.conversations.isStaged(conversation.id)) continue
    const branchId = holders.some(({ id }) => id === conversation.branchId)
      ? conversation.branchId
      : holder.id
    const { role, createdAt } = item
    hits.push({
      conversationId: conversation.id,
      title: conversation.title,
      branchId,
      seq,
      role,
      createdAt,
      snippet: excerptOf(item, query).snippet,
    })
    if (hits.length === MOST_HITS) break
  }
  return hits
}
