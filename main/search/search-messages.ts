import { SEARCH_PAGE, type SearchHit } from '../../src/protocol/search.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Place } from '../storage/item-key.ts'
import type { Store } from '../storage/store.ts'
import { wordQueries } from './expression.ts'
import { excerptOf } from './snippet.ts'

/** A page of the messages of any conversation that have every word, folded ones included. */
export async function searchMessages(store: Store, query: string, offset = 0): Promise<SearchHit[]> {
  await store.indexed()
  // An import under way, or a conversation that is not swept yet, can match at every item.
  const hasViewer = new Map<number, boolean>()
  const shown = store.index
    .itemsMatching(wordQueries(query))
    .filter(({ branchId }) => {
      if (!hasViewer.has(branchId)) {
        const first = { branchId, seq: store.branches.get(branchId)?.fork ?? 0 }
        hasViewer.set(branchId, showing(store, first).length > 0)
      }
      return hasViewer.get(branchId)
    })
    .flatMap((place) => showing(store, place))
    .drop(offset)
    .take(SEARCH_PAGE + 1)
    .toArray()
  return shown
    .slice(0, SEARCH_PAGE)
    .map(({ place: { branchId: ownerId, seq }, conversation, branchId }, at) => {
      const item = store.items.read(ownerId, seq, seq + 1, true)[0]!
      return {
        conversationId: conversation.id,
        title: conversation.title,
        branchId,
        seq,
        role: item.role,
        createdAt: item.createdAt,
        ...excerptOf(item, query),
        ...(at === SEARCH_PAGE - 1 && shown.length > SEARCH_PAGE && { more: true }),
      }
    })
}

/** Where the user can see an item, if anywhere: on the branch on show if that holds it. */
function showing(
  store: Store,
  place: Place,
): { place: Place; conversation: StoredConversation; branchId: number }[] {
  const { branches, conversations } = store
  const owner = branches.get(place.branchId)
  // The owner's conversation may be deleted, and the message live on in one that was promoted from it.
  const holder = owner?.conversationId
    ? owner
    : branches.holding(place.branchId, place.seq).find(({ conversationId }) => conversationId)
  const conversation = holder && conversations.find(holder.conversationId!)
  if (!conversation || conversation.hidden || conversations.isStaged(conversation.id)) return []
  const isOnShow = branches.history(conversation.branchId).ownerOf(place.seq) === place.branchId
  return [{ place, conversation, branchId: isOnShow ? conversation.branchId : holder.id }]
}
