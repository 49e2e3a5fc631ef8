import type { KeyStore } from './key-store.ts'
import type { Environment } from './keys.ts'

/** What the parts that the user sets up, providers and tool servers, need from the service. */
export interface SetupOptions {
  /** Durable JSON values. No secret is ever put here. */
  settings: { get(key: string): unknown; set(key: string, value: unknown): void }
  keyStore: KeyStore
  fetch: typeof fetch
  env: Environment
  /** Called whenever `view()` may have changed. */
  onChange(): void
}
