import type { JSONSchema7, jsonSchema, ToolSet } from 'ai'
import { PleatError } from '../../src/failures/failure.ts'
import type { Handlers } from '../../src/protocol/commands.ts'
import type { ToolServer } from '../../src/protocol/settings.ts'
import type { SetupOptions } from '../providers/setup-options.ts'
import { Connection } from './connection.ts'
import { plainObjectSchema } from './input-schema.ts'
import { jsonOf, restoredServers, type SavedServer } from './saved-server.ts'
import { parseServers, type ServerConfig } from './server-config.ts'
import { masked, secretsOf, targetOf, unmasked, withVariables } from './server-secrets.ts'
import { toolName } from './tool-name.ts'

type ToolCommand =
  | 'addToolServers'
  | 'removeToolServer'
  | 'retryToolServer'
  | 'confirmToolServer'
  | 'allowTool'

const SETTING = 'toolServers'
/** A slower server joins a later turn. */
const READY_WAIT_MS = 10_000
const DESCRIPTION_LENGTH = 4000

const secretName = (server: string) => `tool-server ${server}`
const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1)

/** The MCP servers that the user has set up. Nothing is loaded or started before `ready`. */
export class ToolServers {
  readonly #options: SetupOptions
  readonly #connections = new Map<string, Connection>()
  /** Servers whose secrets the key store holds for this run only. */
  readonly #inMemory = new Set<string>()
  #saved: SavedServer[]
  #ready?: Promise<void>
  #toolSet?: ToolSet
  #jsonSchema?: typeof jsonSchema
  #isClosed = false

  constructor(options: SetupOptions) {
    this.#options = options
    this.#saved = (options.settings.get(SETTING) as SavedServer[] | undefined) ?? []
  }

  /** Starts the saved servers on the first call, and waits a bounded time for them, once. */
  ready(): Promise<void> {
    this.#ready ??= this.#start(this.#saved.filter(({ name }) => !this.#connections.has(name)))
    return this.#ready
  }

  /** In order of name, so that the request's prefix is stable. The same object is returned until something changes. */
  tools(): ToolSet {
    const toSchema = this.#jsonSchema
    if (!toSchema) return {}
    this.#toolSet ??= Object.fromEntries(
      this.#saved
        .flatMap((server) => this.#toolsOf(server))
        .sort(byName)
        .map(({ name, description, schema, execute }) => [
          name,
          { description, inputSchema: toSchema(plainObjectSchema(schema)), execute },
        ]),
    )
    return this.#toolSet
  }

  isAllowed(name: string): boolean {
    return this.#saved.some(({ allowed, unconfirmed }) => !unconfirmed && allowed.includes(name))
  }

