import { createHash } from 'node:crypto'
import type { Prompt } from '../../../src/ai-sdk/model.ts'
import { claudeBreakpoints, gptBreakpoints } from './cache-breakpoints.ts'
import type { Middleware } from './middleware.ts'

function withCacheMarks(prompt: Prompt, marked: Set<number>, provider: string): Prompt {
  const providerOptions = { [provider]: { cacheControl: { type: 'ephemeral' } } }
  return prompt.map((message, at) => (marked.has(at) ? { ...message, providerOptions } : message))
}

export const anthropicCaching: Middleware = {
  transformParams: async ({ params }) => ({
    ...params,
    prompt: withCacheMarks(params.prompt, claudeBreakpoints(params.prompt), 'anthropic'),
  }),
}

/** OpenRouter turns Claude's kind of mark into GPT's. */
export const openRouterCaching: Middleware = {
  async transformParams({ params, model: { modelId } }) {
    // Its client marks every result of a tool message, and Claude takes four marks in all.
    const prompt = params.prompt.flatMap((message): Prompt =>
      message.role === 'tool' ? message.content.map((part) => ({ ...message, content: [part] })) : [message],
    )
    const marked = modelId.includes('anthropic/')
      ? claudeBreakpoints(prompt)
      : gptBreakpoints(modelId, prompt)
    return { ...params, prompt: withCacheMarks(prompt, marked, 'openrouter') }
  },
}

function withGptBreakpoint(message: Prompt[number]): Prompt[number] {
  const providerOptions = { openai: { promptCacheBreakpoint: { mode: 'explicit' } } }
  if (message.role !== 'user') return { ...message, providerOptions }
  const last = message.content.length - 1
  return {
    ...message,
    content: message.content.map((part, at) => (at === last ? { ...part, providerOptions } : part)),
  }
}

export const openAiCaching: Middleware = {
  async transformParams({ params, model }) {
    const marked = gptBreakpoints(model.modelId, params.prompt)
    const prompt = params.prompt.map((message, at) => (marked.has(at) ? withGptBreakpoint(message) : message))
    return { ...params, prompt }
  },
}

/** Each of xAI's servers has its own cache. Requests that open alike get one id, which takes them to one server. */
export const xaiCaching: Middleware = {
  async transformParams({ params }) {
    const opening = params.prompt.find((message) => message.role === 'user')
    const text = opening?.content.find((part) => part.type === 'text')?.text ?? ''
    const promptCacheKey = createHash('sha256').update(text).digest('hex').slice(0, 32)
    const xai = { promptCacheKey, ...params.providerOptions?.xai }
    return { ...params, providerOptions: { ...params.providerOptions, xai } }
  },
}
