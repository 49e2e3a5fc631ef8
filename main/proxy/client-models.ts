import { LRUCache } from 'lru-cache'
import { ModelLimits } from '../../src/context/model-limits.ts'
import type { ChatModel } from '../models/chat-model.ts'
import { openAiCompatibleModel } from '../providers/openai-compatible-model.ts'
import type { ProxyOptions } from './proxy.ts'

/** A local server's window changes when its user loads the model anew. */
const KNOWN_FOR_MS = 5 * 60_000
/** A server that said nothing may only have been starting. */
const UNKNOWN_FOR_MS = 30_000

/** A request's models. They are called with that client's `Authorization` and nothing else. */
export interface ClientModels {
  chat: ChatModel
  summaryModel?: ChatModel
  /** The chat model's, known or assumed. */
  window: number
}

/** Finds each model's limits as the app does, once for each client. */
export function createModelFinder(
  { baseUrl, window, maxOutput, summaryModel: summaryName }: ProxyOptions,
  fetch: typeof globalThis.fetch,
  log: (line: string) => void,
): (client: string, authorization: string | undefined, model: string) => Promise<ClientModels> {
  const known = new LRUCache<string, Promise<ClientModels>>({
    max: 200,
    ttl: KNOWN_FOR_MS,
    ttlAutopurge: true,
  })
  const warned = new LRUCache<string, true>({ max: 200 })

  async function discover(authorization: string | undefined, model: string): Promise<ClientModels> {
    const server = { baseUrl, ...credentialsOf(authorization, fetch) }
    const [chat, summaryModel] = await Promise.all([
      openAiCompatibleModel({ ...server, model, window, maxOutput }),
      summaryName === undefined ? undefined : openAiCompatibleModel({ ...server, model: summaryName }),
    ])
    const limits = new ModelLimits(chat, new Map()).current()
    if (limits.windowSource === 'assumed' && !warned.has(chat.name)) {
      warned.set(chat.name, true)
      const assumed = `${limits.window.toLocaleString('en')} tokens are assumed`
      log(`The window of ${JSON.stringify(chat.name)} is not known, so ${assumed}. Give --window.`)
    }
    return {
      window: limits.window,
      chat,
      summaryModel: summaryModel && { ...summaryModel, window: summaryModel.window ?? chat.window },
    }
  }

  return (client, authorization, model) => {
    const key = `${client} ${model}`
    let models = known.get(key)
    if (models) return models
    known.set(key, (models = discover(authorization, model)))
    models.then(
      ({ chat }) => chat.window ?? known.set(key, models, { ttl: UNKNOWN_FOR_MS }),
      () => known.delete(key),
    )
    return models
  }
}

/** The environment is left out, so that no key of this computer's is ever used. */
function credentialsOf(
  authorization: string | undefined,
  fetch: typeof globalThis.fetch,
): { env: Record<string, string>; fetch: typeof fetch } {
  const key = /^bearer +(\S+)$/i.exec(authorization ?? '')?.[1]
  if (key || !authorization) return { env: key ? { PLEAT_API_KEY: key } : {}, fetch }
  return {
    env: {},
    fetch(input, init) {
      const headers = new Headers(init?.headers)
      headers.set('authorization', authorization)
      return fetch(input, { ...init, headers })
    },
  }
}
