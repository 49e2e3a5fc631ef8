import { reasoningReplayOf, transformed } from '../../src/ai-sdk/model.ts'
import type { ChatModel } from '../models/chat-model.ts'
import { isOnPrivateNetwork } from './address.ts'
import { loadPrice, type Price } from './catalogue.ts'
import { Workarounds } from './clients/workarounds.ts'
import type { Endpoint } from './endpoint.ts'
import { isOllamaCloud } from './loaded-windows.ts'
import type { ServedModel } from './served-model.ts'

const loadClients = () => import('./clients/call-provider.ts')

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

  async function prepare(): Promise<Endpoint> {
    price ??= await loadPrice(server, model.id)
    return { ...server, key: await readKey() }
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
        const [{ generate }, endpoint] = await Promise.all([loadClients(), prepare()])
        const { result, warnings } = await workarounds.call(given, (options, refused) =>
          generate(endpoint, { modelId: model.id, options, refused }),
        )
        return { ...result, warnings: warnings(result.warnings) }
      },
      async doStream(given) {
        const [{ stream }, endpoint] = await Promise.all([loadClients(), prepare()])
        const { result, warnings } = await workarounds.call(given, (options, refused) =>
          stream(endpoint, { modelId: model.id, options, refused }),
        )
        return transformed(result, {
          transform: (part, out) =>
            out.enqueue(part.type === 'stream-start' ? { ...part, warnings: warnings(part.warnings) } : part),
        })
      },
    },
  }
}
