import { transformed } from '../../../src/ai-sdk/model.ts'
import { errorIn } from './chat-chunk.ts'
import type { Middleware } from './middleware.ts'

const CARRIES_CONTENT = /^(?:content_block|message)_/

function isUnknownEvent(error: unknown): boolean {
  if (!(error instanceof Error && error.name === 'AI_TypeValidationError' && 'value' in error)) return false
  const { type } = (error.value ?? {}) as { type?: unknown }
  return !CARRIES_CONTENT.test(String(type)) && !errorIn({ data: error.value, isError: false })
}

/** Gateways add events of their own to Anthropic's stream, and its client takes each for a failure. */
export const withoutUnknownEvents: Middleware = {
  wrapStream: async ({ doStream }) =>
    transformed(await doStream(), {
      transform(part, out) {
        if (part.type !== 'error' || !isUnknownEvent(part.error)) out.enqueue(part)
      },
    }),
}
