import { failure } from '../../src/failures/failure.ts'
import { APP_STREAM, type AppEvent } from '../../src/protocol/events.ts'
import type { AppSnapshot, Conversation, ConversationPage } from '../../src/protocol/views.ts'
import { type Follower, followStream } from './follow-stream.ts'
import type { ChatState, StoreCore } from './state.ts'

type ListName = keyof ChatState['lists']

interface AppFollower extends Follower<AppEvent> {
  loadMore(list: ListName): Promise<void>
}

/** The list without the conversation `id`, and with `conversation` if it falls within the pages that are loaded. */
function relist(list: ConversationPage, id: string, conversation?: Conversation): ConversationPage {
  const before = list.conversations.findIndex((other) => other.id === id)
  if (conversation && list.conversations[before]?.updatedAt === conversation.updatedAt) {
    return { ...list, conversations: list.conversations.with(before, conversation) }
  }
  const conversations = list.conversations.filter((other) => other.id !== id)
  if (conversation) {
    const place = conversations.findIndex((other) => other.updatedAt <= conversation.updatedAt)
    if (place >= 0) conversations.splice(place, 0, conversation)
    else if (!list.next) conversations.push(conversation)
  }
  return { ...list, conversations }
}

/** Keeps the settings and the conversation lists equal to what the service holds. */
export function followApp(core: StoreCore, onMissedEvents: () => void): AppFollower {
  function change(id: string, conversation?: Conversation): void {
    const { active, archived } = core.get().lists
    const listed = conversation?.side ? undefined : conversation
    // Frozen, so that immer does not walk a long list.
    const lists = Object.freeze({
      active: active && relist(active, id, listed?.archived ? undefined : listed),
      archived: archived && relist(archived, id, listed?.archived ? listed : undefined),
    })
    core.update((state) => {
      state.lists = lists
      const thread = state.threads[id]
      if (!thread) return
      if (conversation) thread.conversation = conversation
      else {
        delete state.threads[id]
        state.unavailable[id] = failure('not-found')
      }
    })
  }

  function apply(event: AppEvent): 'resync' | void {
    switch (event.type) {
      case 'conversation':
        return change(event.conversation.id, event.conversation)
      case 'removed':
        return change(event.conversationId)
      case 'settings':
        return core.set({ settings: event.settings })
      case 'import':
        return core.update((state) => {
          if (state.importing?.phase === 'reading') Object.assign(state.importing, event.progress)
        })
      case 'reset':
        return 'resync'
    }
  }

  function replace({ settings, conversations, next }: AppSnapshot): void {
    const first = !core.get().settings
    core.update((state) => {
      state.connection = 'open'
      state.settings = settings
      state.lists = { active: { conversations, next } }
      delete state.unavailable[APP_STREAM]
    })
    if (!first) onMissedEvents()
  }

  async function loadMore(name: ListName): Promise<void> {
    const before = core.get().lists[name]
    if (before && !before.next) return
    const page = await core.call('listConversations', { archived: name === 'archived', after: before?.next })
    const now = core.get().lists[name]
    if (now?.next !== before?.next || !now !== !before) return
    const held = now?.conversations ?? []
    const known = new Set(held.map(({ id }) => id))
    const conversations = [...held, ...page.conversations.filter(({ id }) => !known.has(id))]
    core.update((state) => void (state.lists[name] = { conversations, next: page.next }))
  }

  const follower = followStream({
    fetch: () => core.call('hello', {}),
    replace,
    apply,
    fail: (cause) => core.update((state) => void (state.unavailable[APP_STREAM] = cause)),
  })
  return { ...follower, loadMore }
}
