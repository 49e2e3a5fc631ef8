import * as z from 'zod/mini'
import { ask, type Endpoint, statedSize } from './endpoint.ts'
import { localKindOf, withLoadedWindows } from './loaded-windows.ts'
import { type Listing, type ServedModel, servedModel } from './served-model.ts'

// One shape covers Anthropic's list and every compatible one, which differ in what they call the window.
const entry = z.object({
  id: z.string(),
  owned_by: z.catch(z.optional(z.string()), undefined),
  created: statedSize,
  max_model_len: statedSize,
  context_length: statedSize,
  context_window: statedSize,
  max_context_length: statedSize,
  max_input_tokens: statedSize,
  max_tokens: statedSize,
  max_completion_tokens: statedSize,
  meta: z.catch(z.optional(z.object({ n_ctx: statedSize })), undefined),
  top_provider: z.catch(
    z.optional(z.object({ context_length: statedSize, max_completion_tokens: statedSize })),
    undefined,
  ),
})
const list = z.union([z.object({ data: z.nullable(z.array(entry)) }), z.array(entry)])

const googleList = z.object({
  models: z.array(
    z.object({
      name: z.string(),
      inputTokenLimit: statedSize,
      outputTokenLimit: statedSize,
      supportedGenerationMethods: z.optional(z.array(z.string())),
    }),
  ),
})

const NOT_FOR_CHAT =
  /embed|rerank|moderation|whisper|dall-e|(?:^|[-/])(?:tts|ocr|sora|image|imagine|audio|realtime|transcribe|babbage|davinci)(?:-|$)/i

function fromEntry(model: z.infer<typeof entry>): ServedModel {
  const window =
    model.top_provider?.context_length ??
    model.meta?.n_ctx ??
    model.max_model_len ??
    model.context_length ??
    model.context_window ??
    model.max_context_length ??
    model.max_input_tokens
  return servedModel(
    model.id,
    window,
    model.top_provider?.max_completion_tokens ?? model.max_completion_tokens ?? model.max_tokens,
  )
}

async function listGoogle(endpoint: Endpoint, signal: AbortSignal): Promise<Listing> {
  const listed = await ask(endpoint, { path: 'models?pageSize=1000', signal }, googleList)
  const models = listed.models
    .filter((model) => model.supportedGenerationMethods?.includes('generateContent'))
    .map((model) =>
      servedModel(model.name.replace('models/', ''), model.inputTokenLimit, model.outputTokenLimit),
    )
  return { baseUrl: endpoint.baseUrl, models }
}

async function listAt(endpoint: Endpoint, signal: AbortSignal): Promise<Listing> {
  const { preset, baseUrl } = endpoint
  if (preset.wire === 'google') return listGoogle(endpoint, signal)
  // OpenRouter lists its models to anyone, so the list alone would pass a wrong key.
  if (preset.id === 'openrouter') await ask(endpoint, { path: 'key', signal }, z.unknown())

  const listed = await ask(
    endpoint,
    { path: preset.wire === 'anthropic' ? 'models?limit=1000' : 'models', signal },
    list,
  )
  const entries = Array.isArray(listed) ? listed : (listed.data ?? [])
  if (preset.keyVariable) entries.sort((a, b) => (b.created ?? 0) - (a.created ?? 0))
  const localKind = localKindOf(preset, entries[0]?.owned_by)
  return {
    baseUrl,
    localKind,
    models: await withLoadedWindows(localKind, endpoint, entries.map(fromEntry), signal),
  }
}

/** The chat models that a server lists, with the limits that it states. Throws a `PleatError`. */
export async function listModels(endpoint: Endpoint, timeoutMs: number): Promise<Listing> {
  const signal = AbortSignal.timeout(timeoutMs)
  const listing = await listAt(endpoint, signal).catch((error: unknown) => {
    if (new URL(endpoint.baseUrl).pathname !== '/') throw error
    return listAt({ ...endpoint, baseUrl: `${endpoint.baseUrl}/v1` }, signal)
  })
  const unique = new Map(listing.models.map((model) => [model.id, model]))
  return { ...listing, models: [...unique.values()].filter((model) => !NOT_FOR_CHAT.test(model.id)) }
}
