import { type Failure, failure, PleatError } from '../../src/failures/failure.ts'
import type { ToolServer } from '../../src/protocol/settings.ts'
import type { Tool } from './answers.ts'
import type { ServerConfig } from './server-config.ts'
import type { Session } from './session.ts'

interface ConnectionOptions {
  readConfig(): Promise<ServerConfig>
  fetch: typeof fetch
  onChange(): void
}

/** One server across its sessions. Its tools outlast a crash, and the next call starts it again. */
export class Connection {
  status: ToolServer['status'] = 'connecting'
  failure?: Failure
  tools: Tool[] = []
  readonly #options: ConnectionOptions
  #starting?: Promise<Session>
  #session?: Session
  #isClosed = false

  constructor(options: ConnectionOptions) {
    this.#options = options
  }

  /** Settles when the server is ready or has failed. */
  async start(): Promise<void> {
    await this.#connect().catch(() => {})
  }

  async call(name: string, input: Record<string, unknown>, signal?: AbortSignal): Promise<string> {
    return (await this.#connect()).call(name, input, signal)
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await this.#session?.close()
  }

  #connect(): Promise<Session> {
    this.#starting ??= this.#open().catch((error: unknown) => {
      this.#fail(error)
      throw error
    })
    return this.#starting
  }

  async #open(): Promise<Session> {
    const [{ Session }, config] = await Promise.all([import('./session.ts'), this.#options.readConfig()])
    if (this.#isClosed) throw new PleatError('tool-server', '(It was removed.)')
    this.#session = new Session(config, {
      onTools: (tools) => this.#update({ tools }),
      onLost: (error) => this.#fail(error),
    })
    await this.#session.start(this.#options.fetch)
    this.#update({ status: 'ready', failure: undefined })
    return this.#session
  }

  #fail(error: unknown): void {
    this.#starting = undefined
    this.#update({
      status: 'failed',
      failure: error instanceof PleatError ? error.failure : failure('tool-server'),
    })
  }

  #update(change: Partial<Pick<Connection, 'status' | 'failure' | 'tools'>>): void {
    Object.assign(this, change)
    if (!this.#isClosed) this.#options.onChange()
  }
}
