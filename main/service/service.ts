import type { BackupReport } from '../../src/protocol/backup.ts'
import type { Channel } from '../../src/protocol/channel.ts'
import type { CommandInput, CommandName, CommandResult, Handlers } from '../../src/protocol/commands.ts'
import { APP_STREAM, type EventFrame } from '../../src/protocol/events.ts'
import type { Settings } from '../../src/protocol/settings.ts'
import type { ImportReport } from '../../src/protocol/transfer.ts'
import { serveChannel } from '../../src/rpc/connection.ts'
import { createDispatch } from '../../src/rpc/dispatch.ts'
import { Events } from '../../src/rpc/events.ts'
import { loadTokenCounter, rememberCounts, type TokenCounter } from '../../src/text/counter.ts'
import { backUp } from '../backup/back-up.ts'
import { createCompactionService } from '../compaction/compaction-service.ts'
import { branchCommands } from '../conversation/commands/branches.ts'
import { storedCompactionCommands } from '../conversation/commands/compaction.ts'
import { conversationCommands } from '../conversation/commands/conversations.ts'
import { deletionCommands } from '../conversation/commands/deletion.ts'
import { messageCommands } from '../conversation/commands/messages.ts'
import { OpenConversations } from '../conversation/open-conversations.ts'
import type { Services } from '../conversation/services.ts'
import { Toolbox } from '../conversation/toolbox.ts'
import { Models } from '../models/models.ts'
import { projectCommands } from '../projects/commands.ts'
import { enforceBorders } from '../projects/enforce-borders.ts'
import { Surroundings } from '../projects/surroundings.ts'
import { restoreWorkspace, workspaceOf } from '../projects/workspace.ts'
import { memoryKeyStore } from '../providers/key-store.ts'
import { networkFetch } from '../providers/network.ts'
import { Providers } from '../providers/providers.ts'
import { findText } from '../search/find-job.ts'
import { searchMessages } from '../search/search-messages.ts'
import { searchTitles } from '../search/search-titles.ts'
import { Store } from '../storage/store.ts'
import { ToolServers } from '../tools/tool-servers.ts'
import { createTransfer } from '../transfer/transfer.ts'
import { resolveOptions, type ServiceOptions } from './options.ts'
import { recover } from './recovery.ts'

/** Stores conversations, runs their turns and keeps their requests within the window. */
export interface Service {
  /** Serves one client. Call the result when that client is gone. */
  connect(channel: Channel): () => void
  /** Runs a command in this process. It throws a `PleatError`. */
  call<Name extends CommandName>(name: Name, input: CommandInput<Name>): Promise<CommandResult<Name>>
  /** Gets every event of every stream. Returns a function that stops it. */
  subscribe(listener: (frame: EventFrame) => void): () => void
  /** Resolves when the conversation's turn, and those queued behind it, have ended: with `summaries`, a background summary too. */
  settled(conversationId: string, options?: { summaries?: boolean }): Promise<void>
  /** Imports files or unpacked exports: all of them, or nothing. */
  importFiles(paths: string[], options?: { projectId?: string }): Promise<ImportReport>
  /** Writes everything but keys to one file, which `importFiles` restores. It also works read-only. */
  backup(path: string): Promise<BackupReport>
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
  const surroundings = new Surroundings({ store, models })
  const services: Services = {
    options,
    store,
    events,
    models,
    toolbox,
    count,
    compaction: createCompactionService({ options, store, models, count, toolbox, surroundings }),
    touched: (conversation) => surroundings.touched(conversation),
    enforceBorders: () => enforceBorders(context, surroundings),
  }
  const conversations = new OpenConversations(services)
  const context = { ...services, conversations }
  const transfer = createTransfer({
    store,
    counter: loadCounter,
    emit(event) {
      if (event.type === 'reset') services.enforceBorders()
      events.toApp(event)
    },
    reload: (id) => conversations.peek(id)?.transcript.reload(),
    restoreSetup(backup) {
      providers.restore(backup.settings)
      toolServers.restore(backup.settings)
      restoreWorkspace(store, backup)
      const { providers: saved, toolServers: servers } = settings()
      return (
        saved.filter(({ unconfirmed }) => unconfirmed).length +
        servers.filter(({ status }) => status === 'unconfirmed').length
      )
    },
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
    if (!closing) services.enforceBorders()
  }

  const listing = conversationCommands(context)
  const handlers: Handlers = {
    hello() {
      if (!readOnly) void Promise.allSettled([toolServers.ready(), loadCounter()])
      const page = listing.listConversations({ projectId: null })
      return {
        ...page,
        ...workspaceOf(store),
        cursor: events.cursor(APP_STREAM),
        settings: settings(),
      }
    },
    search: ({ query, offset }) => searchMessages(store, query, offset),
    searchTitles: ({ query }) => searchTitles(store, query).map((stored) => conversations.view(stored)),
    find: (input) => findText(store, input),
    backup: () => backUp(store, options.dataDir),
    ...listing,
    ...messageCommands(context),
    ...branchCommands(context),
    ...deletionCommands(context),
    ...storedCompactionCommands(context),
    ...projectCommands(context),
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
    if (!readOnly) await recover(services, loadCounter)
  } catch (error) {
    await store.close()
    throw error
  }

  async function close(): Promise<void> {
    await Promise.allSettled([
      conversations.close(conversations.all().map(({ id }) => id)),
      transfer.close(),
      toolServers.close(),
    ])
    await store.close()
  }

  return {
    connect: (channel) => serveChannel(channel, dispatch, events),
    call: (name, input) => dispatch(name, input) as Promise<CommandResult<typeof name>>,
    subscribe: (listener) => events.subscribe({ wants: () => true, shows: false, deliver: listener }),
    settled: async (conversationId, { summaries = false } = {}) =>
      conversations.peek(conversationId)?.settled(summaries),
    importFiles: transfer.importFiles,
    backup: (path) => backUp(store, options.dataDir, path),
    close: () => (closing ??= close()),
  }
}
