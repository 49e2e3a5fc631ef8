import type { Usage } from '../../src/history/item.ts'
import type { Endpoint } from './endpoint.ts'
import { withFamilyWindow } from './model-families.ts'
import type { ServedModel } from './served-model.ts'

type Address = Pick<Endpoint, 'preset' | 'baseUrl'>

// The data ships inside the package. Its updater, which would use the network, is never started.
const load = () => import('@pydantic/genai-prices')

/** From GPT-5 on, this much of the advertised window is for output alone. */
const OPENAI_OUTPUT_SHARE = 128_000
/** The catalogue files the ChatGPT variants under their larger namesakes. */
const GPT_CHAT = /^gpt-5[.\d]*-chat/
const GPT_CHAT_WINDOW = 128_000

/** Fills in the windows that a server did not state. Not for local servers, which choose their own. */
export async function withCatalogueWindows(
  { preset }: Address,
  models: ServedModel[],
): Promise<ServedModel[]> {
  if (models.every((model) => model.window)) return models
  const { calcPrice } = await load()
  return models.map((model) => {
    const known = model.window
      ? undefined
      : calcPrice({}, model.id, { providerId: preset.catalogueId })?.model
    if (!known?.context_window) return withFamilyWindow(model, preset.id)
    const total = GPT_CHAT.test(model.id) ? GPT_CHAT_WINDOW : known.context_window
    const isSplit = /^gpt-[5-9]/.test(known.id) && total >= 400_000
    return { ...model, window: isSplit ? total - OPENAI_OUTPUT_SHARE : total, windowSource: 'catalogue' }
  })
}

export type Price = (usage: Usage) => number | undefined

/** List prices, for a provider that the catalogue knows by its preset or address. */
export async function loadPrice({ preset, baseUrl }: Address, modelId: string): Promise<Price | undefined> {
  if (!preset.catalogueId && !baseUrl.startsWith('https:')) return undefined
  const { calcPrice, findProvider } = await load()
  const provider = findProvider(
    preset.catalogueId ? { providerId: preset.catalogueId } : { providerApiUrl: baseUrl },
  )
  if (!provider) return undefined
  return ({ input, output, cacheRead = 0, cacheWrite = 0 }) => {
    const usage = {
      input_tokens: input,
      output_tokens: output,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
    }
    try {
      return calcPrice(usage, modelId, { providerId: provider.id })?.total_price
    } catch {
      // The reported counts contradict each other.
      return undefined
    }
  }
}
