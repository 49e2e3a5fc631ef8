// Hundreds of servers speak chat completions, each with its own habits. Their answers are rewritten here into the one
// form that the clients accept.
import { setTimeout as sleep } from 'node:timers/promises'
import { PleatError } from '../../../src/failures/failure.ts'
import { responseError, withoutKey } from '../endpoint.ts'
import { type ChatChunk, chunkOf, errorIn } from './chat-chunk.ts'
import type { ClientSettings } from './client.ts'
import { type StreamEvent, streamEvents } from './stream-events.ts'

/** After its finish reason a reply is whole. A server that then stays silent gets this long to add the usage. */
const USAGE_WAIT_MS = 2000
/** Mistral's and DeepSeek's words for a reply that did not end by itself. */
const FAILED_ENDINGS = ['error', 'insufficient_system_resource']
const CUT_OFF_ENDINGS = ['model_length', 'max_tokens']

type Output = ChatChunk | { error: { type: 'error'; message: string } }

const failed = (message: string): Output => ({
  error: { type: 'error', message },
})
const BROKEN_OFF = 'The stream ended without a finish reason.'

async function* chunksOf(
  events: ReadableStreamDefaultReader<StreamEvent>,
  key: string,
): AsyncGenerator<Output> {
  let hasStreamed = false
  let hasFinished = false
  for (;;) {
    const reading = events.read()
    const next = await (hasFinished
      ? Promise.race([reading.catch(() => undefined), sleep(USAGE_WAIT_MS, undefined, { ref: false })])
      : reading)
    if (!next || next.done) break
    const { data } = next.value
    const error = errorIn(next.value)
    if (error) return yield failed(withoutKey(typeof error === 'string' ? error : JSON.stringify(error), key))
    if (data === '[DONE]') {
      if (!hasFinished) yield { choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] }
      return
    }
    // Half an event may have held some of the reply.
    if (typeof data === 'string' && data.startsWith('{') && !hasFinished) return yield failed(BROKEN_OFF)

    const chunk = chunkOf(data, hasStreamed)
    const [choice] = chunk?.choices ?? []
    if (CUT_OFF_ENDINGS.includes(choice?.finish_reason ?? '')) choice!.finish_reason = 'length'
    if (chunk) yield chunk
    if (FAILED_ENDINGS.includes(choice?.finish_reason ?? '')) return yield failed(BROKEN_OFF)
    hasStreamed ||= Boolean(choice?.delta.content || choice?.delta.tool_calls)
    hasFinished ||= choice?.finish_reason !== undefined
  }
  if (!hasFinished) yield failed(BROKEN_OFF)
}

/** An error before any content is thrown, as if it had come with an HTTP status. */
async function asChatStream(response: Response, key: string): Promise<Response> {
  if (!response.body) throw new PleatError('empty-reply')
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(streamEvents()).getReader()
  const release = () => void events.cancel().catch(() => {})
  const chunks = chunksOf(events, key)
  const first = await chunks.next()
  if (!first.done && 'error' in first.value) {
    release()
    const { message } = first.value.error
    const isForeign =
      message === BROKEN_OFF && !response.headers.get('content-type')?.includes('event-stream')
    throw isForeign
      ? new PleatError('not-an-api', '(It is not a chat completion.)')
      : responseError(response.status, message)
  }
  const encoder = new TextEncoder()
  const encode = (chunk: Output) => encoder.encode(`data: ${JSON.stringify(chunk)}\n\n`)
  const body = new ReadableStream<Uint8Array>({
    start: (out) => out.enqueue(encode(first.value as Output)),
    async pull(out) {
      const { done, value } = await chunks.next()
      if (!done) return out.enqueue(encode(value))
      release()
      out.close()
    },
    cancel: release,
  })
  return new Response(body, { headers: { 'content-type': 'text/event-stream' } })
}

/** For requests that ask for a stream. */
export function withChatStreams({ fetch: send, apiKey }: ClientSettings): typeof fetch {
  return async (input, init) => {
    const response = await send(input, init)
    return response.ok ? asChatStream(response, apiKey) : response
  }
}
