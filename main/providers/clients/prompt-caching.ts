import { createHash } from 'node:crypto'
import { claudeBreakpoints, gptBreakpoints } from './cache-breakpoints.ts'
import type { Middleware, Prompt } from './client.ts'
import type { Concession } from './concessions.ts'

export const anthropicCaching: Middleware = {
  async transformParams({ params }) {
    const marked = claudeBreakpoints(params.prompt)
    const providerOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } }
    return {
      ...params,
      prompt: params.prompt.map((message, at) =>
        marked.has(at) ? { ...message, providerOptions } : message,
      ),
    }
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

export function openAiCaching(conceded: ReadonlySet<Concession>): Middleware {
  return {
    async transformParams({ params, model }) {
      if (conceded.has('no-cache-breakpoints')) return params
      const marked = gptBreakpoints(model.modelId, params.prompt)
      const prompt = params.prompt.map((message, at) =>
        marked.has(at) ? withGptBreakpoint(message) : message,
      )
      return { ...params, prompt }
    },
  }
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
