// Node's own client, since `fetch` unpacks a reply and gives up on a local model that needs over five minutes.
import { once } from 'node:events'
import {
  type IncomingHttpHeaders,
  type IncomingMessage,
  request as http,
  type ServerResponse,
} from 'node:http'
import { request as https } from 'node:https'
import { pipeline } from 'node:stream/promises'
import { classifyError } from '../../src/failures/classify.ts'
import { PleatError } from '../../src/failures/failure.ts'

/** Headers that are about one connection, or about the proxy's own address. */
const NOT_PASSED =
  /^(?:connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|host|content-length|accept-encoding|origin|(?:set-)?cookie|proxy-.*|sec-.*|access-control-.*)$/
/** Some servers answer 200 and then send an error in place of the reply. */
const STARTS_WITH_ERROR = /^\s*(?:(?:data: ?)?\{\s*"error"\s*:\s*["{]|error: ?\{)/
/** Inside a reply's text the quotes would be escaped. */
const PROMPT_TOKENS = /"prompt_tokens"\s*:\s*(\d+)\D/g
const MOST_ERROR_BYTES = 1024 * 1024

/** The start of a reply. Nothing of it has gone to the client yet. */
export interface UpstreamReply {
  /** Set if the server refused, in the shape that `classifyError` reads. */
  refusal?: { statusCode: number; responseBody: string; responseHeaders: IncomingHttpHeaders }
  /** Sends it on unchanged. Resolves to the count of input tokens, if it had one. */
  relay(response: ServerResponse): Promise<number | undefined>
  discard(): void
}

export async function callUpstream(
  url: string,
  { method, headers }: IncomingMessage,
  body: Buffer | undefined,
  signal: AbortSignal,
): Promise<UpstreamReply> {
  const call = (url.startsWith('https:') ? https : http)(url, { method, headers: passed(headers), signal })
  // One that comes after the reply has begun also ends the reply's own stream.
  call.on('error', () => {})
  try {
    const [reply] = (await once(call.end(body), 'response')) as [IncomingMessage]
    return await readStart(reply)
  } catch (error) {
    throw new PleatError(classifyError(error).failure)
  }
}

async function readStart(reply: IncomingMessage): Promise<UpstreamReply> {
  const { statusCode = 502, headers } = reply
  const chunks = reply[Symbol.asyncIterator]() as AsyncIterableIterator<Buffer>
  let start = Buffer.alloc(0)
  let isRefusal = statusCode >= 400
  do {
    const next = await chunks.next()
    if (next.done) break
    start = Buffer.concat([start, next.value])
    isRefusal ||= STARTS_WITH_ERROR.test(start.toString('utf8', 0, 100))
  } while (statusCode >= 400 && start.length < MOST_ERROR_BYTES)

  async function relay(response: ServerResponse): Promise<number | undefined> {
    let inputTokens: number | undefined
    let seen = ''
    const watch = (chunk: Buffer): Buffer => {
      seen = seen.slice(-40) + chunk.toString('latin1')
      for (const [, tokens] of seen.matchAll(PROMPT_TOKENS)) inputTokens = Number(tokens)
      return chunk
    }
    response.writeHead(statusCode, passed(headers))
    await pipeline(
      async function* () {
        yield watch(start)
        for await (const chunk of chunks) yield watch(chunk)
      },
      response,
      { end: false },
    )
    return inputTokens
  }

  const refusal = isRefusal
    ? { statusCode, responseBody: start.toString(), responseHeaders: headers }
    : undefined
  return { refusal, relay, discard: () => void reply.destroy() }
}

function passed(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_PASSED.test(name)))
}
