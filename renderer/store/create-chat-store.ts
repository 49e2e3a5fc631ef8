import { produce } from 'immer'
import { createStore, type StoreApi } from 'zustand/vanilla'
import type { Channel } from '../../src/protocol/channel.ts'
import { APP_STREAM, type AppEvent, type ThreadEvent } from '../../src/protocol/events.ts'
import type { QueuedMessage } from '../../src/protocol/views.ts'
import { type Call, createClient } from './client.ts'
import { createDrafts } from './drafts.ts'
import type { EditChange } from './edits.ts'
import { createFileActions, type FileActions } from './files.ts'
import { followApp } from './follow-app.ts'
import type { Follower } from './follow-stream.ts'
import { followThread, type ThreadFollower } from './follow-thread.ts'
import { type ChatState, pageOf, type StoreCore } from './state.ts'

/** Options of `createChatStore`. */
export interface ChatStoreOptions {
  /** How long streamed text is gathered before subscribers hear of it. 40 by default; 0 tells them of each delta. */
  batchMs?: number
}

/** A Zustand store that only the service's events and these actions change. */
export interface ChatStore extends Omit<StoreApi<ChatState>, 'setState'>, FileActions {
  /** Runs any command of the protocol, such as `call('compact', { conversationId })`. It rejects with a `PleatError`. */
  call: Call
  /** Keeps a conversation in `state.threads` until the returned function is called. */
  open(conversationId: string): () => void
  /** Opens a conversation and keeps the page with the item at `seq` loaded, until the returned function is called. */
  hold(conversationId: string, seq: number): () => void
  /** Adds the next page to a list in `state.lists`. */
  loadMore(list: keyof ChatState['lists']): Promise<void>
  /** Adds the next page of a project's conversations to `state.projectLists`. */
  loadProject(projectId: string): Promise<void>
  /** Changes the draft at once, and saves it after a pause. */
  setDraft(conversationId: string, text: string): void
  /** Changes a thread's `edits` at once, and saves them after a pause. */
  setEdit(conversationId: string, change: EditChange): void
  /** Saves every draft and edit now. Call it before the page goes away. */
  saveDrafts(): void
  /** Sends `text`, or else the draft, with the draft's files. If that fails, they are the draft again. */
  send(conversationId: string, text?: string): Promise<void>
  /** Takes a message out of `outbox` and makes it the draft again, with its files. */
  withdraw(conversationId: string, message: QueuedMessage): Promise<void>
  /** Stops listening and fails the calls that are waiting. */
  dispose(): void
}

/** Makes a store that follows the service at the other end of `channel`. */
export function createChatStore(channel: Channel, { batchMs = 40 }: ChatStoreOptions = {}): ChatStore {
  const { setState, ...readable } = createStore<ChatState>(() => ({
    connection: 'connecting',
    projects: [],
    instructions: '',
    lists: {},
    projectLists: {},
    threads: {},
    unavailable: {},
  }))
  const opened = new Map<string, { follower: ThreadFollower; users: number }>()

  const client = createClient(channel, {
    onEvent(frame) {
      const follower: Follower<AppEvent | ThreadEvent> | undefined =
        frame.stream === APP_STREAM ? app : opened.get(frame.stream)?.follower
      follower?.receive(frame)
    },
    onOpen() {
      app.resync()
      // Once there are settings, the app's snapshot does this when it arrives.
      if (!core.get().settings) resyncThreads()
    },
    onClose: () => setState({ connection: 'closed' }),
  })
  const core: StoreCore = {
    call: client.call,
    unsavedDrafts: new Map(),
    unsavedEdits: new Map(),
    get: readable.getState,
    set: setState,
    update: (recipe) => setState(produce(readable.getState(), recipe), true),
    updateThread: (id, recipe) =>
      core.update(({ threads }) => {
        if (threads[id]) recipe(threads[id])
      }),
  }
  const app = followApp(core, resyncThreads)
  const { adopt, ...drafts } = createDrafts(core)

  function resyncThreads(): void {
    for (const { follower } of opened.values()) follower.resync()
  }

  function closeIfUnused(conversationId: string): void {
    const entry = opened.get(conversationId)
    if (entry?.users !== 0) return
    opened.delete(conversationId)
    entry.follower.stop()
    drafts.saveDrafts()
    core.update((state) => {
      delete state.threads[conversationId]
      delete state.unavailable[conversationId]
    })
    // It fails only if the conversation or the service is gone, and then there is nothing to close.
    client.call('close', { conversationId }).catch(() => {})
  }

  function retain(conversationId: string, seq?: number): () => void {
    const known = opened.get(conversationId)
    const entry = known ?? { follower: followThread(core, conversationId, batchMs, adopt), users: 0 }
    opened.set(conversationId, entry)
    entry.users++
    const releasePage = seq === undefined ? undefined : entry.follower.pages.hold(pageOf(seq))
    if (!known) entry.follower.resync()
    let released = false
    return () => {
      if (released) return
      released = true
      releasePage?.()
      // Deferred, because React releases and takes again in one go.
      if (--entry.users === 0) queueMicrotask(() => closeIfUnused(conversationId))
    }
  }

  app.resync()
  return {
    ...readable,
    ...drafts,
    ...createFileActions(core, retain),
    call: client.call,
    open: (conversationId) => retain(conversationId),
    hold: retain,
    loadMore: (list) => app.loadMore(list),
    loadProject: (projectId) => app.loadProject(projectId),
    dispose() {
      drafts.saveDrafts()
      app.stop()
      for (const { follower } of opened.values()) follower.stop()
      opened.clear()
      client.dispose()
    },
  }
}
