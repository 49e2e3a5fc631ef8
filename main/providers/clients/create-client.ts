import type { JSONValue } from 'ai'
import type { Feature } from '../../../src/failures/refused-feature.ts'
import { type Endpoint, guardedFetch } from '../endpoint.ts'
import { callIdsFor } from './call-ids.ts'
import { withChatStreams } from './chat-stream.ts'
import { type CallOptions, type Client, type ClientSettings, type Middleware, wrap } from './client.ts'
import { blocksAsParagraphs } from './paragraphs.ts'
import { anthropicCaching, openAiCaching, xaiCaching } from './prompt-caching.ts'
import { leadingThinkTag } from './think-tag.ts'
import { withThinkingInside } from './thinking-budget.ts'
import { withoutUnknownEvents } from './unknown-events.ts'

/** One attempt at one request. */
export interface ClientCall extends Pick<CallOptions, 'maxOutputTokens' | 'reasoning'> {
  modelId: string
  streams: boolean
  /** What the server is known to refuse. */
  refused: ReadonlySet<Feature>
}

/** The caller's own options come first. */
function withOptions(provider: string, defaults: Record<string, JSONValue | undefined>): Middleware {
  return {
    async transformParams({ params }) {
      const options = { ...defaults, ...params.providerOptions?.[provider] }
      return { ...params, providerOptions: { ...params.providerOptions, [provider]: options } }
    },
  }
}

const THINKS = /gemini-(?:2\.5|[3-9]|(?:flash|pro)-latest)/

async function chatCompletionsClient(
  { preset }: Endpoint,
  settings: ClientSettings,
  { modelId, refused }: ClientCall,
): Promise<Client> {
  if (preset.id === 'openrouter') return (await import('./openrouter.ts')).openRouterClient(settings, modelId)
  if (preset.id === 'groq') return (await import('@ai-sdk/groq')).createGroq(settings)(modelId)
  return (await import('./compatible-client.ts')).compatibleClient(preset, settings, modelId, refused)
}

async function vendorClient(endpoint: Endpoint, call: ClientCall): Promise<Client> {
  const { modelId, refused, maxOutputTokens = Infinity } = call
  // Without a key of any kind, a client would read one from the environment and send it to this address.
  const settings = { baseURL: endpoint.baseUrl, apiKey: endpoint.key ?? '', fetch: guardedFetch(endpoint) }
  switch (endpoint.preset.wire) {
    case 'openai': {
      const { createOpenAI } = await import('@ai-sdk/openai')
      // Nothing is kept at OpenAI, so reasoning comes back encrypted and is replayed from here.
      const options = withOptions('openai', {
        store: false,
        reasoningSummary: refused.has('reasoning-summary') ? null : 'auto',
      })
      const caching = refused.has('cache-breakpoints') ? {} : openAiCaching
      return wrap(createOpenAI(settings).responses(modelId), options, caching, blocksAsParagraphs)
    }
    case 'xai': {
      const { createXai } = await import('@ai-sdk/xai')
      return wrap(createXai(settings).responses(modelId), withOptions('xai', { store: false }), xaiCaching)
    }
    case 'anthropic': {
      const { createAnthropic } = await import('@ai-sdk/anthropic')
      const fetch = withThinkingInside(maxOutputTokens, settings.fetch)
      return wrap(createAnthropic({ ...settings, fetch })(modelId), anthropicCaching, withoutUnknownEvents)
    }
    case 'google': {
      const { createGoogle } = await import('@ai-sdk/google')
      const thoughts = withOptions('google', { thinkingConfig: { includeThoughts: true } })
      return wrap(
        createGoogle(settings)(modelId),
        THINKS.test(modelId) && call.reasoning !== 'none' ? thoughts : {},
      )
    }
    case 'compatible': {
      const fetch = call.streams ? withChatStreams(settings) : settings.fetch
      return wrap(await chatCompletionsClient(endpoint, { ...settings, fetch }, call), leadingThinkTag)
    }
  }
}

/** Loads the provider's client package, and wraps it in what that provider needs. */
export async function createClient(endpoint: Endpoint, call: ClientCall): Promise<Client> {
  return wrap(await vendorClient(endpoint, call), callIdsFor(endpoint.preset, call.modelId))
}
