import { type Failure, failure, PleatError, toFailure } from '../../src/failures/failure.ts'
import type { CommandInput, Handlers } from '../../src/protocol/commands.ts'
import type { ModelRef, Settings } from '../../src/protocol/settings.ts'
import type { ChatModel } from '../models/chat-model.ts'
import { isSameServer, parseAddress } from './address.ts'
import { withCatalogueWindows } from './catalogue.ts'
import { Workarounds } from './clients/workarounds.ts'
import { createChatModel } from './create-chat-model.ts'
import type { Endpoint } from './endpoint.ts'
import { findLocalServers } from './find-local-servers.ts'
import { parseKey } from './keys.ts'
import { listModels } from './list-models.ts'
import { loadIfUnknown } from './loaded-windows.ts'
import { ownerOf, PRESETS, presetAt, presetById } from './presets.ts'
import { ProviderKeys } from './provider-keys.ts'
import { firstChoice, mergeModels, modelOf, type SavedProvider, withModelSettings } from './saved-provider.ts'
import {
  findProvider,
  identityAt,
  providerAt,
  type SavedProviders,
  withoutProvider,
  withProvider,
  withRestored,
} from './saved-providers.ts'
import type { Listing } from './served-model.ts'
import type { SetupOptions } from './setup-options.ts'

type ProviderCommand =
  | 'testProvider'
  | 'saveProvider'
  | 'removeProvider'
  | 'findLocalServers'
  | 'chooseModels'
  | 'confirmProvider'
  | 'setModelLimits'
  | 'setModelDefaults'

const SETTING = 'providers'
const LIST_TIMEOUT_MS = 15_000
const REFRESH_TIMEOUT_MS = 2000
const REFRESH_INTERVAL_MS = 5000

/** "OpenAI-compatible" at a known provider's address is that provider, and there the path says which API it is. */
function presetOf(presetId: string, baseUrl: string) {
  return presetId === 'custom' || presetId === ownerOf(baseUrl)?.id ? presetAt(baseUrl) : presetById(presetId)
}

/** The providers that the user has set up, and the models that they serve. */
export class Providers {
  readonly #options: SetupOptions
  readonly #keys: ProviderKeys
  readonly #models = new Map<string, ChatModel>()
  readonly #refreshes = new Map<string, { at: number; done: Promise<void> }>()
  readonly #workarounds = new Map<string, Workarounds>()
  #saved: SavedProviders

  constructor(options: SetupOptions) {
    this.#options = options
    this.#keys = new ProviderKeys(options.keyStore, options.env)
    this.#saved = (options.settings.get(SETTING) as SavedProviders | undefined) ?? { providers: [] }
  }

  /** The given model, or else the default. The same object is returned until a setting changes. */
  chatModel(ref?: ModelRef): ChatModel | undefined {
    return this.#model(ref ?? this.#saved.defaultModel)
  }

  /** Why the given model, or else the default, must not be called. No other model ever stands in for it. */
  whyUnavailable(ref = this.#saved.defaultModel): Failure | undefined {
    if (!ref) return failure('no-model')
    const provider = this.#find(ref.providerId)
    if (!provider) return failure('model-removed')
    if (provider.unconfirmed) return failure('provider-unconfirmed', `(${provider.name})`)
    return this.#keys.sourceOf(provider) === 'missing'
      ? failure('key-missing', `(${provider.name})`)
      : undefined
  }

