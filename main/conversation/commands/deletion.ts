import { PleatError } from '../../../src/failures/failure.ts'
import type { Item } from '../../../src/history/item.ts'
import type { CommandInput, Handlers } from '../../../src/protocol/commands.ts'
import { messageAt } from '../../../src/protocol/message-at.ts'
import type { Placed } from '../../storage/item-key.ts'
import { erase, holdersOf } from '../erasure.ts'
import type { CommandContext } from '../open-conversations.ts'

/** Deletion, the only erasure (H5). */
export function deletionCommands(
  context: CommandContext,
): Handlers<'previewDeletion' | 'deleteItem' | 'deleteConversation'> {
  const { conversations, store, events, enforceBorders } = context

  /** A reply that called tools goes with their results, which would make no sense without it. */
  function itemsFor(input: CommandInput<'previewDeletion'>): Placed[] {
    const { history } = conversations.get(input.conversationId).transcript
    const message = messageAt(history, input)
    const items: Item[] = [message]
    for (let seq = message.seq + 1; message.role === 'assistant'; seq++) {
      const [next] = history.read(seq, seq + 1)
      if (next?.role !== 'tool' && next?.role !== 'erased') break
      if (next.role === 'tool') items.push(next)
    }
    return items.map((item) => ({ branchId: history.ownerOf(item.seq), item }))
  }

  const otherHolders = (input: CommandInput<'previewDeletion'>): string[] =>
    holdersOf(store, itemsFor(input)).filter((id) => id !== input.conversationId)

  return {
    previewDeletion: (input) =>
      otherHolders(input).map((id) => ({ id, title: store.conversations.get(id).title })),

    deleteItem({ alsoIn, ...input }) {
      const { transcript } = conversations.idle(input.conversationId)
      transcript.checkOwn(input.seq)
      if (alsoIn && otherHolders(input).some((id) => !alsoIn.includes(id))) throw new PleatError('stale')
      erase(context, { items: itemsFor(input) })
      enforceBorders()
    },

    async deleteConversation({ conversationId }) {
      conversations.get(conversationId)
      const ids = [conversationId, ...store.conversations.sidesOf(conversationId).map(({ id }) => id)]
      await conversations.close(ids, () => store.eraser.eraseConversations(ids))
      for (const id of ids) events.toApp({ type: 'removed', conversationId: id })
      enforceBorders()
    },
  }
}
