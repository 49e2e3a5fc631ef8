import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { ModelLimits } from '../../src/context/model-limits.ts'
import { startModelServer } from '../mocks/model-server.ts'
import { start, words } from './chat.ts'

const limitsOf = () => new ModelLimits({ key: 'any', name: 'any', window: 128_000 }, new Map())
const additions = fc.array(fc.record({ chat: fc.nat(2), tokens: fc.integer({ min: 20, max: 4000 }) }), {
  minLength: 5,
  maxLength: 30,
})

/** Plays turns in three chats. `report` gets the request's size, what the turn added to it, and the chat. */
function play(
  turns: { chat: number; tokens: number }[],
  report: (raw: number, added: number, chat: number) => number,
) {
  const limits = limitsOf()
  const sizes = [0, 0, 0]
  for (const { chat, tokens } of turns) {
    const sent = {
      rawTokens: (sizes[chat] += tokens),
      request: { messages: [{ itemIds: [`first of ${chat}`] }] },
    }
    limits.accepted(sent, Math.round(report(sent.rawTokens, tokens, chat)))
  }
  return limits.current()
}

test('R8: no tokenizer teaches a window, whatever the languages of its chats', async () => {
  const ratios = fc.array(fc.double({ min: 0.7, max: 2.5, noNaN: true }), { minLength: 3, maxLength: 3 })
  const property = fc.property(additions, ratios, (turns, ratio) => {
    expect(play(turns, (raw, _, chat) => raw * ratio[chat]).learned).toBeUndefined()
  })
  await fc.assert(property, { seed: 1, numRuns: 2000 })
})

test('R8: Chinese in one chat changes neither the window nor the count of English in another', () => {
  const turns = [
    { chat: 0, tokens: 3500 },
    { chat: 1, tokens: 6000 },
  ]
  expect(play(turns, (raw, _, chat) => (chat === 0 ? 5985 : raw))).toMatchObject({
    window: 128_000,
    scale: 1,
  })
})

test('R8: a server that leaves out cached tokens teaches no window', async () => {
  const alike = fc
    .integer({ min: 900, max: 4000 })
    .map((tokens) => Array.from({ length: 9 }, () => ({ chat: 0, tokens })))
  const property = fc.property(fc.oneof(additions, alike), (turns) => {
    expect(play(turns, (_, added) => added).learned).toBeUndefined()
  })
  await fc.assert(property, { seed: 1, numRuns: 2000 })
})

test.each([
  ['keeps half its window', (raw: number) => (raw > 4096 ? 2048 : raw)],
  ['drops its oldest messages', (raw: number) => (raw > 4096 ? 4096 - (raw % 270) : raw)],
])('R8: a server that %s is believed after a few readings', (_, report) => {
  const turns = (count: number) => Array.from({ length: count }, () => ({ chat: 0, tokens: 400 }))
  expect(play(turns(12), report).learned).toBeUndefined()
  expect(play(turns(15), report).learned?.window).toSatisfy(
    (window: number) => window > 3800 && window <= 4096,
  )
})

test('R8: a learned limit is shown in the meter, and can be forgotten', async () => {
  await using server = await startModelServer({ window: 4000 })
  const { service, thread, use, say } = await start()
  await use('custom', 'mock', 32_000, server.baseUrl)
  expect((await say(words(120))).state.meter).toMatchObject({ window: 4000, learned: { window: 4000 } })
  await service.call('forgetLimits', thread)
  const { meter } = (await service.call('open', thread)).state
  expect([meter.window, meter.learned]).toEqual([32_000, undefined])
})

test.each([
  ['openai', 'gpt-9.9-nova', 272_000],
  ['anthropic', 'claude-ballad-9', 200_000],
  ['xai', 'grok-19', 131_072],
  ['llamacpp', 'gpt-9.9-distilled', 8192],
])("%s's %s, which no catalogue lists, gets a window of %i", async (presetId, modelId, window) => {
  const { service, thread, use } = await start({ fetch: async () => Response.json({ data: [] }) })
  await use(presetId, modelId, null)
  expect((await service.call('open', thread)).state.meter.window).toBe(window)
})
