import { createOpenRouter } from '@openrouter/ai-sdk-provider'
import { type CurrentModel, transformed } from '../../../src/ai-sdk/model.ts'
import { type ClientSettings, type Middleware, wrap } from './middleware.ts'
import { openRouterCaching } from './prompt-caching.ts'

const effortAsOption: Middleware = {
  async transformParams({ params }) {
    if (!params.reasoning || params.reasoning === 'provider-default') return params
    const openrouter = { reasoning: { effort: params.reasoning }, ...params.providerOptions?.openrouter }
    return { ...params, providerOptions: { ...params.providerOptions, openrouter } }
  },
}

/**
 * The client hangs the upstream model's signed reasoning on a tool call, which goes back with every later request. As a
 * reasoning part, it goes back only while its signature holds (R2).
 */
const detailsAsReasoning: Middleware = {
  wrapStream: async ({ doStream }) =>
    transformed(await doStream(), {
      transform(part, out) {
        if (part.type === 'tool-call' || part.type === 'reasoning-end')
          return out.enqueue({ ...part, providerMetadata: undefined })
        const details = part.type === 'finish' && part.providerMetadata?.openrouter?.reasoning_details
        if (Array.isArray(details) && details.length > 0) {
          const providerMetadata = { openrouter: { reasoning_details: details } }
          out.enqueue({ type: 'reasoning-start', id: 'details' })
          out.enqueue({ type: 'reasoning-end', id: 'details', providerMetadata })
        }
        out.enqueue(part)
      },
    }),
}

export function openRouterClient(settings: ClientSettings, modelId: string): CurrentModel {
  // Left on, this would drop the middle of a long request in silence.
  const extraBody = { plugins: [{ id: 'context-compression', enabled: false }] }
  const client = createOpenRouter({ ...settings, extraBody }).chat(modelId)
  return wrap(client, effortAsOption, openRouterCaching, detailsAsReasoning)
}
