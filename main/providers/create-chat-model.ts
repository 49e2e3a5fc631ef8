import { reasoningReplayOf } from '../../src/ai-sdk/model.ts'
import type { ChatModel } from '../models/chat-model.ts'
import { loadPrice, type Price } from './catalogue.ts'
import type { Client } from './clients/client.ts'
import type { Concession } from './clients/concessions.ts'
import type { Endpoint } from './endpoint.ts'
import type { ServedModel } from './served-model.ts'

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
    // A local server's chat template drops the reasoning of finished turns.
    reasoningReplay: preset.local ? 'current-turn' : reasoningReplayOf(preset.id, model.id),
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
