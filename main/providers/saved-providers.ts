import { hash, randomUUID } from 'node:crypto'
import * as z from 'zod/mini'
import { id, line, modelRef, reasoningEffort, temperature, tokens } from '../../src/protocol/fields.ts'
import type { ModelRef } from '../../src/protocol/settings.ts'
import { parseAddress } from './address.ts'
import { PRESETS } from './presets.ts'
import type { SavedProvider } from './saved-provider.ts'

/** The setting that holds all providers. Every function here returns a new one. */
export interface SavedProviders {
  providers: SavedProvider[]
  defaultModel?: ModelRef
  summaryModel?: ModelRef
  /** The ids by which conversations knew removed providers, under the id of each one's server. */
  removed?: Record<string, string[]>
}

/** The same in every data folder, so that a conversation from another finds its server again. */
function serverIdOf(baseUrl: string): string {
  const address = baseUrl.replace('//localhost', '//127.0.0.1')
  return hash('sha256', address).slice(0, 32)
}

const idsOf = ({ id: own, formerIds = [] }: SavedProvider): string[] => [own, ...formerIds]

export function findProvider(
  { providers }: SavedProviders,
  providerId: string | undefined,
): SavedProvider | undefined {
  return providers.find((provider) => idsOf(provider).some((each) => each === providerId))
}

export function providerAt({ providers }: SavedProviders, baseUrl: string): SavedProvider | undefined {
  return providers.find((provider) => serverIdOf(provider.baseUrl) === serverIdOf(baseUrl))
}

/** What a new provider is known by. It takes up the conversations of any that was removed from the same address. */
export function identityAt(saved: SavedProviders, baseUrl: string): Pick<SavedProvider, 'id' | 'formerIds'> {
  const serverId = serverIdOf(baseUrl)
  const free = [...new Set([...(saved.removed?.[serverId] ?? []), serverId])].filter(
    (each) => !findProvider(saved, each),
  )
  const [own = randomUUID(), ...formerIds] = free
  return { id: own, formerIds }
}

export function withProvider(saved: SavedProviders, provider: SavedProvider): SavedProviders {
  const at = saved.providers.findIndex((each) => each.id === provider.id)
  return { ...saved, providers: at < 0 ? [...saved.providers, provider] : saved.providers.with(at, provider) }
}

/** The choice of summary model stays, since clearing it would hand its work to a model that nobody chose for it. */
export function withoutProvider(saved: SavedProviders, provider: SavedProvider): SavedProviders {
  const serverId = serverIdOf(provider.baseUrl)
  const wasDefault = findProvider(saved, saved.defaultModel?.providerId) === provider
  return {
    ...saved,
    providers: saved.providers.filter((each) => each !== provider),
    defaultModel: wasDefault ? undefined : saved.defaultModel,
    removed: {
      ...saved.removed,
      [serverId]: [...new Set([...idsOf(provider), ...(saved.removed?.[serverId] ?? [])])],
    },
  }
}

const size = z.optional(tokens)
const presetId = z.enum(PRESETS.map((preset) => preset.id))
const listOf = <Schema extends z.ZodMiniType>(schema: Schema) => z.array(schema).check(z.maxLength(5000))

const restoredProvider = z.object({
  id,
  formerIds: z.optional(listOf(id)),
  presetId,
  localKind: z.optional(presetId),
  name: line,
  baseUrl: line,
  needsKey: z.optional(z.boolean()),
  hasStoredKey: z.boolean(),
  added: listOf(id),
  models: listOf(
    z.object({
      id: line,
      window: size,
      windowSource: z.enum(['server', 'catalogue', 'assumed']),
      maxOutput: size,
      concurrency: z.optional(z.enum(['serial', 'parallel'])),
      toolCalling: z.optional(z.boolean()),
    }),
  ),
  limits: listOf(
    z.object({
      modelId: id,
      window: size,
      maxOutput: size,
      temperature: z.optional(temperature),
      reasoningEffort: z.optional(reasoningEffort),
    }),
  ),
})

const restoredSetting = z.object({
  providers: z.array(z.unknown()).check(z.maxLength(200)),
  defaultModel: z.optional(modelRef),
  summaryModel: z.optional(modelRef),
})

function readProvider(value: unknown): SavedProvider | undefined {
  try {
    const { needsKey, hasStoredKey, baseUrl, ...provider } = z.parse(restoredProvider, value)
    return {
      ...provider,
      baseUrl: parseAddress(baseUrl),
      needsKey: needsKey || hasStoredKey,
      hasStoredKey: false,
      unconfirmed: true,
    }
  } catch {
    return undefined
  }
}

/** Adds a backup's providers, unconfirmed. What is set up already wins, and what is not valid is left out. */
export function withRestored(saved: SavedProviders, value: unknown): SavedProviders {
  const { providers = [], ...chosen } = z.safeParse(restoredSetting, value).data ?? {}
  let merged = saved.providers.length === 0 && !saved.summaryModel ? { ...saved, ...chosen } : saved
  for (const provider of providers.map(readProvider)) {
    if (!provider || findProvider(merged, provider.id)) continue
    const formerIds = (provider.formerIds ?? []).filter((each) => !findProvider(merged, each))
    const known = providerAt(saved, provider.baseUrl)
    const current = findProvider(merged, known?.id)
    // A backup must not be able to point the conversations of a removed provider at a server that is in use.
    const isRemoved = Object.entries(saved.removed ?? {}).some(
      ([serverId, ids]) =>
        serverId !== serverIdOf(provider.baseUrl) &&
        [provider.id, ...formerIds].some((each) => ids.includes(each)),
    )
    if (isRemoved) continue
    merged = withProvider(
      merged,
      current
        ? { ...current, formerIds: [...(current.formerIds ?? []), provider.id, ...formerIds] }
        : { ...provider, formerIds },
    )
  }
  return merged
}
