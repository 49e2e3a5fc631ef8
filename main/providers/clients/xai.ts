import { hash } from 'node:crypto'
import { createXai } from '@ai-sdk/xai'
import { type Client, type ClientSettings, type ModelCall, withDefaults } from './client.ts'

export function xaiClient(settings: ClientSettings, { modelId, options }: ModelCall): Client {
  // Each of xAI's servers has its own cache. Requests that open alike get one key, which takes them to one server.
  const opening = options.prompt.find((message) => message.role === 'user')
  const text = opening?.content.find((part) => part.type === 'text')?.text ?? ''
  const defaults = { store: false, promptCacheKey: hash('sha256', text).slice(0, 32) }
  return { model: createXai(settings).responses(modelId), options: withDefaults(options, 'xai', defaults) }
}
