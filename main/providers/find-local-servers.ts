import type { LocalServer } from '../../src/protocol/settings.ts'
import { listModels } from './list-models.ts'
import { PRESETS, presetById } from './presets.ts'

const TIMEOUT_MS = 2000

/** Asks the default loopback port of each local server, with no key. */
export async function findLocalServers(fetch: typeof globalThis.fetch): Promise<LocalServer[]> {
  const newerLlamaCpp = { ...presetById('llamacpp'), baseUrl: 'http://127.0.0.1:9931/v1' }
  const candidates = [...PRESETS.filter((preset) => preset.local), newerLlamaCpp]
  const answers = await Promise.allSettled(
    candidates.map(async (preset) => {
      const { baseUrl, localKind, models } = await listModels(
        { preset, baseUrl: preset.baseUrl, fetch },
        TIMEOUT_MS,
      )
      return { presetId: localKind ?? preset.id, baseUrl, models }
    }),
  )
  return answers.flatMap((answer) => (answer.status === 'fulfilled' ? [answer.value] : []))
}
