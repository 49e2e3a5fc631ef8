import * as z from 'zod/mini'
import { compactionCommands, type CompactionTarget } from '../compaction/commands.ts'
import { SharedWork } from '../compaction/shared-work.ts'
import { callbackOption, resolvePolicy } from '../context/options.ts'
import { failure, PleatError } from '../failures/failure.ts'
import { countMessage } from '../history/count-message.ts'
import { bodyOf } from '../history/item.ts'
import type { FormatName } from '../messages/formats.ts'
import type { Channel } from '../protocol/channel.ts'
import type { Handlers } from '../protocol/commands.ts'
import { APP_STREAM } from '../protocol/events.ts'
import { messageAt } from '../protocol/message-at.ts'
import { serveChannel } from '../rpc/connection.ts'
import { createDispatch, type Dispatch } from '../rpc/dispatch.ts'
import { Events } from '../rpc/events.ts'
import { loadTokenCounter } from '../text/counter.ts'
import {
  compactorOf,
  type HeadlessCompactor,
  type MessageOptions,
  messageOptions,
  setupOf,
} from './create-compactor.ts'
import { copyOf } from './host-conversation.ts'
import type { RequestExtras } from './request-extras.ts'
import { type HostTurn, ShownThread } from './shown-thread.ts'
import { checkState, type CompactorState } from './state.ts'

/** A conversation as your app stores it. */
export interface StoredChat extends RequestExtras {
  messages: readonly object[]
  /** What `onState` was last given for it. A side conversation that has none starts from its parent's. */
  state?: CompactorState | null
  title?: string
  /** Set on a side conversation: its parent, and how many of the first `messages` are the parent's. */
  side?: { parentId: string; inherited: number }
}

/** The options of `createHostService`. */
export interface HostServiceOptions<Format extends FormatName = FormatName> extends MessageOptions<Format> {
  /** Asked when a conversation is first used. Return nothing if there is none with this id. */
  load(conversationId: string): StoredChat | undefined | Promise<StoredChat | undefined>
  /** Called when there is something to save, from background work too. */
  onState?(conversationId: string, state: CompactorState): void
  /** Lets `Composer` and `store.send` start your turn: store the message, call your model and store the reply. */
  onSend?(conversationId: string, text: string, turn: HostTurn): unknown
  /** Lets the user start a side conversation. Store one with the parent's first `inherited` messages, and return its id. */
  onStartSide?(parentId: string, inherited: number): string | Promise<string>
}

/** Serves the store and the components over conversations that your app keeps. */
export interface HostService<Format extends FormatName = FormatName> {
  /** The conversation's one compactor. Whatever it is given or does shows in every connected store. */
  compactor(conversationId: string): Promise<HeadlessCompactor<Format>>
  /** Serves one store. Call the result when that store is gone. */
  connect(channel: Channel): () => void
  /** Stops a conversation's work and frees its memory. Its next use calls `load` again. */
  release(conversationId: string): Promise<void>
}

const ownOptions = {
  ...messageOptions,
  load: z.nonoptional(callbackOption, 'must be given'),
  onState: callbackOption,
  onSend: callbackOption,
  onStartSide: callbackOption,
}

