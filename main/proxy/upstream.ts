import type { IncomingMessage, ServerResponse } from 'node:http'
import { pipeline } from 'node:stream/promises'
import { classifyError } from '../../src/failures/classify.ts'
import { PleatError } from '../../src/failures/failure.ts'

/** Headers that are about one connection, its packing, or the proxy's own address. */
const NOT_PASSED =
  /^(?:connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|host|content-length|(?:accept|content)-encoding|origin|(?:set-)?cookie|proxy-.*|sec-.*|access-control-.*)$/
/** Some servers answer 200 and then send an error in place of the reply. */
const STARTS_WITH_ERROR = /^\s*(?:(?:data: ?)?\{\s*"error"\s*:\s*["{]|error: ?\{)/
/** Inside a reply's text the quotes would be escaped. */
const PROMPT_TOKENS = /"prompt_tokens"\s*:\s*(\d+)\D/g
const LAST_EVENT = /data: ?\[DONE\](?:\r?\n){2}$/
const MOST_ERROR_BYTES = 1024 * 1024

/** The start of a reply. Nothing of it has gone to the client yet. */
interface UpstreamReply {
  /** Set if the server refused, in the shape that `classifyError` reads. */
  refusal?: { statusCode: number; responseBody: string; responseHeaders: Record<string, string> }
  /** Sends it on unchanged. Resolves to the count of input tokens, if it had one. */
  relay(response: ServerResponse): Promise<number | undefined>
  discard(): void
}

/** Passes a client's request on to `url`, with its own headers. A redirect is not followed, so its key goes nowhere else. */
export async function callUpstream(
  fetch: typeof globalThis.fetch,
  url: string,
  { method, headers: given }: IncomingMessage,
  body: Uint8Array<ArrayBuffer> | undefined,
  signal: AbortSignal,
): Promise<UpstreamReply> {
  const headers = passed(Object.entries(given).map(([name, value]) => [name, String(value)]))
  try {
    return await readStart(await fetch(url, { method, headers, body, signal, redirect: 'error' }))
  } catch (error) {
    throw new PleatError(classifyError(error).failure)
  }
}

async function readStart({ status, headers, body }: Response): Promise<UpstreamReply> {
  const reader = body?.getReader()
  const read = async (): Promise<Uint8Array | undefined> => (await reader?.read())?.value
  let start = Buffer.alloc(0)
  for (let chunk; (chunk = await read());) {
    start = Buffer.concat([start, chunk])
    if (status < 400 || start.length > MOST_ERROR_BYTES) break
  }

  async function relay(response: ServerResponse): Promise<number | undefined> {
    let inputTokens: number | undefined
    async function* watched(): AsyncGenerator<Uint8Array> {
      let seen = ''
      for (let chunk: Uint8Array | undefined = start; chunk; chunk = await read()) {
        seen = seen.slice(-40) + Buffer.from(chunk).toString('latin1')
        for (const [, tokens] of seen.matchAll(PROMPT_TOKENS)) inputTokens = Number(tokens)
        yield chunk
        // A client may hang up on reading this, and that must not pass for Stop.
        if (LAST_EVENT.test(seen.slice(-20))) return void read().catch(() => {})
      }
    }
    await pipeline(watched, response.writeHead(status, passed([...headers])), { end: false })
    // Not left to the pipeline, which would fail if the client hung up before the end was written.
    response.end()
    return inputTokens
  }

  const isRefusal = status >= 400 || STARTS_WITH_ERROR.test(start.toString('utf8', 0, 100))
  const responseHeaders = Object.fromEntries(headers)
  return {
    refusal: isRefusal ? { statusCode: status, responseBody: start.toString(), responseHeaders } : undefined,
    relay,
    discard: () => void reader?.cancel().catch(() => {}),
  }
}

function passed(headers: [string, string][]): Record<string, string> {
  return Object.fromEntries(headers.filter(([name]) => !NOT_PASSED.test(name)))
}
