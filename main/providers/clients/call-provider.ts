import { type CurrentModel, type StreamResult, transformed } from '../../../src/ai-sdk/model.ts'
import { type Endpoint, guardedFetch } from '../endpoint.ts'
import type { Preset } from '../presets.ts'
import { withCallIdsFor } from './call-ids.ts'
import { withChatStreams } from './chat-stream.ts'
import { type Client, type ClientSettings, type ModelCall, withDefaults } from './client.ts'
import { leadingThinkTag } from './think-tag.ts'
import { streamOrWhole } from './whole-answers.ts'

const GOOGLE_THINKS = /gemini-(?:2\.5|[3-9]|(?:flash|pro)-latest)/

/** Only the package of the provider that is called is loaded. */
async function clientOf(preset: Preset, settings: ClientSettings, given: ModelCall): Promise<Client> {
  const { modelId } = given
  const options = { ...given.options, prompt: withCallIdsFor(preset, modelId, given.options.prompt) }
  const call = { ...given, options }
  switch (preset.wire) {
    case 'openai':
      return (await import('./openai.ts')).openAiClient(settings, call)
    case 'anthropic':
      return (await import('./anthropic.ts')).anthropicClient(settings, call)
    case 'xai':
      return (await import('./xai.ts')).xaiClient(settings, call)
    case 'google': {
      const model = (await import('@ai-sdk/google')).createGoogle(settings)(modelId)
      if (!GOOGLE_THINKS.test(modelId) || options.reasoning === 'none') return { model, options }
      return {
        model,
        options: withDefaults(options, 'google', { thinkingConfig: { includeThoughts: true } }),
      }
    }
    case 'compatible':
      if (preset.id === 'openrouter')
        return (await import('./openrouter.ts')).openRouterClient(settings, call)
      if (preset.id === 'groq')
        return { model: (await import('@ai-sdk/groq')).createGroq(settings)(modelId), options }
      return (await import('./compatible.ts')).compatibleClient(preset, settings, call)
  }
}

function settingsOf(endpoint: Endpoint): ClientSettings {
  // Without a key of any kind, a client would read one from the environment and send it to this address.
  return { baseURL: endpoint.baseUrl, apiKey: endpoint.key ?? '', fetch: guardedFetch(endpoint) }
}

export async function generate(
  endpoint: Endpoint,
  call: ModelCall,
): Promise<Awaited<ReturnType<CurrentModel['doGenerate']>>> {
  const { model, options } = await clientOf(endpoint.preset, settingsOf(endpoint), call)
  return model.doGenerate(options)
}

export async function stream(endpoint: Endpoint, call: ModelCall): Promise<StreamResult> {
  const settings = settingsOf(endpoint)
  const connect = (fetch: ClientSettings['fetch']) => clientOf(endpoint.preset, { ...settings, fetch }, call)
  if (endpoint.preset.wire !== 'compatible') return streamOrWhole(settings, connect)
  const { model, options, mend } = await connect(withChatStreams(settings))
  return transformed(transformed(await model.doStream(options), mend), leadingThinkTag())
}
