import { PleatError } from '../../src/failures/failure.ts'
import type { ChatModel } from '../models/chat-model.ts'
import { parseAddress } from './address.ts'
import { withCatalogueWindows } from './catalogue.ts'
import { createChatModel } from './create-chat-model.ts'
import type { Endpoint } from './endpoint.ts'
import { environmentKey, parseKey } from './keys.ts'
import { listModels } from './list-models.ts'
import { loadIfUnknown } from './loaded-windows.ts'
import { networkFetch } from './network.ts'
import { presetAt, presetById } from './presets.ts'
import { type Listing, type ServedModel, servedModel, withSettings } from './served-model.ts'

/** A model on a server, named by its address. */
export interface OpenAiCompatibleOptions {
  baseUrl: string
  /** May be left out when the server has only one. */
  model?: string
  /** Left out, it comes from the server or else the catalogue. */
  window?: number
  maxOutput?: number
  /** Where the key and the proxy are read from. Default: `process.env`. */
  env?: Record<string, string | undefined>
  fetch?: typeof fetch
}

const TIMEOUT_MS = 5000
const NAMES_SHOWN = 20

function pick({ models, localKind }: Listing, name: string | undefined): ServedModel {
  const [only] = models.length === 1 ? models : []
  if (!name) {
    if (only) return only
    const names = models
      .slice(0, NAMES_SHOWN)
      .map((model) => model.id)
      .join(', ')
    throw new PleatError('invalid-input', `Name a model. The server lists ${names || 'none'}.`)
  }
  // Ollama adds a tag to a bare name, and llama.cpp serves its one model under any name.
  const listed =
    models.find(({ id }) => id === name || id === `${name}:latest`) ??
    (localKind === 'llamacpp' ? only : undefined)
  return { ...(listed ?? servedModel(name)), id: name }
}

async function discover(given: Endpoint, { model: name, window }: OpenAiCompatibleOptions) {
  const listing = await listModels(given, TIMEOUT_MS).catch((error: unknown): Listing => {
    if (!name) throw error
    return { baseUrl: given.baseUrl, models: [], localKind: given.preset.local ? given.preset.id : undefined }
  })
  const preset = listing.localKind ? presetById(listing.localKind) : given.preset
  const endpoint = { ...given, preset, baseUrl: listing.baseUrl }
  const model = pick(listing, name)
  if (window) return { endpoint, model }
  if (!listing.localKind)
    return { endpoint, model: (await withCatalogueWindows(endpoint, [model]))[0] ?? model }
  if (!(await loadIfUnknown(endpoint, listing.localKind, model))) return { endpoint, model }
  return { endpoint, model: pick(await listModels(endpoint, TIMEOUT_MS).catch(() => listing), model.id) }
}

/**
 * A model on any OpenAI-compatible server. The key is `PLEAT_API_KEY`, or a provider's usual variable when the
 * address is that provider's. A server that is down or lists nothing is no error until the model is called.
 */
export async function openAiCompatibleModel(options: OpenAiCompatibleOptions): Promise<ChatModel> {
  const { env = process.env, fetch = networkFetch(env), window, maxOutput } = options
  const baseUrl = parseAddress(options.baseUrl)
  const key = parseKey(env.PLEAT_API_KEY || environmentKey(baseUrl, env))
  const given = { preset: presetAt(baseUrl), baseUrl, key, fetch }

  const isComplete = window && new URL(baseUrl).pathname !== '/'
  const { endpoint, model } =
    options.model && isComplete
      ? { endpoint: given, model: servedModel(options.model) }
      : await discover(given, options)
  return createChatModel(endpoint, withSettings(model, { window, maxOutput }), async () => key)
}
