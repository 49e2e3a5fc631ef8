import { createAnthropic } from '@ai-sdk/anthropic'
import { claudeBreakpoints, withCacheMarks } from './cache-marks.ts'
import { errorIn } from './chat-chunk.ts'
import type { Client, ClientSettings, ModelCall } from './client.ts'

export function anthropicClient(settings: ClientSettings, { modelId, options }: ModelCall): Client {
  const { prompt, maxOutputTokens = Infinity } = options
  return {
    model: createAnthropic({ ...settings, fetch: withThinkingInside(maxOutputTokens, settings.fetch) })(
      modelId,
    ),
    options: { ...options, prompt: withCacheMarks(prompt, claudeBreakpoints(prompt), 'anthropic') },
    mend: {
      transform(part, out) {
        if (part.type !== 'error' || !isUnknownEvent(part.error)) out.enqueue(part)
      },
    },
  }
}

/** Gateways add events of their own to the stream, and the client takes each for a failure. */
function isUnknownEvent(error: unknown): boolean {
  if (!(error instanceof Error && error.name === 'AI_TypeValidationError' && 'value' in error)) return false
  const { type } = (error.value ?? {}) as { type?: unknown }
  return !/^(?:content_block|message)_/.test(String(type)) && !errorIn({ data: error.value, isError: false })
}

/** Anthropic takes no smaller budget. */
const SMALLEST_BUDGET = 1024

interface MessagesBody {
  max_tokens: number
  thinking?: { budget_tokens?: number }
}

/**
 * The client adds the thinking budget on top of the output limit, which would overflow a full window (R1). This
 * takes the budget out of the limit instead.
 */
function withThinkingInside(maxOutputTokens: number, send: typeof fetch): typeof fetch {
  return (input, init) => {
    if (typeof init?.body !== 'string' || !init.body.includes('"budget_tokens"')) return send(input, init)
    const body = JSON.parse(init.body) as MessagesBody
    if (body.thinking?.budget_tokens) {
      body.max_tokens = Math.min(body.max_tokens, maxOutputTokens)
      const budget = Math.min(body.thinking.budget_tokens, Math.floor(0.75 * body.max_tokens))
      body.thinking = budget < SMALLEST_BUDGET ? undefined : { ...body.thinking, budget_tokens: budget }
    }
    return send(input, { ...init, body: JSON.stringify(body) })
  }
}