/** It runs wherever your messages are: in Electron's main process, on a server or in the page. */
export function createHostService<Format extends FormatName>(
  options: HostServiceOptions<Format>,
): HostService<Format> {
  const policy = resolvePolicy(options, ownOptions)
  const events = new Events()
  const shared = new SharedWork()
  const opening = new Map<string, Promise<ShownThread>>()
  const threads = new Map<string, ShownThread>()

  async function load(id: string): Promise<ShownThread> {
    const chat = await options.load(id)
    if (!chat) throw new PleatError('not-found')
    const { messages, state: own, title = '', side } = chat
    checkState(own)
    const state =
      own ??
      (side &&
        (threads.get(side.parentId)?.conversation.state() ?? (await options.load(side.parentId))?.state))
    const onState = (next: CompactorState): void => options.onState?.(id, next)
    const setup = { ...setupOf(options), policy, shared, state: ended(state), onState }
    const thread = new ShownThread(
      { id, title, side },
      setup,
      policy.countTokens ?? (await loadTokenCounter()),
      events,
    )
    await thread.conversation.follow(copyOf(messages), chat)
    if (!own && state) thread.conversation.save()
    threads.set(id, thread)
    return thread
  }

  function open(id: string): Promise<ShownThread> {
    let thread = opening.get(id)
    if (thread) return thread
    opening.set(id, (thread = load(id)))
    thread.catch(() => opening.delete(id))
    return thread
  }

  const handlers = commandsOver((id) => threads.get(id)!, open, events, options)
  const run = createDispatch({ handlers })
  const dispatch: Dispatch = async (command, input, commandId) => {
    const { conversationId } = Object(input) as { conversationId?: unknown }
    if (typeof conversationId === 'string' && command !== 'close') await open(conversationId)
    return run(command, input, commandId)
  }

  return {
    compactor: async (id) => compactorOf((await open(id)).conversation),
    connect: (channel) => serveChannel(channel, dispatch, events),
    async release(id) {
      const thread = await opening.get(id)?.catch(() => {})
      await thread?.lane.close()
      thread?.conversation.jobs.cancelSummary()
      await thread?.conversation.jobs.settled()
      opening.delete(id)
      threads.delete(id)
      events.emit(id, { type: 'reset' })
    },
  }
}

function commandsOver(
  find: (conversationId: string) => ShownThread,
  open: (conversationId: string) => Promise<ShownThread>,
  events: Events,
  options: Pick<HostServiceOptions, 'model' | 'onSend' | 'onStartSide'>,
): Partial<Handlers> {
  const handlers: Partial<Handlers> = {
    ...compactionCommands((id) => targetOf(find(id))),
    hello: () => ({
      cursor: events.cursor(APP_STREAM),
      conversations: [],
      settings: {
        presets: [],
        providers: [],
        toolServers: [],
        keysPersist: false,
        hostModel: options.model ?? 'host',
        commands: Object.keys(handlers),
      },
    }),
    open: ({ conversationId }) => find(conversationId).snapshot(),
    close: () => {},
    loadPage: ({ conversationId, page }) => find(conversationId).page(page),
    readItem: (input) => bodyOf(messageAt(find(input.conversationId).conversation.followed.history, input)),
    saveDraft: ({ conversationId, text }) => void (find(conversationId).draft = text),
    stop: ({ conversationId }) => find(conversationId).lane.stop(),
  }
  if (options.onSend) {
    handlers.send = ({ conversationId, text }) =>
      find(conversationId).startTurn((turn) => options.onSend!(conversationId, text, turn))
  }
  if (options.onStartSide) {
    handlers.startSide = async ({ conversationId, seq }) => {
      const { followed } = find(conversationId).conversation
      const last = followed.messageAt(seq ?? followed.history.length - 1) ?? -1
      return (await open(await options.onStartSide!(conversationId, last + 1))).snapshot().conversation
    }
  }
  return handlers
}

function targetOf({ conversation, lane }: ShownThread): CompactionTarget {
  return {
    compactor: conversation.compactor,
    lane,
    compose(text) {
      const draft = { role: 'user' as const, text }
      return { ...draft, id: crypto.randomUUID(), tokens: countMessage(draft, conversation.inputs().count) }
    },
    toolNames: () => conversation.toolNames,
    // The image itself is the host's.
    imageUrl: ({ mediaType }) => `data:${mediaType},`,
  }
}

/** A compaction that was running when the state was saved has ended with that process (E2). */
function ended(state: StoredChat['state']): StoredChat['state'] {
  if (state?.version !== 2) return state
  const interrupted = { status: 'failed', failure: failure('interrupted') } as const
  const rows = state.rows.map((row) =>
    row.compaction.status === 'running' ? { ...row, compaction: { ...row.compaction, ...interrupted } } : row,
  )
  return { ...state, rows }
}
