import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Failure, FailureCode } from '../../src/failures/failure.ts'

const LOOPBACK = /^(?:127\.0\.0\.1|\[::1\]|localhost)(?::\d+)?$/i
const TOO_LARGE: FailureCode[] = ['message-too-large', 'system-too-large', 'no-room']
const STATUSES: Partial<Record<FailureCode, number>> = {
  'invalid-input': 400,
  'too-many-bytes': 413,
  'over-limit': 413,
  'key-rejected': 401,
  internal: 500,
}

/** Why a request may not use the proxy, if it may not. A site whose name was pointed at 127.0.0.1 still sends that name. */
export function whyForeign({ headers: { host = '', origin } }: IncomingMessage): string | undefined {
  if (!LOOPBACK.test(host)) return 'Use the address that Pleat printed.'
  if (origin === undefined) return undefined
  const page = URL.parse(origin)
  // A desktop app's own pages have a scheme such as `app:`, or a host under `.localhost`.
  const isLocal =
    page && (!/^https?:$/.test(page.protocol) || LOOPBACK.test(page.host.replace(/^.*\.(?=localhost)/, '')))
  return isLocal ? undefined : 'Only pages that are served from this computer may use the proxy.'
}

/** Lets a page that has passed `whyForeign` send its request and read the answer. */
export function allowPage({ headers }: IncomingMessage, response: ServerResponse): void {
  if (!headers.origin) return
  response.setHeader('access-control-allow-origin', headers.origin)
  response.setHeader('access-control-allow-headers', headers['access-control-request-headers'] ?? '')
  response.setHeader('access-control-expose-headers', '*')
}

/** In the shape of OpenAI's errors. */
export function sendError(response: ServerResponse, status: number, code: string, message: string): void {
  const type = status < 500 ? 'invalid_request_error' : 'server_error'
  response.writeHead(status, { 'content-type': 'application/json' })
  response.end(JSON.stringify({ error: { message: `Pleat: ${message}`, type, param: null, code } }))
}

export function sendFailure(response: ServerResponse, { code, message }: Failure): void {
  if (TOO_LARGE.includes(code)) sendError(response, 400, 'context_length_exceeded', message)
  else sendError(response, STATUSES[code] ?? 502, code.replaceAll('-', '_'), message)
}
