import * as z from 'zod/mini'
import { ask, type Endpoint, statedSize } from './endpoint.ts'
import { localKindOf, withLoadedWindows } from './loaded-windows.ts'
import { type Listing, type ServedModel, servedModel } from './served-model.ts'

// One shape covers Anthropic's list and every compatible one, which differ in what they call the window.
const entry = z.object({
  id: z.string(),
  owned_by: z.catch(z.optional(z.string()), undefined),
  created: statedSize,
  parent: z.catch(z.optional(z.string()), undefined),
  // An empty list is taken as unknown, so that it withholds no tools.
  supported_parameters: z.catch(z.optional(z.array(z.string()).check(z.minLength(1))), undefined),
  capabilities: z.catch(
    z.optional(z.partial(z.object({ completion_chat: z.boolean(), function_calling: z.boolean() }))),
    undefined,
  ),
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
type Entry = z.infer<typeof entry>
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

/** OpenAI lists these, but does not serve them through the Responses API. */
const NOT_FOR_RESPONSES = /-search-(?:preview|api)|turbo-instruct/

function fromEntry(model: Entry, _at: number, all: Entry[]): ServedModel {
  const window =
    model.top_provider?.context_length ??
    model.meta?.n_ctx ??
    model.max_model_len ??
    model.context_length ??
    model.context_window ??
    model.max_context_length ??
    model.max_input_tokens ??
    // vLLM states no window for an adapter.
    (model.parent ? all.find(({ id }) => id === model.parent)?.max_model_len : undefined)
  const maxOutput =
    model.top_provider?.max_completion_tokens ?? model.max_completion_tokens ?? model.max_tokens
  const toolCalling = model.capabilities?.function_calling ?? model.supported_parameters?.includes('tools')
  return { ...servedModel(model.id, window, maxOutput), toolCalling }
}

async function listGoogle(endpoint: Endpoint, signal: AbortSignal): Promise<Listing> {
  // The list beside Google's chat completions states no limits, so the native one above it is read.
  const path = `${endpoint.preset.wire === 'google' ? '' : '../'}models?pageSize=1000`
  const native: Endpoint = { ...endpoint, preset: { ...endpoint.preset, wire: 'google' } }
  const listed = await ask(native, { path, signal }, googleList)
  const models = listed.models
    .filter((model) => model.supportedGenerationMethods?.includes('generateContent'))
    .map((model) =>
      servedModel(model.name.replace('models/', ''), model.inputTokenLimit, model.outputTokenLimit),
    )
  return { baseUrl: endpoint.baseUrl, models }
}

async function listAt(endpoint: Endpoint, signal: AbortSignal): Promise<Listing> {
  const { preset, baseUrl } = endpoint
  if (preset.id === 'google') return listGoogle(endpoint, signal)
  // OpenRouter lists its models to anyone, so the list alone would pass a wrong key.
  if (preset.id === 'openrouter') await ask(endpoint, { path: 'key', signal }, z.unknown())

  const listed = await ask(
    endpoint,
    { path: preset.wire === 'anthropic' ? 'models?limit=1000' : 'models', signal },
    list,
  )
  const entries = (Array.isArray(listed) ? listed : (listed.data ?? [])).filter(
    ({ id, capabilities }) =>
      capabilities?.completion_chat !== false && !(preset.wire === 'openai' && NOT_FOR_RESPONSES.test(id)),
  )
  if (preset.keyVariable) entries.sort((a, b) => (b.created ?? 0) - (a.created ?? 0))
  const localKind = localKindOf(
    preset,
    entries.map((model) => model.owned_by),
  )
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
