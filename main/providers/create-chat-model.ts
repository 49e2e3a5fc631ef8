import { type CallOptions, reasoningReplayOf, transformed } from '../../src/ai-sdk/model.ts'
import type { Feature } from '../../src/failures/refused-feature.ts'
import type { ChatModel } from '../models/chat-model.ts'
import { isOnPrivateNetwork } from './address.ts'
import { loadPrice, type Price } from './catalogue.ts'
import { Workarounds } from './clients/workarounds.ts'
import type { Endpoint } from './endpoint.ts'
import { isOllamaCloud } from './loaded-windows.ts'
import type { ServedModel } from './served-model.ts'

/** Loads nothing until the model is called, and reads the key anew for each call. */
export function createChatModel(
  server: Omit<Endpoint, 'key'>,
  model: ServedModel,
  readKey: () => Promise<string | undefined>,
  workarounds = new Workarounds(),
): ChatModel {
  const { preset, baseUrl } = server
  if (model.toolCalling ?? preset.keyVariable) workarounds.trustTools()
  let price: Price | undefined

  async function client(
    { maxOutputTokens, reasoning }: CallOptions,
    refused: ReadonlySet<Feature>,
    streams: boolean,
  ) {
    const { createClient } = await import('./clients/create-client.ts')
    price ??= await loadPrice(server, model.id)
    return createClient(
      { ...server, key: await readKey() },
      { modelId: model.id, maxOutputTokens, reasoning, refused, streams },
    )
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
    get toolCalling() {
      return !workarounds.refusesTools && (model.toolCalling ?? true)
    },
    temperature: model.temperature,
    reasoningEffort: model.reasoningEffort,
    local: !preset.keyVariable && isOnPrivateNetwork(baseUrl) && !isOllamaCloud(model.id),
    costOf: (usage) => price?.(usage),
    languageModel: {
      specificationVersion: 'v4',
      provider: preset.id,
      modelId: model.id,
      supportedUrls: {},
      async doGenerate(given) {
        const { result, warnings } = await workarounds.call(given, async (call, refused) =>
          (await client(call, refused, false)).doGenerate(call),
        )
        return { ...result, warnings: warnings(result.warnings) }
      },
      async doStream(given) {
        const { result, warnings } = await workarounds.call(given, async (call, refused) =>
          (await client(call, refused, true)).doStream(call),
        )
        return transformed(result, {
          transform: (part, out) =>
            out.enqueue(part.type === 'stream-start' ? { ...part, warnings: warnings(part.warnings) } : part),
        })
      },
    },
  }
}
