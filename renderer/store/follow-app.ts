import { failure } from '../../src/failures/failure.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import { APP_STREAM, type AppEvent } from '../../src/protocol/events.ts'
import type { AppSnapshot, Conversation, ConversationPage } from '../../src/protocol/views.ts'
import { type Follower, followStream } from './follow-stream.ts'
import type { ChatState, StoreCore } from './state.ts'

type ListName = keyof ChatState['lists']

interface AppFollower extends Follower<AppEvent> {
  loadMore(list: ListName): Promise<void>
  loadProject(projectId: string): Promise<void>
}

/** The list without the conversation `id`, and with `conversation` if it falls within the pages that are loaded. */
function relist(list: ConversationPage, id: string, conversation?: Conversation): ConversationPage {
  const before = list.conversations.findIndex((other) => other.id === id)
  if (!conversation && before < 0) return list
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
    const { lists, projectLists } = core.get()
    const listed = conversation?.side ? undefined : conversation
    const activeIn = (projectId?: string): Conversation | undefined =>
      !listed?.archived && listed?.projectId === projectId ? listed : undefined
    core.update((state) => {
      // Frozen, so that immer does not walk a long list.
      state.lists = Object.freeze({
        active: lists.active && relist(lists.active, id, activeIn(undefined)),
        archived: lists.archived && relist(lists.archived, id, listed?.archived ? listed : undefined),
      })
      for (const [projectId, list] of Object.entries(projectLists))
        state.projectLists[projectId] = Object.freeze(relist(list, id, activeIn(projectId)))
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
      case 'workspace':
        return core.set({ projects: event.projects, instructions: event.instructions })
      case 'import':
        return core.update((state) => {
          if (state.importing?.phase === 'reading') Object.assign(state.importing, event.progress)
        })
      case 'reset':
        return 'resync'
    }
  }

  function replace({ settings, projects = [], instructions = '', conversations, next }: AppSnapshot): void {
    const before = core.get()
    // A project's list stays on show until its first page has come again.
    const shown = projects.filter(({ id }) => before.projectLists[id]).map(({ id }) => id)
    core.update((state) => {
      Object.assign(state, { connection: 'open', settings, projects, instructions })
      state.lists = { active: { conversations, next } }
      state.projectLists = Object.fromEntries(shown.map((id) => [id, before.projectLists[id]!]))
      delete state.unavailable[APP_STREAM]
    })
    for (const projectId of shown) {
      core.call('listConversations', { projectId }).then(
        (page) => core.update((state) => void (state.projectLists[projectId] = page)),
        () => {},
      )
    }
    if (before.settings) onMissedEvents()
  }

  /** Adds the next page to the list that `holder` keeps under `key`. */
  async function extend<Key extends string>(
    holder: (state: ChatState) => Partial<Record<Key, ConversationPage>>,
    key: Key,
    filter: CommandInput<'listConversations'>,
  ): Promise<void> {
    const before = holder(core.get())[key]
    if (before && !before.next) return
    const page = await core.call('listConversations', { ...filter, after: before?.next })
    const now = holder(core.get())[key]
    if (now?.next !== before?.next || !now !== !before) return
    const held = now?.conversations ?? []
    const known = new Set(held.map(({ id }) => id))
    const conversations = [...held, ...page.conversations.filter(({ id }) => !known.has(id))]
    core.update((state) => void (holder(state)[key] = { conversations, next: page.next }))
  }

  const follower = followStream({
    fetch: () => core.call('hello', {}),
    replace,
    apply,
    fail: (cause) => core.update((state) => void (state.unavailable[APP_STREAM] = cause)),
  })
  return {
    ...follower,
    loadMore: (name) =>
      extend((state) => state.lists, name, name === 'archived' ? { archived: true } : { projectId: null }),
    loadProject: (projectId) => extend((state) => state.projectLists, projectId, { projectId }),
  }
}
