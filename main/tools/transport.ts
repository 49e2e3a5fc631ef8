import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { ServerConfig } from './server-config.ts'

const MAX_MESSAGE_BYTES = 10 * 1024 * 1024
const MAX_MESSAGES_PER_SECOND = 2000
const MAX_REDIRECTS = 3
const STDERR_KEPT = 2000

export interface GuardedTransport {
  transport: Transport
  /** The end of what the process wrote to stderr, which says why it failed. */
  stderr(): string
}

/** Headers hold secrets, so a redirect is followed only on the server's own origin. */
async function fetchWithinOrigin(
  fetch: typeof globalThis.fetch,
  start: URL,
  init?: RequestInit,
): Promise<Response> {
  let url = start
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    // Electron's fetch throws where Node's returns the redirect.
    const response = await fetch(url.href, { ...init, redirect: 'manual' }).catch((error: unknown) => {
      if (!/redirect/i.test(String(error))) throw error
    })
    if (response && ![301, 302, 307, 308].includes(response.status)) return response
    await response?.body?.cancel()
    const location = response?.headers.get('location')
    const next = location ? URL.parse(location, url) : undefined
    if (next?.origin === url.origin) url = next
    // Most redirects only add a slash, and behind a proxy they name the wrong scheme for it.
    else if (!url.pathname.endsWith('/')) url = Object.assign(new URL(url), { pathname: `${url.pathname}/` })
    else break
  }
  throw new Error('It redirects to another server, or without end. Give the address where it really is.')
}

/** Calls `onFlood` when a server sends too much, after which the connection must be closed. */
export function createTransport(
  config: ServerConfig,
  fetch: typeof globalThis.fetch,
  onFlood: () => void,
): GuardedTransport {
  let bytes = 0
  let messages = 0
  let since = 0
  let stderr = ''
  let hasFlooded = false

  function flood(): void {
    if (hasFlooded) return
    hasFlooded = true
    // A polite close would go on reading for seconds.
    const pid = transport instanceof StdioClientTransport && transport.pid
    try {
      if (pid) process.kill(pid)
    } catch {
      // It has gone already.
    }
    onFlood()
  }

  function countMessage(): void {
    bytes = 0
    if (performance.now() - since > 1000) [since, messages] = [performance.now(), 0]
    if (++messages > MAX_MESSAGES_PER_SECOND) flood()
  }

  async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
    const response = await fetchWithinOrigin(fetch, new URL(url), init)
    const bounded = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, out) {
        if ((bytes += chunk.length) > MAX_MESSAGE_BYTES) flood()
        if (hasFlooded) out.terminate()
        else out.enqueue(chunk)
      },
    })
    return response.body ? new Response(response.body.pipeThrough(bounded), response) : response
  }

  function open(): Transport {
    if ('url' in config) {
      const options = { fetch: boundedFetch, requestInit: { headers: config.headers } }
      const url = new URL(config.url)
      return config.sse
        ? new SSEClientTransport(url, options)
        : new StreamableHTTPClientTransport(url, options)
    }
    const stdio = new StdioClientTransport({ ...config, stderr: 'pipe', maxBufferSize: MAX_MESSAGE_BYTES })
    stdio.stderr?.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-STDERR_KEPT)))
    return stdio
  }

  const transport = open()
  // The client chains its own handlers after these. Each line that is not a message arrives as an error.
  transport.onmessage = countMessage
  transport.onerror = (error) => (error.message.includes('exceeded maximum size') ? flood() : countMessage())
  return { transport, stderr: () => stderr }
}
