import { setTimeout as sleep } from 'node:timers/promises'
import type { CallOptions, CurrentModel, Prompt, StreamPart } from '../../src/ai-sdk/model.ts'
import type { ModelProfile } from '../../src/context/model-profile.ts'
import { SCRIPTED_PROVIDER } from '../../src/context/summarizer.ts'
import { COMPRESS_INSTRUCTIONS } from '../../src/memory/summary/compress-prompt.ts'
import { FOLD_OPENING } from '../../src/memory/summary/fold-prompt.ts'
import { loadTokenCounter, rememberCounts, type TokenCounter } from '../../src/text/counter.ts'
import type { ChatModel } from '../models/chat-model.ts'
import { brokenRule } from './prompt-rules.ts'

/** One call that a scripted model received. */
export interface ScriptedRequest {
  kind: 'chat' | 'summary' | 'compression'
  prompt: Prompt
  /** The text of each message, the system prompt included. */
  texts: string[]
  toolNames: string[]
  tokens: number
  maxOutputTokens: number
  /** Why it was refused: over the window, or against a message rule. */
  refused?: string
  signal?: AbortSignal
}

/** What a scripted model does with one call. A string is its text. */
export interface ScriptedReply {
  /** A list is streamed piece by piece. */
  text?: string | string[]
  reasoning?: string
  toolCalls?: { name: string; input?: unknown; id?: string }[]
  /** Ends at the output limit. */
  cutOff?: boolean
  /** Thrown after the text, as a stream that breaks. To fail before it, throw from the script. */
  error?: unknown
  /** The pause before each piece of text. */
  pieceDelayMs?: number
}

type Script =
  | string
  | ScriptedReply
  | ((request: ScriptedRequest) => string | ScriptedReply | Promise<string | ScriptedReply>)

/** The options of `scriptedModel`. */
export interface ScriptedModelOptions extends Partial<ModelProfile> {
  /** Answers chat requests. Default: a short fixed reply. */
  reply?: Script
  /** Answers summary and compression requests. Default: one short record. */
  summary?: Script
  /** The window that it enforces, when that differs from the `window` that it claims. */
  realWindow?: number
  countTokens?: TokenCounter
}

/** A model for tests. Like a strict server, it refuses a request that is over its window or breaks a message rule. */
export function scriptedModel(
  options: ScriptedModelOptions = {},
): ChatModel & { requests: ScriptedRequest[] } {
  const {
    reply = 'Noted.',
    summary = '- The conversation so far.',
    realWindow,
    countTokens,
    ...profile
  } = options
  const requests: ScriptedRequest[] = []
  const name = profile.name ?? 'scripted'
  let count = countTokens
  let calls = 0

  async function answer(call: CallOptions): Promise<AsyncGenerator<StreamPart>> {
    count ??= rememberCounts(await loadTokenCounter())
    const request = describe(call, count)
    requests.push(request)
    const window = realWindow ?? profile.window ?? Infinity
    const asked = request.tokens + request.maxOutputTokens
    request.refused =
      brokenRule(call.prompt) ?? (call.prompt.at(-1)?.role === 'assistant' ? 'it ends on a reply' : undefined)
    if (asked > window) {
      request.refused = `This model's maximum context length is ${window} tokens. However, you requested ${asked} tokens (${request.tokens} in the messages, ${request.maxOutputTokens} in the completion).`
    }
    if (request.refused) throw Object.assign(new Error(request.refused), { statusCode: 400 })
    const script = request.kind === 'chat' ? reply : summary
    const scripted = typeof script === 'function' ? await script(request) : script
    return partsOf(
      typeof scripted === 'string' ? { text: scripted } : scripted,
      request,
      () => `call_${++calls}`,
    )
  }

  const languageModel: CurrentModel = {
    specificationVersion: 'v4',
    provider: SCRIPTED_PROVIDER,
    modelId: name,
    supportedUrls: {},
    async doStream(call) {
      const parts = await answer(call)
      const pull = async (stream: ReadableStreamDefaultController<StreamPart>): Promise<void> => {
        const next = await parts.next()
        if (next.done) stream.close()
        else stream.enqueue(next.value)
      }
      return { stream: new ReadableStream({ pull }) }
    },
    async doGenerate(call) {
      const content: Awaited<ReturnType<CurrentModel['doGenerate']>>['content'] = []
      for await (const part of await answer(call)) {
        if (part.type === 'error') throw part.error
        if (part.type === 'text-delta') content.push({ type: 'text', text: part.delta })
        if (part.type === 'tool-call') content.push(part)
        if (part.type === 'finish')
          return { content, finishReason: part.finishReason, usage: part.usage, warnings: [] }
      }
      throw new Error('The scripted reply did not finish.')
    },
  }
  return { key: name, name, concurrency: 'parallel', ...profile, languageModel, requests }
}

function textOf({ content }: Prompt[number]): string {
  if (typeof content === 'string') return content
  const texts = content.map((part) => {
    if (part.type === 'tool-call') return part.toolName + JSON.stringify(part.input)
    if (part.type !== 'tool-result') return 'text' in part ? part.text : ''
    const value = 'value' in part.output ? part.output.value : ''
    return typeof value === 'string' ? value : JSON.stringify(value)
  })
  return texts.filter(Boolean).join('\n')
}

function describe(
  { prompt, tools = [], maxOutputTokens = 0, abortSignal }: CallOptions,
  count: TokenCounter,
): ScriptedRequest {
  const texts = prompt.map(textOf)
  const kind = texts[0]?.startsWith(FOLD_OPENING)
    ? 'summary'
    : texts[0] === COMPRESS_INSTRUCTIONS
      ? 'compression'
      : 'chat'
  const tokens = [...texts, ...tools.map((tool) => JSON.stringify(tool))].reduce(
    (sum, text) => sum + count(text) + 4,
    3,
  )
  return {
    kind,
    prompt,
    texts,
    toolNames: tools.map((tool) => tool.name),
    tokens,
    maxOutputTokens,
    signal: abortSignal,
  }
}

async function* partsOf(
  reply: ScriptedReply,
  request: ScriptedRequest,
  nextId: () => string,
): AsyncGenerator<StreamPart> {
  const pieces = [reply.text ?? []].flat()
  if (reply.reasoning) {
    yield { type: 'reasoning-start', id: 'r' }
    yield { type: 'reasoning-delta', id: 'r', delta: reply.reasoning }
    yield { type: 'reasoning-end', id: 'r' }
  }
  yield { type: 'text-start', id: 't' }
  for (const delta of pieces) {
    if (reply.pieceDelayMs !== undefined)
      await sleep(reply.pieceDelayMs, undefined, { signal: request.signal })
    yield { type: 'text-delta', id: 't', delta }
  }
  yield { type: 'text-end', id: 't' }
  if (reply.error !== undefined) return yield { type: 'error', error: reply.error }
  for (const { name, input = {}, id = nextId() } of reply.toolCalls ?? []) {
    yield { type: 'tool-call', toolCallId: id, toolName: name, input: JSON.stringify(input) }
  }
  const unified = reply.cutOff ? 'length' : reply.toolCalls?.length ? 'tool-calls' : 'stop'
  const output = Math.ceil(pieces.join('').length / 4)
  yield {
    type: 'finish',
    finishReason: { unified, raw: unified },
    usage: {
      inputTokens: {
        total: request.tokens,
        noCache: request.tokens,
        cacheRead: undefined,
        cacheWrite: undefined,
      },
      outputTokens: { total: output, text: output, reasoning: undefined },
    },
  }
}
