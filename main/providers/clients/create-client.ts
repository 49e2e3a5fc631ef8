import type { JSONValue } from 'ai'
import { type Endpoint, guardedFetch } from '../endpoint.ts'
import { callIdsFor } from './call-ids.ts'
import { type Client, type Middleware, wrap } from './client.ts'
import { type Concession, conceding } from './concessions.ts'
import { blocksAsParagraphs } from './paragraphs.ts'
import { anthropicCaching, openAiCaching, xaiCaching } from './prompt-caching.ts'

/** The caller's own options come first. */
function withOptions(provider: string, defaults: () => Record<string, JSONValue | undefined>): Middleware {
  return {
    async transformParams({ params }) {
      const options = { ...defaults(), ...params.providerOptions?.[provider] }
      return { ...params, providerOptions: { ...params.providerOptions, [provider]: options } }
    },
  }
}

const THINKS = /gemini-(?:2\.5|[3-9]|(?:flash|pro)-latest)/

async function vendorClient(endpoint: Endpoint, modelId: string, conceded: Set<Concession>): Promise<Client> {
  // Without a key of any kind, a client would read one from the environment and send it to this address.
  const settings = { baseURL: endpoint.baseUrl, apiKey: endpoint.key ?? '', fetch: guardedFetch(endpoint) }
  switch (endpoint.preset.wire) {
    case 'openai': {
      const { createOpenAI } = await import('@ai-sdk/openai')
      // Nothing is kept at OpenAI, so reasoning comes back encrypted and is replayed from here.
      const options = withOptions('openai', () => ({
        store: false,
        reasoningSummary: conceded.has('no-reasoning-summary') ? undefined : 'auto',
      }))
      return wrap(
        createOpenAI(settings).responses(modelId),
        options,
        openAiCaching(conceded),
        blocksAsParagraphs,
      )
    }
    case 'xai': {
      const { createXai } = await import('@ai-sdk/xai')
      const options = withOptions('xai', () => ({ store: false }))
      return wrap(createXai(settings).responses(modelId), options, xaiCaching)
    }
    case 'anthropic': {
      const { createAnthropic } = await import('@ai-sdk/anthropic')
      return wrap(createAnthropic(settings)(modelId), anthropicCaching)
    }
    case 'google': {
      const { createGoogle } = await import('@ai-sdk/google')
      const middleware = THINKS.test(modelId)
        ? withOptions('google', () => ({ thinkingConfig: { includeThoughts: true } }))
        : {}
      return wrap(createGoogle(settings)(modelId), middleware)
    }
    case 'compatible': {
      const { compatibleClient } = await import('./compatible-client.ts')
      return compatibleClient(endpoint.preset, settings, modelId, conceded)
    }
  }
}

/** Loads the provider's client package, and wraps it in what that provider needs. It serves one call. */
export async function createClient(
  endpoint: Endpoint,
  modelId: string,
  remembered: Set<Concession>,
): Promise<Client> {
  const applied = new Set(remembered)
  const client = await vendorClient(endpoint, modelId, applied)
  return wrap(client, callIdsFor(endpoint.preset, modelId), conceding(applied, remembered))
}
