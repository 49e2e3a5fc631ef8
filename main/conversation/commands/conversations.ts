import { PleatError } from '../../../src/failures/failure.ts'
import type { History } from '../../../src/history/history.ts'
import { bodyOf } from '../../../src/history/item.ts'
import { endOf } from '../../../src/history/ranges.ts'
import { newestFirst } from '../../../src/history/turns.ts'
import { PAGE_SIZE } from '../../../src/limits.ts'
import type { Handlers } from '../../../src/protocol/commands.ts'
import { messageAt } from '../../../src/protocol/message-at.ts'
import { isRunning } from '../../storage/items.ts'
import { inheritedFrom } from '../open-conversation.ts'
import type { CommandContext } from '../open-conversations.ts'

/** Making, listing, reading and setting up conversations. */
export function conversationCommands({ conversations, store, enforceBorders }: CommandContext) {
  return {
    listConversations(filter) {
      const page = store.conversations.list(filter)
      return { ...page, conversations: page.conversations.map((stored) => conversations.view(stored)) }
    },

    updateConversation({ conversationId, ...fields }) {
      const conversation = conversations.get(conversationId)
      // Null clears a field, and one that is left out stays.
      const given = Object.entries(fields).flatMap(([key, value]) =>
        value === undefined ? [] : [[key, value ?? undefined] as const],
      )
      // What is being prepared was planned for the old model.
      if (fields.model !== undefined || fields.window !== undefined || fields.autoCompact === false)
        conversation.compaction.compactor.cancelTask()
      conversation.transcript.update({
        ...Object.fromEntries(given),
        ...(fields.title !== undefined && { title: fields.title.trim(), titleItemId: undefined }),
        changedAt: new Date().toISOString(),
      })
      if (fields.model !== undefined) enforceBorders()
      return conversation.view()
    },

    startSide({ conversationId, seq, itemId }) {
      const { conversation: parent, history } = conversations.get(conversationId).transcript
      if (parent.side)
        throw new PleatError(
          'invalid-input',
          'Promote this side conversation first, to start another from it.',
        )
      const at = sideStart(
        history,
        seq === undefined ? history.length : messageAt(history, { seq, itemId }).seq + 1,
      )
      const gap = parent.gaps?.find(({ branchIds }) => branchIds.includes(history.branchId))?.gap
      return conversations.create({
        ...inheritedFrom(parent),
        continuedFrom: parent.continuedFrom,
        source: { from: history, at },
        gap: gap && endOf(gap.folded) <= at ? gap : undefined,
        side: { parentId: parent.id, inherited: at },
      })
    },

    promoteSide({ conversationId }) {
      const conversation = conversations.get(conversationId)
      conversations.peek(conversation.transcript.conversation.side?.parentId)?.changed()
      conversation.transcript.update({ side: undefined, updatedAt: new Date().toISOString() })
      return conversation.view()
    },

    open({ conversationId }) {
      const conversation = conversations.get(conversationId)
      if (!store.db.readOnly) conversation.outbox.schedule()
      return conversation.snapshot()
    },
    // The connection that carried it ends the subscription.
    close() {},

    loadPage({ conversationId, page }) {
      const { transcript } = conversations.get(conversationId)
      const items = transcript.views(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)
      return { branchId: transcript.history.branchId, items }
    },
    readItem: (input) => bodyOf(messageAt(conversations.get(input.conversationId).transcript.history, input)),
  } satisfies Partial<Handlers>
}

/** After the results of the round that reaches `from` (F6), and before anything that is still running. */
function sideStart(history: History, from: number): number {
  let at = from
  while (history.read(at, at + 1)[0]?.role === 'tool') at++
  const lastSettled = newestFirst(history, [{ from: 0, to: at }]).find((item) => !isRunning(item))
  return (lastSettled?.seq ?? -1) + 1
}
