import { jsonSchema } from 'ai'
import { createService, type ServiceOptions } from 'pleat-chat/main'
import { expect, onTestFinished } from 'vitest'
import { KEY } from './setup.ts'

export const words = (count: number) =>
  'The river runs past the old mill and under the bridge. '.repeat(count / 12)
export const look = { inputSchema: jsonSchema({ type: 'object', properties: {} }), execute: () => words(600) }
export const listsNothing = { '/models': { data: [], models: [] } }

/** A service with one conversation, whose providers are set up as a user would. */
export async function start(options: ServiceOptions = {}, conversationId?: string) {
  const service = await createService({ env: {}, ...options })
  onTestFinished(() => service.close())
  const thread = {
    conversationId: conversationId ?? (await service.call('createConversation', { title: 'Test' })).id,
  }
  async function use(presetId: string, modelId: string, window: number | null, baseUrl = '') {
    const { providerId } = await service.call('saveProvider', { presetId, baseUrl, apiKey: KEY, modelId })
    const model = { providerId, modelId }
    await service.call('setModelLimits', { model, window, maxOutput: null })
    await service.call('updateConversation', { ...thread, model })
    return model
  }
  /** The turn, however it ends. */
  async function send(text: string) {
    await service.call('send', { ...thread, text })
    await service.settled(thread.conversationId)
    const { items, state } = await service.call('open', thread)
    const reply = items.findLast((item) => item.role === 'assistant')
    return { reply, state, items, failure: state.failure ?? reply?.failure }
  }
  async function say(text: string) {
    const turn = await send(text)
    expect(turn.failure).toBeUndefined()
    return turn
  }
  return { service, thread, use, send, say, cuts: async () => (await service.call('stats', thread)).length }
}
