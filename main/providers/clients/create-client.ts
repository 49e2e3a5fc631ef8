import type { JSONValue } from 'ai'
import type { CallOptions, CurrentModel } from '../../../src/ai-sdk/model.ts'
import type { Feature } from '../../../src/failures/refused-feature.ts'
import { type Endpoint, guardedFetch } from '../endpoint.ts'
import type { Preset } from '../presets.ts'
import { callIdsFor } from './call-ids.ts'
import { withChatStreams } from './chat-stream.ts'
import { type ClientSettings, type Middleware, wrap } from './middleware.ts'
import { blocksAsParagraphs } from './paragraphs.ts'
import { anthropicCaching, openAiCaching, xaiCaching } from './prompt-caching.ts'
import { leadingThinkTag } from './think-tag.ts'
import { withThinkingInside } from './thinking-budget.ts'
import { withoutUnknownEvents } from './unknown-events.ts'
import { wholeAnswers } from './whole-answers.ts'

/** One attempt at one request. */
interface ClientCall extends Pick<CallOptions, 'maxOutputTokens' | 'reasoning'> {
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
  preset: Preset,
  settings: ClientSettings,
  { modelId, refused }: ClientCall,
): Promise<CurrentModel> {
  if (preset.id === 'openrouter') return (await import('./openrouter.ts')).openRouterClient(settings, modelId)
  if (preset.id === 'groq') return (await import('@ai-sdk/groq')).createGroq(settings)(modelId)
  return (await import('./compatible-client.ts')).compatibleClient(preset, settings, modelId, refused)
}

async function vendorClient(
  wire: Exclude<Preset['wire'], 'compatible'>,
  settings: ClientSettings,
  call: ClientCall,
): Promise<CurrentModel> {
  const { modelId, refused, maxOutputTokens = Infinity } = call
  switch (wire) {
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
  }
}

/** Loads the provider's client package, and wraps it in what that provider needs. */
export async function createClient(endpoint: Endpoint, call: ClientCall): Promise<CurrentModel> {
  const { preset, baseUrl, key } = endpoint
  // Without a key of any kind, a client would read one from the environment and send it to this address.
  const settings = { baseURL: baseUrl, apiKey: key ?? '', fetch: guardedFetch(endpoint) }
  const callIds = callIdsFor(preset, call.modelId)
  if (preset.wire === 'compatible') {
    if (call.streams) settings.fetch = withChatStreams(settings)
    return wrap(await chatCompletionsClient(preset, settings, call), callIds, leadingThinkTag)
  }
  const { fetch, asStream } = wholeAnswers(settings)
  const client = await vendorClient(preset.wire, call.streams ? { ...settings, fetch } : settings, call)
  return wrap(client, callIds, asStream)
}
