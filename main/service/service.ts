import type { Channel } from '../../src/protocol/channel.ts'
import type { CommandInput, CommandName, CommandResult, Handlers } from '../../src/protocol/commands.ts'
import { APP_STREAM, type EventFrame } from '../../src/protocol/events.ts'
import type { Settings } from '../../src/protocol/settings.ts'
import type { ImportReport } from '../../src/protocol/transfer.ts'
import { loadTokenCounter, rememberCounts, type TokenCounter } from '../../src/text/counter.ts'
import { Models } from '../models/models.ts'
import { memoryKeyStore } from '../providers/key-store.ts'
import { Providers } from '../providers/providers.ts'
import { Store } from '../storage/store.ts'
import { ToolServers } from '../tools/tool-servers.ts'
import { createTransfer } from '../transfer/transfer.ts'
import { RightOfWay } from '../turns/right-of-way.ts'
import { Toolbox } from '../turns/toolbox.ts'
import { branchHandlers } from './branch-handlers.ts'
import { serveChannel } from './connection.ts'
import { conversationHandlers, listPage } from './conversation-handlers.ts'
import { createDispatch } from './dispatch.ts'
import { eraseHandlers } from './erase-handlers.ts'
import { Events } from './events.ts'
import { foldHandlers } from './fold-handlers.ts'
import { messageHandlers } from './message-handlers.ts'
import { resolveOptions, type ServiceOptions } from './options.ts'
import { recover } from './recovery.ts'
import { searchConversations } from './search-conversations.ts'
import { Threads, threadsOf } from './threads.ts'

/** Stores conversations, runs their turns and keeps their requests within the window. */
export interface Service {
  /** Serves one client. Call the result when that client is gone. */
  connect(channel: Channel): () => void
  /** Runs a command in this process. It throws a `PleatError`. */
  call<Name extends CommandName>(name: Name, input: CommandInput<Name>): Promise<CommandResult<Name>>
  /** Gets every event of every stream. Returns a function that stops it. */
  subscribe(listener: (frame: EventFrame) => void): () => void
  /** Resolves when the conversation's turn, and those queued behind it, have ended. Background work may go on. */
  settled(conversationId: string): Promise<void>
  /** Imports files or unpacked exports: all of them, or nothing. */
  importFiles(paths: string[]): Promise<ImportReport>
  /** Stops what is running, keeps what has arrived, and frees the data folder. */
  close(): Promise<void>
}

/** Opens the data folder and ends whatever a crash left running. It throws a `PleatError` that names what is wrong. */
export async function createService(given: ServiceOptions = {}): Promise<Service> {
  const options = resolveOptions(given)
  const readOnly = options.readOnly ?? false
  const store = new Store(options.dataDir, readOnly)
  const events = new Events()
  let closing: Promise<void> | undefined

  let counter = options.countTokens
  const loadCounter = async (): Promise<TokenCounter> => (counter ??= await loadTokenCounter())
  const count = rememberCounts((text) => counter!(text))

  const setup = {
    settings: store.settings,
    keyStore: options.keyStore ?? memoryKeyStore(),
    fetch: options.fetch ?? fetch,
    env: options.env ?? process.env,
    onChange: () => void settingsChanged().catch(() => {}),
  }
  const providers = new Providers(setup)
  const toolServers = new ToolServers(setup)
  const models = new Models(options, providers, store)
  const toolbox = new Toolbox(options.tools ?? {}, toolServers, count)
  const context = { options, store, events, models, toolbox, count }
  const threads = new Threads(context)
  const way = new RightOfWay(threads)
  const transfer = createTransfer({
    store,
    counter: loadCounter,
    emit: (event) => events.toApp(event),
    reload: (id) => threads.peek(id)?.reload(),
  })

  const settings = (): Settings => ({
    ...providers.view(),
    hostModel: models.hostModelName,
    toolServers: toolServers.view(),
  })

  async function settingsChanged(): Promise<void> {
    if (closing) return
    events.toApp({ type: 'settings', settings: settings() })
    await toolbox.refresh(false)
    for (const thread of threads.all()) thread.status.publishContext()
  }

  const handlers: Handlers = {
    hello() {
      if (!readOnly) void toolServers.ready()
      return { ...listPage(context, threads), cursor: events.cursor(APP_STREAM), settings: settings() }
    },
    search: ({ query }) => searchConversations(store, query),
    ...conversationHandlers(context, threads, way),
    ...messageHandlers(threads, way),
    ...branchHandlers(threads, way),
    ...eraseHandlers(context, threads),
    ...foldHandlers(context, threads),
    ...transfer.handlers,
    ...providers.handlers,
    ...toolServers.handlers,
  }
  const dispatch = createDispatch({
    handlers,
    receipts: store.receipts,
    readOnly,
    loadingCounter: () => (counter ? undefined : loadCounter()),
    isClosed: () => closing !== undefined,
  })

  try {
    await toolbox.refresh(false)
    if (!readOnly) await recover(store, await loadCounter())
  } catch (error) {
    await store.close()
    throw error
  }

  async function close(): Promise<void> {
    await Promise.allSettled([threads.close(threads.all()), transfer.close(), toolServers.close()])
    await store.close()
  }

  const service: Service = {
    connect: (channel) => serveChannel(channel, dispatch, events),
    call: (name, input) => dispatch(name, input) as Promise<CommandResult<typeof name>>,
    subscribe: (listener) => events.subscribe({ wants: () => true, shows: false, deliver: listener }),
    settled: async (conversationId) => threads.peek(conversationId)?.lane.settled(),
    importFiles: (paths) => transfer.importFiles(paths),
    close: () => (closing ??= close()),
  }
  threadsOf.set(service, threads)
  return service
}
