import type { Channel } from '../../src/protocol/channel.ts'
import type { CommandInput, CommandName, CommandResult, Handlers } from '../../src/protocol/commands.ts'
import { APP_STREAM, type EventFrame } from '../../src/protocol/events.ts'
import type { Settings } from '../../src/protocol/settings.ts'
import type { ImportReport } from '../../src/protocol/transfer.ts'
import { serveChannel } from '../../src/rpc/connection.ts'
import { createDispatch } from '../../src/rpc/dispatch.ts'
import { Events } from '../../src/rpc/events.ts'
import { loadTokenCounter, rememberCounts, type TokenCounter } from '../../src/text/counter.ts'
import { CompactionService } from '../compaction/compaction-service.ts'
import { branchCommands } from '../conversation/commands/branches.ts'
import { storedCompactionCommands } from '../conversation/commands/compaction.ts'
import { conversationCommands, listPage } from '../conversation/commands/conversations.ts'
import { deletionCommands } from '../conversation/commands/deletion.ts'
import { messageCommands } from '../conversation/commands/messages.ts'
import { Erasure } from '../conversation/erasure.ts'
import { OpenConversations } from '../conversation/open-conversations.ts'
import { Toolbox } from '../conversation/toolbox.ts'
import { Models } from '../models/models.ts'
import { memoryKeyStore } from '../providers/key-store.ts'
import { networkFetch } from '../providers/network.ts'
import { Providers } from '../providers/providers.ts'
import { Store } from '../storage/store.ts'
import { ToolServers } from '../tools/tool-servers.ts'
import { createTransfer } from '../transfer/transfer.ts'
import { internalsOf } from './internals.ts'
import { resolveOptions, type ServiceOptions } from './options.ts'
import { recover } from './recovery.ts'
import { searchConversations } from './search-conversations.ts'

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
  const store = await Store.open(options.dataDir, readOnly)
  const events = new Events()
  let closing: Promise<void> | undefined

  let counter = options.countTokens
  const loadCounter = async (): Promise<TokenCounter> => (counter ??= await loadTokenCounter())
  const count = rememberCounts((text) => counter!(text))

  const setup = {
    settings: store.settings,
    keyStore: options.keyStore ?? memoryKeyStore(),
    fetch: options.fetch ?? networkFetch(options.env),
    env: options.env ?? process.env,
    onChange: () => void settingsChanged().catch(() => {}),
  }
  store.upkeep.onChange = setup.onChange
  const providers = new Providers(setup)
  const toolServers = new ToolServers(setup)
  const models = new Models(options, providers, store)
  const toolbox = new Toolbox(options.tools ?? {}, toolServers, count)
  const compaction = new CompactionService({
    policy: options,
    models,
    count,
    tools: (modelLimits, windowCap) => toolbox.offer(modelLimits, windowCap),
    systemPrompt: (conversation) =>
      [options.systemPrompt, conversation.systemPrompt].filter(Boolean).join('\n\n'),
  })
  const { backgroundCalls } = compaction
  const services = { options, store, events, models, toolbox, count, compaction, backgroundCalls }
  const conversations = new OpenConversations(services)
  const transfer = createTransfer({
    store,
    counter: loadCounter,
    emit: (event) => events.toApp(event),
    reload: (id) => conversations.peek(id)?.transcript.reload(),
  })

  const settings = (): Settings => ({
    ...providers.view(),
    hostModel: models.hostModelName,
    toolServers: toolServers.view(),
    scrubLacksRoom: store.upkeep.lacksRoom,
  })

  async function settingsChanged(): Promise<void> {
    if (closing) return
    events.toApp({ type: 'settings', settings: settings() })
    await toolbox.refresh(false)
    for (const conversation of conversations.all()) conversation.changed()
  }

  const handlers: Handlers = {
    hello() {
      if (!readOnly) void toolServers.ready()
      return { ...listPage(conversations, store), cursor: events.cursor(APP_STREAM), settings: settings() }
    },
    search: ({ query }) => searchConversations(store, query),
    ...conversationCommands(conversations, services),
    ...messageCommands(conversations, services),
    ...branchCommands(conversations, services),
    ...deletionCommands(conversations, new Erasure(conversations, services), services),
    ...storedCompactionCommands(conversations, services),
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
    if (!readOnly) recover(store, await loadCounter())
  } catch (error) {
    await store.close()
    throw error
  }

  async function close(): Promise<void> {
    await Promise.allSettled([
      conversations.close(conversations.all()),
      transfer.close(),
      toolServers.close(),
    ])
    await store.close()
  }

  const service: Service = {
    connect: (channel) => serveChannel(channel, dispatch, events),
    call: (name, input) => dispatch(name, input) as Promise<CommandResult<typeof name>>,
    subscribe: (listener) => events.subscribe({ wants: () => true, shows: false, deliver: listener }),
    settled: async (conversationId) => conversations.peek(conversationId)?.lane.settled(),
    importFiles: (paths) => transfer.importFiles(paths),
    close: () => (closing ??= close()),
  }
  internalsOf.set(service, { conversations, store, count })
  return service
}
