import type { IncomingHttpHeaders, ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { FOLD_OPENING } from '../../src/memory/summary/fold-prompt.ts'
import { loadTokenCounter } from '../../src/text/counter.ts'
import { listen, sendJson } from './http-server.ts'
import { brokenRule, imagesIn, textOf, type WireMessage } from './message-rules.ts'

interface ChatBody {
  model: string
  messages: WireMessage[]
  tools?: { function: { name: string } }[]
  max_tokens?: number
  max_completion_tokens?: number
  stream?: boolean
  stream_options?: { include_usage?: boolean }
  [field: string]: unknown
}

export interface RecordedRequest {
  model: string
  messages: WireMessage[]
  /** The text of all messages, joined. */
  text: string
  toolNames: string[]
  promptTokens: number
  maxTokens?: number
  body: ChatBody
  headers: IncomingHttpHeaders
  /** Set when the server itself turned the request down. */
  refused?: 'key' | 'model' | 'rules' | 'overflow'
  /** Which message rule it broke. */
  brokenRule?: string
  truncated?: boolean
  /** The client left before the reply had ended. */
  aborted?: boolean
}

export interface Reply {
  /** Cut at `max_tokens`, with the finish reason `length`, unless `finishReason` is given. */
  text?: string
  reasoning?: string
  toolCalls?: { name: string; arguments?: unknown; id?: string }[]
  finishReason?: string
  /** Before the first byte. To hold a reply until the test says so, return a promise instead. */
  delayMs?: number
  /** Between streamed words. */
  chunkDelayMs?: number
  /** An HTTP error in place of a reply. */
  error?: { status: number; message?: string; body?: unknown; headers?: Record<string, string> }
  /** After the text, in place of a proper end: drop the connection, go silent, repeat for ever or send an error. */
  ending?: 'broken' | 'stalled' | 'endless' | { error: unknown }
  /** Merged into the reported usage; null reports none. */
  usage?: Record<string, unknown> | null
}

type Scripted = string | Reply
export type Responder = (request: RecordedRequest) => Scripted | Promise<Scripted>

/** All can be changed while the server runs, through `server.options`. */
export interface ModelServerOptions {
  /** Prompt and `max_tokens` together, in o200k tokens. Default 8,192. */
  window?: number
  /** What a request past the window gets. Default: an error with numbers. */
  overflow?: 'numbers' | 'no-numbers' | 'truncate'
  /** Whether `/models` states the window. */
  listsWindow?: boolean
  /** With it, any other model gets a 404. Without it, `mock` is listed and any name is served. */
  models?: string[]
  key?: string
  /** One request at a time, like a local server with one slot. */
  serial?: boolean
  /** Answers whatever `enqueue` does not. Default: `Reply N.`, or `summaryOf` the request. */
  reply?: Scripted | Responder
}

const count = await loadTokenCounter()

function tokensOf(message: WireMessage): number {
  const calls = (message.tool_calls ?? []).map(({ function: call }) => 4 + count(call.name + call.arguments))
  const content = count(textOf(message)) + count(message.reasoning_content ?? '') + 85 * imagesIn(message)
  return calls.reduce((sum, tokens) => sum + tokens, 3 + content)
}

function record(body: ChatBody, headers: IncomingHttpHeaders): RecordedRequest {
  const { messages, tools = [] } = body
  const toolTokens = tools.length > 0 ? count(JSON.stringify(tools.map((tool) => tool.function))) : 0
  return {
    model: body.model,
    messages,
    text: messages.map(textOf).join('\n'),
    toolNames: tools.map((tool) => tool.function.name),
    promptTokens: messages.reduce((sum, message) => sum + tokensOf(message), 3 + toolTokens),
    maxTokens: body.max_tokens ?? body.max_completion_tokens,
    body,
    headers,
    brokenRule: brokenRule(messages),
  }
}

const errorReply = (status: number, message: string): Reply => ({ error: { status, message } })
const wordsOf = (text = '') => text.match(/\s*\S{1,24}|\s+/gu) ?? []

function withinLimit(words: string[], maxTokens = Infinity): string[] {
  if (count(words.join('')) <= maxTokens) return words
  let tokens = 0
  return words.filter((word) => (tokens += count(word)) <= maxTokens)
}

/** If the request asks for a summary, one that passes for it: the first words of the transcript. */
export function summaryOf(text: string): string | undefined {
  if (!text.includes(FOLD_OPENING)) return undefined
  const transcript = text.slice(text.lastIndexOf('<transcript')).replace(/^.*\n.*\n|<[^>\n]*>/g, ' ')
  return `- They said: ${transcript.trim().split(/\s+/).slice(0, 12).join(' ')}`
}

let callsMade = 0

async function send(
  reply: Reply,
  request: RecordedRequest,
  reportedPrompt: number,
  response: ServerResponse,
) {
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false })
  if (reply.error) {
    const { status, message = 'Scripted failure.', body = { error: { message } }, headers } = reply.error
    return sendJson(response, status, body, headers)
  }
  const whole = wordsOf(reply.text)
  const words = reply.finishReason ? whole : withinLimit(whole, request.maxTokens)
  const calls = reply.toolCalls?.map(({ name, arguments: input = {}, id = `call_${++callsMade}` }, index) => {
    const text = typeof input === 'string' ? input : JSON.stringify(input)
    return { index, id, type: 'function', function: { name, arguments: text } }
  })
  const finish =
    reply.finishReason ?? (words.length < whole.length ? 'length' : calls ? 'tool_calls' : 'stop')
  const written = count(words.join('') + (reply.reasoning ?? '') + (calls ? JSON.stringify(calls) : ''))
  const counted = { prompt_tokens: reportedPrompt, completion_tokens: written, ...reply.usage }
  const usage = reply.usage === null ? undefined : counted
  const envelope = { id: 'completion', created: 1, model: request.model }

  if (!request.body.stream) {
    if (reply.ending === 'broken') return void response.destroy()
    if (typeof reply.ending === 'object') return sendJson(response, 200, reply.ending)
    if (reply.ending) return
    const message = { role: 'assistant', content: words.join(''), reasoning_content: reply.reasoning }
    const choice = { index: 0, message: { ...message, tool_calls: calls }, finish_reason: finish }
    return sendJson(response, 200, { ...envelope, choices: [choice], usage })
  }

  const event = (data: unknown) => `data: ${JSON.stringify(data)}\n\n`
  const chunk = (delta: object, finish_reason: string | null = null) =>
    event({ ...envelope, choices: [{ index: 0, delta, finish_reason }] })
  async function write(delta: object, pauseMs = reply.chunkDelayMs) {
    if (response.destroyed) return
    response.write(chunk(delta))
    if (pauseMs) await sleep(pauseMs)
  }
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  await write({ role: 'assistant' })
  for (const word of wordsOf(reply.reasoning)) await write({ reasoning_content: word })
  for (const word of words) await write({ content: word })
  for (const call of calls ?? []) await write({ tool_calls: [call] })

  if (reply.ending === 'endless') {
    while (!response.destroyed) await write({ content: reply.text ?? ' more' }, reply.chunkDelayMs ?? 1)
  } else if (reply.ending === 'broken') response.socket?.end()
  else if (typeof reply.ending === 'object') response.end(event(reply.ending))
  else if (!reply.ending) {
    const reportsUsage = usage && request.body.stream_options?.include_usage
    const last = reportsUsage ? event({ ...envelope, choices: [], usage }) : ''
    response.end(`${chunk({}, finish)}${last}data: [DONE]\n\n`)
  }
}