  allow(name: string, allowed: boolean): void {
    const owner = this.#saved.find(
      (server) => server.allowed.includes(name) || this.#toolsOf(server).some((tool) => tool.name === name),
    )
    if (!owner) throw new PleatError('not-found', '(No server has this tool.)')
    const others = owner.allowed.filter((each) => each !== name)
    this.#write(
      this.#saved.with(this.#saved.indexOf(owner), {
        ...owner,
        allowed: allowed ? [...others, name] : others,
      }),
    )
  }

  view(): ToolServer[] {
    return this.#saved.map((server) => {
      const { name, target, allowed, unconfirmed } = server
      const { status = 'connecting', failure } = this.#connections.get(name) ?? {}
      const offered = unconfirmed
        ? allowed.map((each) => ({ name: each, description: '' }))
        : this.#toolsOf(server)
      const shown = server.config ?? server.masked
      return {
        name,
        target,
        status: unconfirmed ? 'unconfirmed' : status,
        failure,
        json: shown && jsonOf(name, shown),
        secretsExpire: this.#inMemory.has(name) || undefined,
        tools: offered
          .map((tool) => ({
            name: tool.name,
            description: tool.description,
            allowed: allowed.includes(tool.name),
          }))
          .sort(byName),
      }
    })
  }

  /** Takes the settings of a backup, which are not trusted. A server that is set up already wins. */
  restore(settings: Record<string, unknown>): void {
    const servers = new Map(
      [...restoredServers(settings[SETTING]), ...this.#saved].map((server) => [server.name, server]),
    )
    this.#write([...servers.values()].sort(byName))
  }

  readonly handlers: Handlers<ToolCommand> = {
    addToolServers: async ({ json, replaces }) => {
      const configs = parseServers(json)
      const whole = await Promise.all(
        configs.map(
          async ([name, config]) =>
            [
              name,
              unmasked(config, await this.#secretConfig(replaces && configs.length === 1 ? replaces : name)),
            ] as const,
        ),
      )
      const added: SavedServer[] = []
      for (const [name, config] of whole) added.push(await this.#keep(name, config))
      this.#write(
        [...this.#saved.filter((server) => !added.some(({ name }) => name === server.name)), ...added].sort(
          byName,
        ),
      )
      if (replaces && !added.some(({ name }) => name === replaces))
        await this.handlers.removeToolServer({ name: replaces })
      await this.#start(added)
    },
    removeToolServer: async ({ name }) => {
      this.#write(this.#saved.filter((server) => server.name !== name))
      const connection = this.#connections.get(name)
      this.#connections.delete(name)
      this.#inMemory.delete(name)
      await Promise.all([this.#options.keyStore.delete(secretName(name)), connection?.close()])
    },
    retryToolServer: ({ name }) => this.#start([this.#get(name)]),
    confirmToolServer: ({ name, keepAllowed }) => {
      const server = this.#get(name)
      if (!server.unconfirmed) return
      const confirmed = { ...server, unconfirmed: undefined, allowed: keepAllowed ? server.allowed : [] }
      this.#write(this.#saved.with(this.#saved.indexOf(server), confirmed))
      return this.#start([confirmed])
    },
    allowTool: ({ name, allowed }) => this.allow(name, allowed),
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.all(Array.from(this.#connections.values(), (connection) => connection.close()))
  }

  #get(name: string): SavedServer {
    const server = this.#saved.find((each) => each.name === name)
    if (!server) throw new PleatError('not-found', '(The tool server was removed.)')
    return server
  }

  #changed(): void {
    this.#toolSet = undefined
    this.#options.onChange()
  }

  #write(saved: SavedServer[]): void {
    this.#options.settings.set(SETTING, saved)
    this.#saved = saved
    this.#changed()
  }

  #toolsOf(server: SavedServer) {
    const connection = this.#connections.get(server.name)
    return (connection?.tools ?? []).map((tool) => ({
      name: toolName(server.name, tool.name),
      description: (tool.description || tool.title).slice(0, DESCRIPTION_LENGTH),
      schema: tool.inputSchema as JSONSchema7,
      execute: (input: unknown, { abortSignal }: { abortSignal?: AbortSignal }) =>
        connection?.call(tool.name, input as Record<string, unknown>, abortSignal),
    }))
  }

  async #keep(name: string, config: ServerConfig): Promise<SavedServer> {
    const { keyStore } = this.#options
    const isSecret = secretsOf(config).length > 0
    const place = await (isSecret
      ? keyStore.set(secretName(name), JSON.stringify(config))
      : keyStore.delete(secretName(name)))
    if (place === 'memory') this.#inMemory.add(name)
    else this.#inMemory.delete(name)
    const target = targetOf(config)
    // What was allowed for one program is not allowed for another that takes its name.
    const earlier = this.#saved.find((server) => server.name === name && server.target === target)
    const allowed = earlier && !earlier.unconfirmed ? earlier.allowed : []
    return { name, target, ...(isSecret ? { masked: masked(config) } : { config }), allowed }
  }

  async #secretConfig(name: string): Promise<ServerConfig | undefined> {
    const kept = await this.#options.keyStore.get(secretName(name))
    return kept ? (JSON.parse(kept) as ServerConfig) : undefined
  }

  async #readConfig(server: SavedServer): Promise<ServerConfig> {
    const config = server.config ?? (await this.#secretConfig(server.name))
    if (config) return withVariables(config, this.#options.env)
    throw new PleatError(
      'tool-server',
      '(Its secrets are gone: they were held for one run, or left out of a backup. Edit it to enter them again, or write each as ${NAME} and set that variable.)',
    )
  }

  async #start(given: SavedServer[]): Promise<void> {
    const servers = given.filter((server) => !server.unconfirmed)
    if (servers.length === 0) return
    this.#jsonSchema ??= (await import('ai')).jsonSchema
    const starts = servers.map(async (server) => {
      if (this.#isClosed || !this.#saved.some(({ name }) => name === server.name)) return
      const { fetch } = this.#options
      const connection = new Connection({
        readConfig: () => this.#readConfig(server),
        fetch,
        onChange: () => this.#changed(),
      })
      const replaced = this.#connections.get(server.name)
      this.#connections.set(server.name, connection)
      this.#changed()
      await replaced?.close()
      await connection.start()
    })
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, READY_WAIT_MS)
      void Promise.allSettled(starts).then(() => resolve(clearTimeout(timer)))
    })
  }
}
