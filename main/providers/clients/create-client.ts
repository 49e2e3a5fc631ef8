import { type Endpoint, guardedFetch } from '../endpoint.ts'
import { acceptableCalls } from './call-ids.ts'
import { type CallOptions, type Client, type Middleware, transformed, wrap } from './client.ts'
import { type Concession, conceding } from './concessions.ts'
import { anthropicCaching, openAiCaching } from './prompt-caching.ts'

function withOptions(providerOptions: CallOptions['providerOptions']): Middleware {
  return {
    transformParams: async ({ params }) => ({
      ...params,
      providerOptions: { ...providerOptions, ...params.providerOptions },
    }),
  }
}

/** The SDK prints warnings to the console, and some of them quote the conversation. */
const withoutWarnings: Middleware = {
  wrapGenerate: async ({ doGenerate }) => ({ ...(await doGenerate()), warnings: [] }),
  wrapStream: async ({ doStream }) =>
    transformed(await doStream(), {
      transform: (part, out) => out.enqueue(part.type === 'stream-start' ? { ...part, warnings: [] } : part),
    }),
}

const THINKS = /gemini-(?:2\.5|[3-9]|(?:flash|pro)-latest)/

async function vendorClient(endpoint: Endpoint, modelId: string, conceded: Set<Concession>): Promise<Client> {
  // Without a key of any kind, a client would read one from the environment and send it to this address.
  const settings = { baseURL: endpoint.baseUrl, apiKey: endpoint.key ?? '', fetch: guardedFetch(endpoint) }
  switch (endpoint.preset.wire) {
    case 'openai': {
      const { createOpenAI } = await import('@ai-sdk/openai')
      // Nothing is kept at OpenAI, so reasoning comes back encrypted and is replayed from here.
      const middleware = withOptions({ openai: { store: false } })
      return wrap(createOpenAI(settings).responses(modelId), middleware, openAiCaching(conceded))
    }
    case 'anthropic': {
      const { createAnthropic } = await import('@ai-sdk/anthropic')
      return wrap(createAnthropic(settings)(modelId), anthropicCaching)
    }
    case 'google': {
      const { createGoogle } = await import('@ai-sdk/google')
      const middleware = THINKS.test(modelId)
        ? withOptions({ google: { thinkingConfig: { includeThoughts: true } } })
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
  return wrap(
    client,
    withoutWarnings,
    acceptableCalls(endpoint.preset, modelId),
    conceding(applied, remembered),
  )
}
