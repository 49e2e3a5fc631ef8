import { type ModelOption, withProfile } from '../../src/ai-sdk/model.ts'
import { chooseWriters } from '../../src/ai-sdk/writers.ts'
import { ModelLimits, type Learned, type LearnedStore } from '../../src/context/model-limits.ts'
import type { ModelProfile } from '../../src/context/model-profile.ts'
import type { RequestInputs } from '../../src/context/request-context.ts'
import type { Summarizer } from '../../src/context/summarizer.ts'
import { type Failure, PleatError } from '../../src/failures/failure.ts'
import type { ModelRef } from '../../src/protocol/settings.ts'
import type { ChatModel } from './chat-model.ts'

const NO_MODEL: ModelProfile = { key: 'none', name: '' }

/** What a host may decide in place of the user. */
interface HostChoice {
  model?: ModelOption & Pick<ChatModel, 'costOf'>
  summaryModel?: ModelOption
  compressionModel?: ModelOption
  summarizer?: Summarizer
  limits?: { window?: number; maxOutput?: number }
  readOnly?: boolean
}

interface Store {
  settings: { get(key: string): unknown; set(key: string, value: unknown): void }
}

/** The models that the user has set up. */
interface Providers {
  chatModel(ref?: ModelRef): ChatModel | undefined
  whyUnavailable(ref?: ModelRef): Failure | undefined
  summaryModel(): ChatModel | Failure | undefined
  refresh(ref?: ModelRef): Promise<void>
}

export interface ModelChoice extends Pick<RequestInputs, 'modelLimits' | 'writer' | 'compressor'> {
  chat?: ChatModel
  /** Why nothing may be sent: there is no model, it was removed, or its key is missing. */
  unavailable?: Failure
}

/** Which models serve a conversation: the host's choice, else the conversation's, else the user's default. */
export class Models {
  readonly #options: HostChoice
  readonly #providers: Providers
  readonly #learned: LearnedStore

  constructor(options: HostChoice, providers: Providers, store: Store) {
    this.#options = options
    this.#providers = providers
    this.#learned = learnedIn(store, options.readOnly ?? false)
  }

  get hostModelName(): string | undefined {
    return this.#options.model && withProfile(this.#options.model).name
  }

  choose(ref: ModelRef | undefined): ModelChoice {
    const { model, summaryModel, compressionModel, summarizer } = this.#options
    const chosen = model ? withProfile(model) : this.#providers.chatModel(ref)
    const chat = chosen && this.#limited(chosen)
    const profile = chat ?? this.#limited(NO_MODEL)
    // A host's model must not send the conversation to a summary model from the user's settings.
    const summary = summaryModel
      ? withProfile(summaryModel)
      : model
        ? undefined
        : this.#usersSummaryModel(profile)
    const compression = compressionModel && withProfile(compressionModel)
    const writers = chooseWriters({ chat: profile, summary, compression, summarizer }, this.#learned)
    const unavailable = model ? undefined : this.#providers.whyUnavailable(ref)
    return { chat, unavailable, modelLimits: new ModelLimits(profile, this.#learned), ...writers }
  }

  /** A local server may have loaded its model with another window since the last turn. */
  async refresh(ref: ModelRef | undefined): Promise<void> {
    if (!this.#options.model) await this.#providers.refresh(ref)
  }

  /** One that must not be called fails each call by name. The chat model never takes its place. */
  #usersSummaryModel(chat: ModelProfile): ChatModel | undefined {
    const chosen = this.#providers.summaryModel()
    if (!chosen || 'languageModel' in chosen) return chosen
    const refuse = () => Promise.reject(new PleatError(chosen))
    const identity = {
      specificationVersion: 'v4',
      provider: 'none',
      modelId: 'none',
      supportedUrls: {},
    } as const
    return { ...chat, languageModel: { ...identity, doGenerate: refuse, doStream: refuse } }
  }

  #limited<Profile extends ModelProfile>(profile: Profile): Profile {
    const { window, maxOutput = profile.maxOutput } = this.#options.limits ?? {}
    return { ...profile, maxOutput, ...(window !== undefined && { window, windowSource: 'user' }) }
  }
}

function learnedIn(store: Store, readOnly: boolean): LearnedStore {
  const known = new Map<string, Learned>()
  const get = (key: string): Learned => {
    if (!known.has(key)) known.set(key, (store.settings.get(`learned ${key}`) as Learned | undefined) ?? {})
    return known.get(key)!
  }
  return {
    get,
    set(key, learned) {
      if (JSON.stringify(learned) === JSON.stringify(get(key))) return
      if (!readOnly) store.settings.set(`learned ${key}`, learned)
      known.set(key, learned)
    },
  }
}
