import { createOpenAICompatible, type OpenAICompatibleProviderSettings } from '@ai-sdk/openai-compatible'
import type { Preset } from '../presets.ts'
import { type Client, wrap } from './client.ts'
import type { Concession } from './concessions.ts'
import { type ChatBody, openRouterBody, reasoningDetails } from './openrouter.ts'
import { leadingThinkTag } from './think-tag.ts'

/** What the providers are known to refuse or demand, which spares finding it out. */
const KNOWN: Record<string, Concession> = {
  deepseek: 'always-reasoning-field',
  groq: 'no-reasoning-field',
  mistral: 'no-reasoning-field',
}

function concedeBody(body: ChatBody, has: (concession: Concession) => boolean): ChatBody {
  const messages = body.messages.map((message) => {
    if (message.role !== 'assistant') return message
    if (has('always-reasoning-field')) return { reasoning_content: '', ...message }
    return has('no-reasoning-field') ? { ...message, reasoning_content: undefined } : message
  })
  return {
    ...body,
    messages,
    ...(has('no-stream-options') && { stream_options: undefined }),
    ...(has('max-completion-tokens') && { max_tokens: undefined, max_completion_tokens: body.max_tokens }),
  }
}

const convertUsage: OpenAICompatibleProviderSettings['convertUsage'] = (usage) => {
  const input = usage?.prompt_tokens ?? undefined
  const details = usage?.prompt_tokens_details
  const deepSeekHits = usage?.prompt_cache_hit_tokens
  const cacheRead = details?.cached_tokens ?? (typeof deepSeekHits === 'number' ? deepSeekHits : undefined)
  // xAI counts reasoning in the total but not in the completion.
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

/** Chat completions, in the dialect of one provider. */
export function compatibleClient(
  preset: Preset,
  settings: Pick<OpenAICompatibleProviderSettings, 'baseURL' | 'apiKey' | 'fetch'>,
  modelId: string,
  conceded: ReadonlySet<Concession>,
): Client {
  const isOpenRouter = preset.id === 'openrouter'
  const has = (concession: Concession) => conceded.has(concession) || KNOWN[preset.id] === concession
  const provider = createOpenAICompatible({
    ...settings,
    name: 'compatible',
    includeUsage: true,
    convertUsage,
    transformRequestBody(original) {
      const body = concedeBody(original as ChatBody, has)
      return isOpenRouter ? openRouterBody(body) : body
    },
  })
  return wrap(provider.chatModel(modelId), leadingThinkTag, isOpenRouter ? reasoningDetails : {})
}
