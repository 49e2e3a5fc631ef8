// How a chat-completions stream ended, where the compatible client would take half a reply for a whole one.
import type { OpenAICompatibleProviderSettings } from '@ai-sdk/openai-compatible'
import { type Middleware, type StreamPart, transformed } from './client.ts'

type Finish = Extract<StreamPart, { type: 'finish' }>
type RawUsage = Parameters<NonNullable<OpenAICompatibleProviderSettings['convertUsage']>>[0]

export function convertUsage(usage: RawUsage): Finish['usage'] {
  const input = usage?.prompt_tokens ?? undefined
  const details = usage?.prompt_tokens_details
  const deepSeekHits = usage?.prompt_cache_hit_tokens
  const cacheRead = details?.cached_tokens ?? (typeof deepSeekHits === 'number' ? deepSeekHits : undefined)
  // Google counts reasoning in the total but not in the completion.
  const output = Math.max(usage?.completion_tokens ?? 0, (usage?.total_tokens ?? 0) - (input ?? Infinity))
  const reasoning = usage?.completion_tokens_details?.reasoning_tokens ?? undefined
  return {
    inputTokens: {
      total: input,
      noCache: undefined,
      cacheRead,
      cacheWrite: details?.cache_write_tokens ?? undefined,
    },
    outputTokens: { total: usage ? output : undefined, text: undefined, reasoning },
  }
}

/** The first two are Mistral's, and OpenRouter shares `error`. The last is DeepSeek's. */
const UNFINISHED = new Map<string | undefined, Finish['finishReason']['unified']>([
  ['model_length', 'length'],
  ['error', 'error'],
  ['insufficient_system_resource', 'error'],
])

export const vendorFinishReasons: Middleware = {
  wrapStream: async ({ doStream }) =>
    transformed(await doStream(), {
      transform(part, out) {
        if (part.type !== 'finish') return out.enqueue(part)
        const { raw, unified } = part.finishReason
        out.enqueue({ ...part, finishReason: { raw, unified: UNFINISHED.get(raw) ?? unified } })
      },
    }),
}

type GroqChunk = { x_groq?: { usage?: RawUsage; error?: string | null } | null } | undefined

/** Groq reports usage, and why it stopped early, in a field of its own. */
export const groqEnding: Middleware = {
  transformParams: async ({ params }) => ({ ...params, includeRawChunks: true }),
  async wrapStream({ doStream }) {
    let usage: RawUsage
    return transformed(await doStream(), {
      transform(part, out) {
        if (part.type !== 'raw')
          return out.enqueue(part.type === 'finish' && usage ? { ...part, usage: convertUsage(usage) } : part)
        const stated = (part.rawValue as GroqChunk)?.x_groq
        usage = stated?.usage ?? usage
        if (stated?.error) out.enqueue({ type: 'error', error: { message: stated.error } })
      },
    })
  },
}
