import type { Item } from '../../src/history/item.ts'
import { ownTurn } from '../../src/pace.ts'
import type { Handlers } from '../../src/protocol/commands.ts'
import { inForce } from '../../src/context/request-context.ts'
import { checkOwn, messageAt } from './branch-handlers.ts'
import type { ServiceContext } from './context.ts'
import type { Thread } from './thread.ts'
import type { Threads } from './threads.ts'

/** Deletion, the only erasure (H5). */
export function eraseHandlers(
  { store, events }: ServiceContext,
  threads: Threads,
): Handlers<'previewDeletion' | 'deleteItem' | 'deleteConversation'> {
  return {
    async deleteConversation({ conversationId }) {
      const thread = threads.get(conversationId)
      const doomed = [thread, ...store.conversations.sidesOf(conversationId).map(({ id }) => threads.get(id))]
      await threads.close(doomed, () => {
        const erasing = store.eraser.eraseConversations(doomed.map(({ id }) => id))
        for (const { id } of doomed)
          if (!store.conversations.find(id)) events.toApp({ type: 'removed', conversationId: id })
        return erasing
      })
      threads.peek(thread.conversation.side?.parentId)?.status.publishSides()
    },

    previewDeletion({ conversationId, seq }) {
      const holders = store.branches.holding(threads.get(conversationId).history.ownerOf(seq), seq)
      return [...new Set(holders.flatMap((holder) => holder.conversationId ?? []))]
        .filter((id) => id !== conversationId)
        .map((id) => ({ id, title: store.conversations.get(id).title }))
    },

    async deleteItem({ conversationId, seq }) {
      const thread = threads.idle(conversationId)
      checkOwn(thread, seq)
      const erased = withResults(thread, messageAt(thread, seq))
      const holders = store.branches.holding(thread.history.ownerOf(seq), seq)
      const holderIds = new Set(holders.map(({ id }) => id))
      const affected = [...new Set(holders.flatMap((holder) => holder.conversationId ?? []))]
        .filter((id) => !store.conversations.isStaged(id))
        .map((id) => threads.get(id))
      const showing = affected
        .filter(({ history }) => holderIds.has(history.branchId))
        .map((other) => ({
          other,
          branchId: other.history.branchId,
          head: inForce(other.history).head,
        }))

      store.transaction(() => {
        store.eraser.eraseItems(thread.history, erased)
        for (const other of affected) {
          if (other.conversation.titleItemId === erased[0]!.id)
            other.update({ title: '', titleItemId: undefined })
        }
      })
      for (const other of affected) other.announce()
      for (const { other, branchId, head } of showing) {
        other.reload()
        // If this is stopped, the ladder folds the gap when the next request needs it.
        other.lane.start((signal) =>
          other.compacting(async () => {
            await ownTurn()
            if (other.history.branchId === branchId)
              await other.compactor.coverErasure({ head, erased }, signal)
          }),
        )
      }
      await store.eraser.scrub()
    },
  }
}

/** A reply that called tools goes with their results, which would make no sense without it. */
function withResults({ history }: Thread, item: Item): Item[] {
  const erased = [item]
  for (let seq = item.seq + 1; item.role === 'assistant'; seq++) {
    const [next] = history.read(seq, seq + 1)
    if (next?.role !== 'tool' && next?.role !== 'erased') break
    if (next.role === 'tool') erased.push(next)
  }
  return erased
}
