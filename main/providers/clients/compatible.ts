import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import type { Feature } from '../../../src/failures/refused-feature.ts'
import type { Preset } from '../presets.ts'
import type { Client, ClientSettings, ModelCall } from './client.ts'

/** A chat-completions request. */
interface ChatBody {
  messages: { role: string; content: unknown; [field: string]: unknown }[]
  [field: string]: unknown
}

interface Dialect {
  /** What it is known to refuse, which spares finding it out. */
  refuses?: Feature[]
  /** Where it takes reasoning back. A local server would drop `reasoning_content` in silence. */
  reasoningIn?: 'reasoning' | 'content'
  /** The fields that turn thinking off, where `reasoning_effort` alone does not. */
  withoutThinking?: object
}

const THROUGH_TEMPLATE = { chat_template_kwargs: { enable_thinking: false } }

const DIALECTS: Record<string, Dialect> = {
  deepseek: {
    refuses: ['missing-reasoning-field'],
    withoutThinking: { reasoning_effort: undefined, thinking: { type: 'disabled' } },
  },
  mistral: { refuses: ['reasoning-field', 'stream-options'], reasoningIn: 'content' },
  ollama: { reasoningIn: 'reasoning' },
  llamacpp: { withoutThinking: THROUGH_TEMPLATE },
  vllm: { reasoningIn: 'reasoning', withoutThinking: THROUGH_TEMPLATE },
}

function withThinkingChunk({ content, reasoning_content: thought }: ChatBody['messages'][number]): unknown {
  if (!thought) return content
  const thinking = { type: 'thinking', thinking: [{ type: 'text', text: thought }] }
  return content ? [thinking, { type: 'text', text: content }] : [thinking]
}

function inDialect(body: ChatBody, dialect: Dialect, refused: ReadonlySet<Feature>): ChatBody {
  const refuses = (feature: Feature) => refused.has(feature) || dialect.refuses?.includes(feature)
  const messages = body.messages.map((message) => {
    if (message.role !== 'assistant') return message
    if (refuses('missing-reasoning-field')) return { reasoning_content: '', ...message }
    return {
      ...message,
      ...(dialect.reasoningIn === 'reasoning' && { reasoning: message.reasoning_content }),
      ...(dialect.reasoningIn === 'content' && { content: withThinkingChunk(message) }),
      ...(refuses('reasoning-field') && { reasoning_content: undefined }),
    }
  })
  return {
    ...body,
    messages,
    ...(body.reasoning_effort === 'none' && dialect.withoutThinking),
    ...(refuses('stream-options') && { stream_options: undefined }),
    ...(refuses('max-tokens') && { max_tokens: undefined, max_completion_tokens: body.max_tokens }),
  }
}

/** Chat completions, in the dialect of one provider. */
export function compatibleClient(
  preset: Preset,
  settings: ClientSettings,
  { modelId, options, refused }: ModelCall,
): Client {
  const provider = createOpenAICompatible({
    ...settings,
    name: 'compatible',
    includeUsage: true,
    transformRequestBody: (body) => inDialect(body as ChatBody, DIALECTS[preset.id] ?? {}, refused),
  })
  return { model: provider.chatModel(modelId), options }
}
