/** Holds API keys and tool servers' secrets, apart from the database. */
export interface KeyStore {
  /** Whether a secret that is set now outlasts this run. */
  readonly persists: boolean
  get(name: string): Promise<string | undefined>
  /** Says where the secret went. */
  set(name: string, secret: string): Promise<'stored' | 'memory'>
  delete(name: string): Promise<void>
}

/** The default store: secrets last for this run only. */
export function memoryKeyStore(): KeyStore {
  const secrets = new Map<string, string>()
  return {
    persists: false,
    async get(name) {
      return secrets.get(name)
    },
    async set(name, secret) {
      secrets.set(name, secret)
      return 'memory'
    },
    async delete(name) {
      secrets.delete(name)
    },
  }
}
