import type { SafeStorage } from 'electron'
import { type KeyStore, memoryKeyStore } from '../providers/key-store.ts'

type Encryption = Pick<SafeStorage, 'encryptStringAsync' | 'decryptStringAsync' | 'getSelectedStorageBackend'>

/** How Chromium marks what it encrypted on Linux with its built-in key, which protects nothing. */
const BUILT_IN_KEY_MARK = 'v10'

/**
 * Keeps API keys in `folder`, encrypted by the system's keychain. Where there is no keychain, or it is locked, a key
 * is kept for this run only and never written. Call it once the app is ready.
 */
export function safeStorageKeyStore(safeStorage: Encryption, folder: string): KeyStore {
  const { mkdir, readFile, rename, rm, writeFile } = process.getBuiltinModule('node:fs/promises')
  const { createHash, randomUUID } = process.getBuiltinModule('node:crypto')
  const path = process.getBuiltinModule('node:path')
  const linux = process.platform === 'linux'
  // That method does not exist on other systems, whatever the typings say.
  const persists = !linux || !['basic_text', 'unknown'].includes(safeStorage.getSelectedStorageBackend())
  const memory = memoryKeyStore()
  const fileOf = (name: string): string => path.join(folder, createHash('sha256').update(name).digest('hex'))

  async function store(name: string, secret: string): Promise<boolean> {
    const sealed = persists && (await safeStorage.encryptStringAsync(secret).catch(() => undefined))
    if (!sealed || (linux && sealed.toString('latin1').startsWith(BUILT_IN_KEY_MARK))) return false
    const draft = path.join(folder, randomUUID())
    await mkdir(folder, { recursive: true, mode: 0o700 })
    await writeFile(draft, sealed, { mode: 0o600, flush: true })
    await rename(draft, fileOf(name))
    return true
  }

  async function load(name: string): Promise<string> {
    const { result, shouldReEncrypt } = await safeStorage.decryptStringAsync(await readFile(fileOf(name)))
    // The old file still opens, so a failure here only postpones the change.
    if (shouldReEncrypt) await store(name, result).catch(() => false)
    return result
  }

  async function forget(name: string): Promise<void> {
    await memory.delete(name)
    await rm(fileOf(name), { force: true })
  }

  return {
    persists,
    // A file that cannot be decrypted stays: the keychain may only be locked for now.
    get: async (name) => (await memory.get(name)) ?? load(name).catch(() => undefined),
    async set(name, secret) {
      if (await store(name, secret)) {
        await memory.delete(name)
        return 'stored'
      }
      // The key that this one replaces must not come back after a restart.
      await forget(name)
      return memory.set(name, secret)
    },
    delete: forget,
  }
}
