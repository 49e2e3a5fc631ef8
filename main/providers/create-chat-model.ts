import type { ModelProfile } from '../../src/budget/model-profile.ts'
import type { ChatModel } from '../models/chat-model.ts'
import { loadPrice, type Price } from './catalogue.ts'
import type { Client } from './clients/client.ts'
import type { Concession } from './clients/concessions.ts'
import type { Endpoint } from './endpoint.ts'
import type { Preset } from './presets.ts'
import type { ServedModel } from './served-model.ts'

/** Claude signs its reasoning against all that precedes it, and DeepSeek wants back all that led to a tool call. */
function reasoningReplayOf(preset: Preset, modelId: string): ModelProfile['reasoningReplay'] {
  if (preset.wire === 'anthropic' || /claude/i.test(modelId)) return 'same-prefix'
  const isDeepSeek = preset.id === 'deepseek' || (!preset.local && /deepseek/i.test(modelId))
  return isDeepSeek ? 'tool-rounds' : 'current-turn'
}

/** Loads nothing until the model is called, and reads the key anew for each call. */
export function createChatModel(
  server: Omit<Endpoint, 'key'>,
  model: ServedModel,
  readKey: () => Promise<string | undefined>,
): ChatModel {
  const { preset, baseUrl } = server
  const conceded = new Set<Concession>()
  let price: Price | undefined

  async function client(): Promise<Client> {
    const { createClient } = await import('./clients/create-client.ts')
    price ??= await loadPrice(server, model.id)
    return createClient({ ...server, key: await readKey() }, model.id, conceded)
  }

  return {
    key: `${baseUrl} ${model.id}`,
    name: model.id,
    window: model.window,
    windowSource: model.windowSource,
    maxOutput: model.maxOutput,
    reasoningReplay: reasoningReplayOf(preset, model.id),
    concurrency: preset.keyVariable ? 'parallel' : model.concurrency,
    toolCalling: model.toolCalling ?? (preset.keyVariable ? true : undefined),
    costOf: (usage) => price?.(usage),
    languageModel: {
      specificationVersion: 'v4',
      provider: preset.id,
      modelId: model.id,
      supportedUrls: {},
      doGenerate: async (options) => (await client()).doGenerate(options),
      doStream: async (options) => (await client()).doStream(options),
    },
  }
}
