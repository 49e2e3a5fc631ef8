import { PleatError } from '../../src/failures/failure.ts'
import type { Provider } from '../../src/protocol/settings.ts'
import { isSameServer } from './address.ts'
import type { KeyStore } from './key-store.ts'
import { type Environment, environmentKey, parseKey } from './keys.ts'
import { ownerOf } from './presets.ts'
import type { SavedProvider } from './saved-provider.ts'

type Holder = Pick<SavedProvider, 'id' | 'baseUrl'>

// The server is part of the name, so that no change to the settings can send a key to another one.
const nameOf = ({ id, baseUrl }: Holder) => `provider ${id} ${new URL(baseUrl).origin}`

/** Which key goes with which address. */
export class ProviderKeys {
  readonly #store: KeyStore
  readonly #env: Environment
  readonly #inMemory = new Set<string>()

  constructor(store: KeyStore, env: Environment) {
    this.#store = store
    this.#env = env
  }

  /** The key that was entered for this provider at this address, or else the environment's for the address. */
  async read(baseUrl: string, provider?: Holder): Promise<string | undefined> {
    const entered =
      provider && isSameServer(provider.baseUrl, baseUrl)
        ? await this.#store.get(nameOf(provider))
        : undefined
    return entered ?? parseKey(environmentKey(baseUrl, this.#env))
  }

  /** The key for a call. A keychain that is locked for now can withhold one that is stored. */
  async require(provider: SavedProvider): Promise<string | undefined> {
    const key = await this.read(provider.baseUrl, provider)
    if (!key && this.sourceOf(provider) !== 'none') throw new PleatError('key-missing', `(${provider.name})`)
    return key
  }

  /** Returns whether the key will outlast this run. */
  async write(provider: Holder, key: string): Promise<boolean> {
    const place = await this.#store.set(nameOf(provider), key)
    if (place === 'memory') this.#inMemory.add(nameOf(provider))
    else this.#inMemory.delete(nameOf(provider))
    return place === 'stored'
  }

  async delete(provider: Holder): Promise<void> {
    await this.#store.delete(nameOf(provider))
    this.#inMemory.delete(nameOf(provider))
  }

  sourceOf(provider: SavedProvider): Provider['key'] {
    if (this.#inMemory.has(nameOf(provider))) return 'memory'
    if (provider.hasStoredKey && this.#store.persists) return 'stored'
    if (environmentKey(provider.baseUrl, this.#env)) return 'environment'
    return provider.needsKey || provider.hasStoredKey || ownerOf(provider.baseUrl) ? 'missing' : 'none'
  }
}
