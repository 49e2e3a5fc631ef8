import { createOpenAICompatible, type OpenAICompatibleProviderSettings } from '@ai-sdk/openai-compatible'
import type { Preset } from '../presets.ts'
import { type Client, type Middleware, wrap } from './client.ts'
import type { Concession } from './concessions.ts'
import { type ChatBody, openRouterBody, reasoningDetails } from './openrouter.ts'
import { convertUsage, groqEnding, vendorFinishReasons } from './stream-ending.ts'
import { leadingThinkTag } from './think-tag.ts'

interface Dialect {
  /** What it is known to refuse, demand or have deprecated, which spares finding it out. */
  known?: Concession[]
  /** Where it takes reasoning back. A local server would drop `reasoning_content` in silence. */
  reasoningIn?: 'reasoning' | 'content'
  middleware?: Middleware
}

const DIALECTS: Record<string, Dialect> = {
  openrouter: { known: ['max-completion-tokens'], middleware: reasoningDetails },
  deepseek: { known: ['always-reasoning-field'] },
  groq: {
    known: ['no-reasoning-field', 'max-completion-tokens'],
    reasoningIn: 'reasoning',
    middleware: groqEnding,
  },
  mistral: { known: ['no-reasoning-field', 'no-stream-options'], reasoningIn: 'content' },
  ollama: { reasoningIn: 'reasoning' },
  vllm: { reasoningIn: 'reasoning' },
}

function withThinkingChunk({ content, reasoning_content: thought }: ChatBody['messages'][number]): unknown {
  if (!thought) return content
  const thinking = { type: 'thinking', thinking: [{ type: 'text', text: thought }] }
  return content ? [thinking, { type: 'text', text: content }] : [thinking]
}

function inDialect(body: ChatBody, dialect: Dialect, conceded: ReadonlySet<Concession>): ChatBody {
  const has = (concession: Concession) => conceded.has(concession) || dialect.known?.includes(concession)
  const messages = body.messages.map((message) => {
    if (message.role !== 'assistant') return message
    if (has('always-reasoning-field')) return { reasoning_content: '', ...message }
    return {
      ...message,
      ...(dialect.reasoningIn === 'reasoning' && { reasoning: message.reasoning_content }),
      ...(dialect.reasoningIn === 'content' && { content: withThinkingChunk(message) }),
      ...(has('no-reasoning-field') && { reasoning_content: undefined }),
    }
  })
  return {
    ...body,
    messages,
    ...(has('no-stream-options') && { stream_options: undefined }),
    ...(has('max-completion-tokens') && { max_tokens: undefined, max_completion_tokens: body.max_tokens }),
  }
}

/** Chat completions, in the dialect of one provider. */
export function compatibleClient(
  preset: Preset,
  settings: Pick<OpenAICompatibleProviderSettings, 'baseURL' | 'apiKey' | 'fetch'>,
  modelId: string,
  conceded: ReadonlySet<Concession>,
): Client {
  const dialect = DIALECTS[preset.id] ?? {}
  const provider = createOpenAICompatible({
    ...settings,
    name: 'compatible',
    includeUsage: true,
    convertUsage,
    transformRequestBody(original) {
      const body = inDialect(original as ChatBody, dialect, conceded)
      return preset.id === 'openrouter' ? openRouterBody(body) : body
    },
  })
  return wrap(provider.chatModel(modelId), leadingThinkTag, vendorFinishReasons, dialect.middleware ?? {})
}
