import type { JSONSchema7, jsonSchema, ToolSet } from 'ai'
import { PleatError } from '../../src/failures/failure.ts'
import type { Handlers } from '../../src/protocol/commands.ts'
import type { ToolServer } from '../../src/protocol/settings.ts'
import type { SetupOptions } from '../providers/setup-options.ts'
import { Connection } from './connection.ts'
import { parseServers, type ServerConfig } from './server-config.ts'
import { secretsOf, targetOf, withVariables } from './server-secrets.ts'
import { toolName } from './tool-name.ts'

interface SavedServer {
  name: string
  target: string
  /** Absent when it holds a secret: then all of it is in the key store. */
  config?: ServerConfig
  /** The tools that run without asking, by the name that the model calls. */
  allowed: string[]
}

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
          { description, inputSchema: toSchema(schema), execute },
        ]),
    )
    return this.#toolSet
  }

  isAllowed(name: string): boolean {
    return this.#saved.some(({ allowed }) => allowed.includes(name))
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
      const { status = 'connecting', failure } = this.#connections.get(server.name) ?? {}
      const tools = this.#toolsOf(server).map(({ name, description }) => ({
        name,
        description,
        allowed: server.allowed.includes(name),
      }))
      return { name: server.name, target: server.target, status, failure, tools: tools.sort(byName) }
    })
  }

  readonly handlers: Handlers<'addToolServers' | 'removeToolServer' | 'allowTool'> = {
    addToolServers: async ({ json }) => {
      const added: SavedServer[] = []
      for (const [name, config] of parseServers(json)) added.push(await this.#keep(name, config))
      this.#write(
        [...this.#saved.filter((server) => !added.some(({ name }) => name === server.name)), ...added].sort(
          byName,
        ),
      )
      await this.#start(added)
    },
    removeToolServer: async ({ name }) => {
      this.#write(this.#saved.filter((server) => server.name !== name))
      const connection = this.#connections.get(name)
      this.#connections.delete(name)
      await Promise.all([this.#options.keyStore.delete(secretName(name)), connection?.close()])
    },
    allowTool: ({ name, allowed }) => this.allow(name, allowed),
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.all(Array.from(this.#connections.values(), (connection) => connection.close()))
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
      description: (tool.description ?? tool.title ?? '').slice(0, DESCRIPTION_LENGTH),
      // OpenAI refuses an object schema that has no `properties`.
      schema: { properties: {}, ...tool.inputSchema } as JSONSchema7,
      execute: (input: unknown, { abortSignal }: { abortSignal?: AbortSignal }) =>
        connection?.call(tool.name, input as Record<string, unknown>, abortSignal),
    }))
  }

  async #keep(name: string, config: ServerConfig): Promise<SavedServer> {
    const { keyStore } = this.#options
    const isSecret = secretsOf(config).length > 0
    await (isSecret
      ? keyStore.set(secretName(name), JSON.stringify(config))
      : keyStore.delete(secretName(name)))
    const target = targetOf(config)
    // What was allowed for one program is not allowed for another that takes its name.
    const earlier = this.#saved.find((server) => server.name === name && server.target === target)
    return { name, target, config: isSecret ? undefined : config, allowed: earlier?.allowed ?? [] }
  }

  async #readConfig({ name, config }: SavedServer): Promise<ServerConfig> {
    const { keyStore, env } = this.#options
    if (config) return withVariables(config, env)
    const kept = await keyStore.get(secretName(name))
    if (kept) return withVariables(JSON.parse(kept) as ServerConfig, env)
    throw new PleatError(
      'tool-server',
      '(Its secrets were held for one run only. Add it again, or write each as ${NAME} and set that variable.)',
    )
  }

  async #start(servers: SavedServer[]): Promise<void> {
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
