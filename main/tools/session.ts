import { setTimeout as sleep } from 'node:timers/promises'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import { withoutKeys } from '../../src/failures/classify-report.ts'
import { PleatError } from '../../src/failures/failure.ts'
import { resultText, type Tool, toolList, toolResult } from './answers.ts'
import type { ServerConfig } from './server-config.ts'
import { hideSecrets, namedSecretsOf, secretsOf } from './server-secrets.ts'
import { createTransport, type GuardedTransport } from './transport.ts'

/** Long enough for `npx` to fetch a server on its first run. */
const START_TIMEOUT_MS = 120_000
const CALL_TIMEOUTS = {
  timeout: 120_000,
  resetTimeoutOnProgress: true,
  maxTotalTimeout: 30 * 60_000,
  onprogress() {},
}
const MAX_TOOLS = 500
const MAX_PAGES = 50
const RELIST_PAUSE_MS = 500
const QUOTE_LENGTH = 300
const FLOODED = 'It sent too much, and was stopped.'

interface SessionEvents {
  onTools(tools: Tool[]): void
  /** The server went away after it had started. */
  onLost(error: PleatError): void
}

/** One run of an MCP server, from its start to its end. */
export class Session {
  readonly #client = new Client({ name: 'pleat', version: '1' })
  readonly #config: ServerConfig
  readonly #events: SessionEvents
  #link?: GuardedTransport
  #abandonStart?: (reason: Error) => void
  #hasFlooded = false
  #listing?: Promise<void>
  #isListStale = false

  constructor(config: ServerConfig, events: SessionEvents) {
    this.#config = config
    this.#events = events
  }

  async start(fetch: typeof globalThis.fetch): Promise<void> {
    try {
      this.#link = createTransport(this.#config, fetch, () => {
        this.#hasFlooded = true
        void this.close()
      })
      this.#client.setNotificationHandler(ToolListChangedNotificationSchema, () =>
        this.#list().catch(() => {}),
      )
      const cutShort = Promise.withResolvers<never>()
      this.#abandonStart = cutShort.reject
      // The client's own timeout starts only once the transport is open.
      const deadline = setTimeout(
        () => cutShort.reject(new Error('It did not start in time.')),
        START_TIMEOUT_MS,
      )
      const connected = this.#client.connect(this.#link.transport, { timeout: 2 * START_TIMEOUT_MS })
      await Promise.race([connected.then(() => this.#list()), cutShort.promise]).finally(() =>
        clearTimeout(deadline),
      )
      this.#client.onclose = () => this.#events.onLost(this.#explain(new Error('It stopped.')))
    } catch (error) {
      await this.close()
      throw this.#explain(error)
    }
  }

  async call(name: string, input: Record<string, unknown>, signal?: AbortSignal): Promise<string> {
    const options = { ...CALL_TIMEOUTS, signal }
    const result = await this.#client
      .request({ method: 'tools/call', params: { name, arguments: input } }, toolResult, options)
      .catch((error: unknown) => {
        signal?.throwIfAborted()
        // An error of the transport, such as an HTTP session that has expired, spoils later calls too.
        if (!(error instanceof Error && error.name === 'McpError')) void this.close()
        throw this.#explain(error)
      })
    const text = hideSecrets(resultText(result), namedSecretsOf(this.#config))
    if (result.isError) throw new Error(text || 'The tool failed.')
    return text
  }

  async close(): Promise<void> {
    this.#abandonStart?.(new Error('It was stopped.'))
    await this.#client.close()
  }

  /** A burst of changes makes one more listing, not one each. */
  #list(): Promise<void> {
    this.#isListStale = true
    this.#listing ??= (async () => {
      while (this.#isListStale) {
        this.#isListStale = false
        this.#events.onTools(await this.#readTools())
        if (this.#isListStale) await sleep(RELIST_PAUSE_MS)
      }
    })().finally(() => (this.#listing = undefined))
    return this.#listing
  }

  async #readTools(): Promise<Tool[]> {
    const tools: Tool[] = []
    if (!this.#client.getServerCapabilities()?.tools) return tools
    let cursor: string | undefined
    for (let page = 0; page < MAX_PAGES && tools.length <= MAX_TOOLS; page++) {
      const listed = await this.#client.request({ method: 'tools/list', params: { cursor } }, toolList)
      tools.push(...listed.tools.slice(0, MAX_TOOLS + 1))
      cursor = listed.nextCursor
      if (!cursor && tools.length <= MAX_TOOLS) return tools
    }
    throw new Error(`It lists more than ${MAX_TOOLS} tools, or its list never ends.`)
  }

  #explain(error: unknown): PleatError {
    const said =
      error instanceof Error
        ? [error.message, (error.cause as Error | undefined)?.message].filter(Boolean).join(': ')
        : String(error)
    const clean = (text: string) =>
      withoutKeys(hideSecrets(text, secretsOf(this.#config)).slice(0, 4000))
        .replace(/\s+/g, ' ')
        .trim()
    if (this.#hasFlooded) return new PleatError('tool-server', `(${FLOODED})`)
    const cause = said.includes('ENOENT')
      ? 'Its command or folder was not found. Try giving the full path.'
      : clean(said).slice(0, QUOTE_LENGTH)
    const output = this.#client.transport ? '' : clean(this.#link?.stderr() ?? '').slice(-QUOTE_LENGTH)
    return new PleatError('tool-server', `(${cause}${output && ` Its last output: ${output}`})`)
  }
}