  /** The user's summary model, or why it must not be called. */
  summaryModel(): ChatModel | Failure | undefined {
    const ref = this.#saved.summaryModel
    if (!ref) return undefined
    if (!this.#find(ref.providerId)) return failure('summary-model-removed')
    return this.whyUnavailable(ref) ?? this.#model(ref)
  }

  /** Takes the settings of a backup, which are not trusted. */
  restore(settings: Record<string, unknown>): void {
    this.#write(withRestored(this.#saved, settings[SETTING]))
  }

  /** Reads a local server's loaded window again. It never throws: the turn itself reports a server that is down. */
  async refresh(ref?: ModelRef): Promise<void> {
    const { defaultModel, summaryModel } = this.#saved
    const chosen = ref ?? defaultModel
    for (const each of [summaryModel, chosen]) {
      if (!each || !this.#find(each.providerId)?.localKind || this.whyUnavailable(each)) continue
      const id = `${each.providerId} ${each.modelId}`
      let refresh = this.#refreshes.get(id)
      if (!refresh || performance.now() - refresh.at > REFRESH_INTERVAL_MS) {
        refresh = { at: performance.now(), done: this.#reread(each, each === chosen).catch(() => {}) }
        this.#refreshes.set(id, refresh)
      }
      await refresh.done
    }
  }

  view(): Pick<Settings, 'presets' | 'providers' | 'defaultModel' | 'summaryModel' | 'keysPersist'> {
    const { providers, defaultModel, summaryModel } = this.#saved
    return {
      presets: PRESETS.map(({ wire: _wire, catalogueId: _catalogueId, ...preset }) => preset),
      providers: providers.map((provider) => ({
        id: provider.id,
        formerIds: provider.formerIds ?? [],
        unconfirmed: provider.unconfirmed,
        presetId: provider.presetId,
        name: provider.name,
        baseUrl: provider.baseUrl,
        key: this.#keys.sourceOf(provider),
        models: provider.models.map((model) => modelOf(provider, model)),
      })),
      defaultModel,
      summaryModel,
      keysPersist: this.#options.keyStore.persists,
    }
  }

  readonly handlers: Handlers<ProviderCommand> = {
    testProvider: async (input) => {
      const endpoint = await this.#endpoint(input)
      const { models, localKind } = await listModels(endpoint, LIST_TIMEOUT_MS)
      return localKind ? models : withCatalogueWindows(endpoint, models)
    },
    saveProvider: (input) => this.#save(input),
    removeProvider: async ({ providerId }) => {
      const provider = this.#find(providerId)
      if (!provider) return
      await this.#keys.delete(provider)
      this.#write(withoutProvider(this.#saved, this.#get(providerId)))
    },
    confirmProvider: ({ providerId }) => this.#put({ ...this.#get(providerId), unconfirmed: undefined }),
    findLocalServers: () => findLocalServers(this.#options.fetch),
    chooseModels: (chosen) => {
      for (const ref of Object.values(chosen)) if (ref) this.#get(ref.providerId)
      const { defaultModel = this.#saved.defaultModel, summaryModel = this.#saved.summaryModel } = chosen
      this.#write({ ...this.#saved, defaultModel, summaryModel: summaryModel ?? undefined })
    },
    setModelLimits: ({ model, ...limits }) => this.#setForModel(model, limits),
    setModelDefaults: ({ model, ...defaults }) => this.#setForModel(model, defaults),
  }

  /** Null clears a setting, and one that is not given stays. */
  #setForModel({ providerId, modelId }: ModelRef, given: Record<string, unknown>): void {
    const changes = Object.entries(given).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, value ?? undefined]],
    )
    this.#put(withModelSettings(this.#get(providerId), modelId, Object.fromEntries(changes)))
  }

  #find(providerId: string | undefined): SavedProvider | undefined {
    return findProvider(this.#saved, providerId)
  }

  #get(providerId: string): SavedProvider {
    const provider = this.#find(providerId)
    if (!provider) throw new PleatError('not-found', '(The provider was removed.)')
    return provider
  }