/** An OpenAI-compatible server that enforces its window and the strictest message rules. */
export async function startModelServer(options: ModelServerOptions = {}) {
  const requests: RecordedRequest[] = []
  const queue: (Scripted | Responder)[] = []
  const window = () => options.window ?? 8192
  const hasKey = (headers: IncomingHttpHeaders) =>
    !options.key || headers.authorization === `Bearer ${options.key}`
  const wrongKey = 'Incorrect API key provided.'
  let slot: Promise<unknown> = Promise.resolve()

  function refusal(request: RecordedRequest): [RecordedRequest['refused'], Reply] | undefined {
    const { promptTokens, maxTokens = 0 } = request
    if (!hasKey(request.headers)) return ['key', errorReply(401, wrongKey)]
    if (options.models?.includes(request.model) === false) {
      return ['model', errorReply(404, `The model ${request.model} does not exist.`)]
    }
    if (request.brokenRule) return ['rules', errorReply(400, `Invalid request: ${request.brokenRule}.`)]
    if (options.overflow === 'truncate' || promptTokens + maxTokens <= window()) return undefined
    const numbers = `This model's maximum context length is ${window()} tokens. However, you requested ${promptTokens + maxTokens} tokens (${promptTokens} in the messages, ${maxTokens} in the completion).`
    const message = options.overflow === 'no-numbers' ? 'The input exceeds the context window.' : numbers
    return ['overflow', errorReply(400, message)]
  }

  async function answer(request: RecordedRequest, response: ServerResponse) {
    const refused = refusal(request)
    request.refused = refused?.[0]
    request.truncated = !refused && request.promptTokens > window()
    const script =
      refused?.[1] ?? queue.shift() ?? options.reply ?? summaryOf(request.text) ?? `Reply ${requests.length}.`
    const reply = typeof script === 'function' ? await script(request) : script
    // Like Ollama, it keeps half the window and reports what it kept.
    const reportedPrompt = request.truncated ? Math.floor(window() / 2) : request.promptTokens
    await send(typeof reply === 'string' ? { text: reply } : reply, request, reportedPrompt, response)
  }

  const server = await listen(async (incoming, response) => {
    if (incoming.url === '/v1/models') {
      if (!hasKey(incoming.headers)) return sendJson(response, 401, { error: { message: wrongKey } })
      const max_model_len = options.listsWindow ? window() : undefined
      return sendJson(response, 200, {
        data: (options.models ?? ['mock']).map((id) => ({ id, max_model_len })),
      })
    }
    if (incoming.url !== '/v1/chat/completions')
      return sendJson(response, 404, { error: { message: 'Not found' } })

    const closed = new Promise((resolve) => response.once('close', resolve))
    const request = record((await json(incoming)) as ChatBody, incoming.headers)
    requests.push(request)
    void closed.then(() => (request.aborted = !response.writableEnded))
    if (options.serial) {
      const earlier = slot
      slot = earlier.then(() => closed)
      await earlier
    }
    if (!response.destroyed) await answer(request, response)
  })

  return {
    ...server,
    baseUrl: `${server.origin}/v1`,
    options,
    /** Every chat request, refused ones too, in order of arrival. */
    requests,
    /** Scripts the next replies. A refused request does not use one up. */
    enqueue: (...replies: (Scripted | Responder)[]) => void queue.push(...replies),
  }
}
