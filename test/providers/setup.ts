import { jsonSchema, type ModelMessage, streamText } from 'ai'
import type { ChatModel } from '../../main/models/chat-model.ts'
import { memoryKeyStore } from '../../main/providers/key-store.ts'
import { Providers } from '../../main/providers/providers.ts'
import type { SetupOptions } from '../../main/providers/setup-options.ts'
import { classifyError } from '../../src/failures/classify.ts'
import { fakeFetch } from '../mocks/fake-fetch.ts'

/** `stored()` is all that would be in the database. */
export function setupOptions(overrides: Partial<SetupOptions> = {}) {
  const values = new Map<string, string>()
  const settings = {
    get: (key: string): unknown => JSON.parse(values.get(key) ?? 'null') ?? undefined,
    set: (key: string, value: unknown) => void values.set(key, JSON.stringify(value)),
  }
  const stored = () => [...values.values()].join('\n')
  return {
    settings,
    keyStore: memoryKeyStore(),
    fetch: fakeFetch({}).fetch,
    env: {},
    onChange() {},
    stored,
    ...overrides,
  }
}

export const KEY = 'my-own-key'

/** A preset at its usual address, answered by `reply`. */
export async function connect(
  presetId: string,
  modelId: string,
  reply: Parameters<typeof fakeFetch>[0][string],
) {
  const network = fakeFetch({ '/models': { data: [], models: [] }, '/key': {}, '': reply })
  const providers = new Providers(setupOptions({ fetch: network.fetch }))
  await providers.handlers.saveProvider({
    presetId,
    baseUrl: presetId === 'custom' ? 'http://models.test/v1' : '',
    apiKey: KEY,
    modelId,
  })
  return { model: providers.chatModel()!, sent: () => network.requests.at(-1)!, requests: network.requests }
}

export const HELLO: ModelMessage[] = [{ role: 'user', content: 'Hello' }]

/** One step, called as the service calls it. */
export async function step(model: ChatModel, messages = HELLO) {
  const tools = { look: { inputSchema: jsonSchema({ type: 'object', properties: {} }) } }
  const options = {
    instructions: 'Be brief.',
    messages,
    tools,
    maxOutputTokens: 500,
    maxRetries: 0,
    onError() {},
  }
  const result = streamText({ model: model.languageModel, ...options })
  let text = ''
  let reasoning = ''
  try {
    for await (const part of result.stream) {
      if (part.type === 'error') return { text, fault: classifyError(part.error) }
      if (part.type === 'text-delta') text += part.text
      if (part.type === 'reasoning-delta') reasoning += part.text
    }
  } catch (error) {
    return { text, fault: classifyError(error) }
  }
  const results = (await result.toolCalls).map(({ toolCallId, toolName }) => ({
    type: 'tool-result' as const,
    toolCallId,
    toolName,
    output: { type: 'text' as const, value: 'Seen.' },
  }))
  const answered: ModelMessage[] = results.length > 0 ? [{ role: 'tool', content: results }] : []
  const next = [...messages, ...(await result.responseMessages), ...answered]
  return { text, reasoning, next, usage: await result.usage }
}
