// A local server's window is set when it loads a model, and is often far below what the model was trained for.
// Only each server's own API tells it.
import * as z from 'zod/mini'
import { ask, type Endpoint, statedSize } from './endpoint.ts'
import type { Preset } from './presets.ts'
import type { ServedModel } from './served-model.ts'

/** What Ollama and LM Studio load a model with on a small machine. Both may cut a longer prompt in silence. */
const SMALLEST_DEFAULT = 4096
const LOAD_TIMEOUT_MS = 120_000

const KIND_BY_OWNER = new Map([
  ['library', 'ollama'],
  ['organization_owner', 'lmstudio'],
  ['llamacpp', 'llamacpp'],
  ['vllm', 'vllm'],
])

/**
 * Each local server signs its model list in its own way, which counts for more than the preset. Ollama signs only the
 * models of its own library.
 */
export function localKindOf(preset: Preset, owners: (string | undefined)[]): string | undefined {
  if (preset.keyVariable) return undefined
  const signed = owners.map((owner = '') => KIND_BY_OWNER.get(owner)).find(Boolean)
  return signed ?? (preset.local ? preset.id : undefined)
}

type Reader = (endpoint: Endpoint, models: ServedModel[], signal: AbortSignal) => Promise<ServedModel[]>

interface Loaded {
  window?: number
  /** Requests that it answers side by side. */
  slots?: number
  toolCalling?: boolean
}

function loadedWith(model: ServedModel, { window, slots, toolCalling }: Loaded): ServedModel {
  const concurrency = slots === undefined ? undefined : slots > 1 ? 'parallel' : 'serial'
  return { ...model, concurrency, toolCalling, ...(window && { window, windowSource: 'server' }) }
}

const ollamaLoaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: statedSize })) })
const ollamaDetails = z.partial(
  z.object({ model_info: z.record(z.string(), statedSize), capabilities: z.array(z.string()) }),
)
export const isOllamaCloud = (modelId: string) => /[:-]cloud$/.test(modelId)

const readOllama: Reader = async (endpoint, models, signal) => {
  const loaded = await ask(endpoint, { path: '../api/ps', signal }, ollamaLoaded)
  return Promise.all(
    models.map(async (model) => {
      const running = loaded.models.find(({ name }) => name === model.id)
      if (!running && !isOllamaCloud(model.id)) return loadedWith(model, { slots: 1 })

      const question = { path: '../api/show', body: { model: model.id }, signal }
      const details = await ask(endpoint, question, ollamaDetails).catch(() => undefined)
      const toolCalling = details?.capabilities?.includes('tools')
      if (running) return loadedWith(model, { window: running.context_length, slots: 1, toolCalling })
      const largest = Object.entries(details?.model_info ?? {}).find(([name]) =>
        name.endsWith('.context_length'),
      )
      return loadedWith(model, { window: largest?.[1], toolCalling })
    }),
  )
}

const lmStudioModel = z.object({
  key: z.string(),
  capabilities: z.optional(z.object({ trained_for_tool_use: z.optional(z.boolean()) })),
  loaded_instances: z.array(
    z.object({ id: z.string(), config: z.object({ context_length: statedSize, parallel: statedSize }) }),
  ),
})

const readLmStudio: Reader = async (endpoint, models, signal) => {
  const listed = await ask(
    endpoint,
    { path: '../api/v1/models', signal },
    z.object({ models: z.array(lmStudioModel) }),
  )
  return models.map((model) => {
    const isIt = ({ id }: { id: string }) => id === model.id
    const found = listed.models.find((each) => each.key === model.id || each.loaded_instances.some(isIt))
    const { config } = found?.loaded_instances.find(isIt) ?? found?.loaded_instances[0] ?? {}
    const toolCalling = found?.capabilities?.trained_for_tool_use
    return loadedWith(model, { window: config?.context_length, slots: config?.parallel ?? 1, toolCalling })
  })
}

const llamaProps = z.object({
  total_slots: statedSize,
  default_generation_settings: z.object({ n_ctx: statedSize }),
  chat_template_caps: z.optional(z.object({ supports_tool_calls: z.optional(z.boolean()) })),
})

const readLlamaCpp: Reader = async (endpoint, models, signal) => {
  const props = await ask(endpoint, { path: '../props', signal }, llamaProps)
  const window = props.default_generation_settings.n_ctx
  const toolCalling = props.chat_template_caps?.supports_tool_calls
  return models.map((model) => loadedWith(model, { window, slots: props.total_slots, toolCalling }))
}

const readers: Record<string, Reader> = {
  ollama: readOllama,
  lmstudio: readLmStudio,
  llamacpp: readLlamaCpp,
  vllm: async (_, models) => models.map((model) => ({ ...model, concurrency: 'parallel' })),
}

export function truncatesSilently(localKind: string | undefined): boolean {
  return localKind === 'ollama' || localKind === 'lmstudio'
}

/** An old version without the API leaves the windows assumed. */
export async function withLoadedWindows(
  localKind: string | undefined,
  endpoint: Endpoint,
  listed: ServedModel[],
  signal: AbortSignal,
): Promise<ServedModel[]> {
  const read = localKind && readers[localKind]
  if (!read) return listed
  const models = truncatesSilently(localKind)
    ? listed.map((model): ServedModel => ({ ...model, window: SMALLEST_DEFAULT, windowSource: 'assumed' }))
    : listed
  return read(endpoint, models, signal).catch(() => models)
}

/**
 * Has Ollama load a model whose window is unknown, and returns whether it did. With no prompt it writes nothing, and
 * the next reply would have waited for the same load.
 */
export async function loadIfUnknown(
  endpoint: Endpoint,
  localKind: string | undefined,
  model: ServedModel | undefined,
): Promise<boolean> {
  if (localKind !== 'ollama' || model?.windowSource !== 'assumed' || isOllamaCloud(model.id)) return false
  const question = {
    path: '../api/generate',
    body: { model: model.id, stream: false },
    signal: AbortSignal.timeout(LOAD_TIMEOUT_MS),
  }
  return ask(endpoint, question, z.unknown()).then(
    () => true,
    () => false,
  )
}
