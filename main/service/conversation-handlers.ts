import { PleatError } from '../../src/failures/failure.ts'
import { bodyOf } from '../../src/history/item.ts'
import { newestFirst } from '../../src/history/turns.ts'
import { PAGE_SIZE } from '../../src/limits.ts'
import type { Handlers } from '../../src/protocol/commands.ts'
import type { Conversation, ConversationPage } from '../../src/protocol/views.ts'
import type { NewConversation, StoredConversation } from '../storage/conversations.ts'
import { isRunning } from '../storage/items.ts'
import type { RightOfWay } from '../turns/right-of-way.ts'
import { messageAt } from './branch-handlers.ts'
import type { ServiceContext } from './context.ts'
import { scheduleOutbox } from './message-handlers.ts'
import type { Thread } from './thread.ts'
import type { Threads } from './threads.ts'
import { conversationView } from './views.ts'

type Names =
  | 'listConversations'
  | 'createConversation'
  | 'updateConversation'
  | 'startSide'
  | 'promoteSide'
  | 'open'
  | 'close'
  | 'loadPage'
  | 'readItem'

export function listPage(
  service: ServiceContext,
  threads: Threads,
  archived = false,
  after?: string,
): ConversationPage {
  const { conversations, next } = service.store.conversations.list(archived, after)
  const view = (stored: StoredConversation): Conversation =>
    conversationView(stored, threads.peek(stored.id)?.lane.busy ?? false)
  return { conversations: conversations.map(view), next }
}

export function conversationHandlers(
  service: ServiceContext,
  threads: Threads,
  way: RightOfWay,
): Handlers<Names> {
  const { store, events } = service

  function create(fields: NewConversation): Conversation {
    const conversation = conversationView(store.conversations.create(fields), false)
    events.toApp({ type: 'conversation', conversation })
    return conversation
  }

  function change(thread: Thread, changes: Partial<StoredConversation>): Conversation {
    thread.update(changes)
    thread.announce()
    thread.status.publishContext()
    return thread.view()
  }

  return {
    listConversations: ({ archived, after }) => listPage(service, threads, archived, after),
    createConversation: ({ title, window }) => create({ title, window }),

    updateConversation({ conversationId, model, window, ...fields }) {
      const thread = threads.get(conversationId)
      const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))
      // What is being prepared was planned for the old model.
      if (model !== undefined || window !== undefined || fields.autoCompact === false)
        thread.compactor.cancelTask()
      return change(thread, {
        ...given,
        ...(fields.title !== undefined && { title: fields.title.trim(), titleItemId: undefined }),
        ...(model !== undefined && { model: model ?? undefined }),
        ...(window !== undefined && { window: window ?? undefined }),
      })
    },

    startSide({ conversationId, seq }) {
      const parent = threads.get(conversationId)
      const { model, systemPrompt, autoCompact, window, side } = parent.conversation
      if (side)
        throw new PleatError(
          'invalid-input',
          'Promote this side conversation first, to start another from it.',
        )
      const at = sideStart(parent, seq)
      const source = { from: parent.history, at }
      const started = create({
        model,
        systemPrompt,
        autoCompact,
        window,
        source,
        side: { parentId: parent.id, inherited: at },
      })
      parent.status.publishSides()
      return started
    },

    promoteSide({ conversationId }) {
      const thread = threads.get(conversationId)
      const parent = threads.peek(thread.conversation.side?.parentId)
      const promoted = change(thread, { side: undefined, updatedAt: new Date().toISOString() })
      parent?.status.publishSides()
      return promoted
    },

    open({ conversationId }) {
      const thread = threads.get(conversationId)
      scheduleOutbox(thread, way)
      return thread.status.snapshot()
    },
    // The connection that carried it ends the subscription.
    close() {},

    loadPage({ conversationId, page }) {
      const { status, history } = threads.get(conversationId)
      return { branchId: history.branchId, items: status.items(page * PAGE_SIZE, (page + 1) * PAGE_SIZE) }
    },
    readItem: ({ conversationId, seq }) => bodyOf(messageAt(threads.get(conversationId), seq)),
  }
}

/** Just after the message and the results of its round (F6), and before anything that is still running. */
function sideStart(parent: Thread, seq: number | undefined): number {
  const { history } = parent
  let at = seq === undefined ? history.length : messageAt(parent, seq).seq + 1
  while (history.read(at, at + 1)[0]?.role === 'tool') at++
  const lastSettled = newestFirst(history, [{ from: 0, to: at }]).find((item) => !isRunning(item))
  return (lastSettled?.seq ?? -1) + 1
}