  #write(saved: SavedProviders): void {
    this.#options.settings.set(SETTING, saved)
    this.#saved = saved
    this.#models.clear()
    this.#options.onChange()
  }

  #put(provider: SavedProvider, defaultModel = this.#saved.defaultModel): void {
    this.#write({ ...withProvider(this.#saved, provider), defaultModel })
  }

  #model(ref: ModelRef | undefined): ChatModel | undefined {
    const provider = this.#find(ref?.providerId)
    if (!ref || !provider || provider.unconfirmed) return undefined
    const id = `${provider.id} ${ref.modelId}`
    let model = this.#models.get(id)
    if (!model) {
      const { presetId, localKind, baseUrl } = provider
      const server = { preset: presetOf(localKind ?? presetId, baseUrl), baseUrl, fetch: this.#options.fetch }
      const workarounds = this.#workarounds.get(id) ?? new Workarounds()
      this.#workarounds.set(id, workarounds)
      model = createChatModel(
        server,
        modelOf(provider, ref.modelId),
        () => this.#keys.require(provider),
        workarounds,
      )
      this.#models.set(id, model)
    }
    return model
  }

  async #endpoint(input: CommandInput<'testProvider'>): Promise<Endpoint> {
    const baseUrl = parseAddress(input.baseUrl.trim() || presetById(input.presetId).baseUrl)
    const key = parseKey(input.apiKey) ?? (await this.#keys.read(baseUrl, this.#find(input.providerId)))
    return { preset: presetOf(input.presetId, baseUrl), baseUrl, key, fetch: this.#options.fetch }
  }

  async #save(input: CommandInput<'saveProvider'>): Promise<{ providerId: string }> {
    const endpoint = await this.#endpoint(input)
    const { preset } = endpoint
    const named = input.modelId?.trim() || undefined
    const listing = await listModels(endpoint, LIST_TIMEOUT_MS).catch((error: unknown): Listing => {
      if (!named || ['key-rejected', 'unreachable'].includes(toFailure(error).code)) throw error
      return { baseUrl: endpoint.baseUrl, localKind: preset.local ? preset.id : undefined, models: [] }
    })
    const { baseUrl, localKind } = listing

    const restored = providerAt(this.#saved, baseUrl)
    const earlier = input.providerId
      ? this.#get(input.providerId)
      : restored?.unconfirmed
        ? restored
        : undefined
    const { id, formerIds } = earlier ?? identityAt(this.#saved, baseUrl)
    const same = earlier && isSameServer(earlier.baseUrl, baseUrl) ? earlier : undefined
    const added = [...new Set([...(same?.added ?? []), ...(named ? [named] : [])])]
    const merged = mergeModels(listing.models, same?.models ?? [], added)
    if (merged.length === 0)
      throw new PleatError('model-not-found', '(The server lists no models. Load one, or enter its name.)')

    const provider: SavedProvider = {
      id,
      formerIds,
      presetId: input.presetId,
      name: input.name?.trim() || earlier?.name || (preset.baseUrl ? preset.name : new URL(baseUrl).host),
      baseUrl,
      localKind,
      models: localKind ? merged : await withCatalogueWindows(endpoint, merged),
      added,
      limits: same?.limits ?? [],
      hasStoredKey: Boolean(endpoint.key && same?.hasStoredKey),
      needsKey: Boolean(endpoint.key),
    }
    const entered = parseKey(input.apiKey)
    if (entered) provider.hasStoredKey = await this.#keys.write(provider, entered)
    if (earlier && !same) await this.#keys.delete(earlier)

    // The server may have changed, or been started with other options.
    for (const model of merged) this.#workarounds.delete(`${id} ${model.id}`)

    const { defaultModel } = this.#saved
    const holder = this.#find(defaultModel?.providerId)
    const isGone =
      holder?.id === id
        ? !merged.some((model) => model.id === defaultModel?.modelId)
        : !holder || holder.unconfirmed
    const first = { providerId: provider.id, modelId: named ?? firstChoice(provider) }
    this.#put(provider, isGone ? first : defaultModel)
    return { providerId: provider.id }
  }

  async #reread({ providerId, modelId }: ModelRef, answersNext: boolean): Promise<void> {
    const before = this.#get(providerId)
    const endpoint = await this.#endpoint({ ...before, providerId })
    let listing = await listModels(endpoint, REFRESH_TIMEOUT_MS)
    // Loading a summary model can push the chat model out, so for it the window that was last seen will do.
    const model = (answersNext ? listing : before).models.find(({ id }) => id === modelId)
    if (await loadIfUnknown(endpoint, listing.localKind, model))
      listing = await listModels(endpoint, REFRESH_TIMEOUT_MS)

    const provider = this.#get(providerId)
    const models = mergeModels(listing.models, provider.models, provider.added)
    if (provider.baseUrl === before.baseUrl && JSON.stringify(models) !== JSON.stringify(provider.models))
      this.#put({ ...provider, models })
  }
}
