import { createService } from 'pleat-chat/main'
import { scriptedModel } from 'pleat-chat/testing'
import { expect, onTestFinished, test } from 'vitest'
import { prose } from './items.ts'

/** A chat whose summarizer keeps nothing. */
async function startChat() {
  const model = scriptedModel({ window: 4096, maxOutput: 512, summary: '- They talked.' })
  const service = await createService({ model })
  onTestFinished(() => service.close())
  const { id: conversationId } = await service.call('createConversation', {})
  async function say(text: string) {
    await service.call('send', { conversationId, text })
    await service.settled(conversationId)
    return model.requests.findLast(({ kind }) => kind === 'chat')!.texts.join('\n')
  }
  async function compact(times: number, quick = false) {
    for (let round = 0; round < times; round++) {
      for (let turn = 0; turn < 4; turn++) await say(prose(45))
      await service.call('compact', { conversationId, quick })
    }
  }
  return { service, conversationId, say, compact }
}

test('fault 4: an instruction from turn 2 is sent word for word after 20 compactions, until it is revoked', async () => {
  const { service, conversationId, say, compact } = await startChat()
  await say('Hello.')
  await say('We are planning a fair. Always give prices in euros. Never use emoji.')
  await compact(20)
  expect((await service.call('stats', { conversationId })).length).toBeGreaterThanOrEqual(20)
  expect(await say('Thanks!')).toMatch(/Always give prices in euros\.[^]*Never use emoji\./)

  await say('You can use emoji again.')
  await compact(2)
  const request = await say('Thanks!')
  expect(request).toContain('Always give prices in euros.')
  expect(request).not.toContain('emoji')
})

const TASKS = [
  'Raise the timeout in src/net/client.ts to 4500 ms.',
  'Cap uploads in src/api/upload.ts at 25 MB.',
  'Move the cron job in ops/cron.yaml to 03:15.',
  'Set the discount in src/shop/price.ts to 12.5%.',
  'Shrink the pool in src/db/pool.ts to 48 connections.',
  'Pin the image in ops/deploy.yaml to 7.2.19.',
]

test.each([
  ['a summary that keeps nothing', false],
  ['the quick summary', true],
])('fault 3: tasks, their state and an exact figure come back after %s', async (_, quick) => {
  const { say, compact } = await startChat()
  await say(`Six tasks:\n${TASKS.map((task, at) => `${at + 1}. ${task}`).join('\n')}`)
  for (const number of [1, 2, 3]) await say(`Task ${number} is done.`)
  await compact(2, quick)
  const state = [...TASKS, 'Task 1 is done.', 'Task 2 is done.', 'Task 3 is done.']
  const unasked = await say('Thanks!')
  expect(state.filter((line) => unasked.includes(line))).toEqual(quick ? state : [])
  const asked = await say('Which tasks remain?')
  expect(state.filter((line) => !asked.includes(line))).toEqual([])
  expect(await say('What was the discount?')).toContain('12.5%')
})

test('a folded message is found by search and named in the loss report', async () => {
  const { service, conversationId, say, compact } = await startChat()
  await say('The booking reference is TD-48213.')
  await compact(1)
  expect(await service.call('search', { query: 'booking refer' })).toMatchObject([
    { conversationId, seq: 0, snippet: 'The booking reference is TD-48213.' },
  ])
  const lost = async () => (await service.call('getCompaction', { conversationId })).lossReport.losses
  const [loss] = await lost()
  expect(loss).toMatchObject({ text: 'TD-48213', seq: 0 })
  await service.call('pin', { conversationId, seq: loss!.seq, quote: loss!.quote })
  expect(await lost()).toEqual([])
})

test.each([
  ['removed', 'You can stop giving prices in euros.'],
  ['dismissed', 'Enough of that.'],
])('P3: a rule that was %s comes back through recall only with the later words', async (kind, later) => {
  const { service, conversationId, say, compact } = await startChat()
  await say('The stall at the fair costs 340. Always give prices in euros.')
  await compact(1)
  await say(later)
  await compact(2)
  const { pins } = (await service.call('open', { conversationId })).state.context
  expect(pins).toHaveLength(kind === 'removed' ? 0 : 1)
  for (const pin of pins) await service.call('unpin', { conversationId, pinId: pin.id })
  const request = await say('How much did the stall at the fair cost?')
  expect(request.slice(request.indexOf('Always give prices in euros.'))).toContain(later)
})

test('P3: a rule that changed another is not sent without its own later words, nor once it is removed', async () => {
  const { service, conversationId, say, compact } = await startChat()
  const said = [
    'Always use tables.',
    'From now on, put tables and charts in an appendix.',
    'Drop the appendix.',
  ]
  for (const text of said) await say(text)
  await compact(2)
  const { pins } = (await service.call('open', { conversationId })).state.context
  expect(pins[0]!.later!.map(({ text }) => text)).toEqual(said.slice(1))
  await service.call('unpin', { conversationId, pinId: pins[1]!.id })
  expect(await say('Thanks!')).not.toContain(said[1])
})

test('B3: guessed later words give way before any pin is suspended', async () => {
  const { service, conversationId, say, compact } = await startChat()
  const topics = [
    'wasps',
    'moths',
    'slugs',
    'newts',
    'voles',
    'toads',
    'crows',
    'hares',
    'trout',
    'geese',
    'doves',
    'swans',
    'ducks',
    'foxes',
  ]
  for (const topic of topics)
    await say(`Never mention ${topic}, whatever the season and however much the visitors beg.`)
  for (const remark of [
    'The hall is fine.',
    'The porch is fine.',
    'The roof is fine.',
    'The cellar is fine.',
  ])
    await say(remark)
  await compact(2)
  const { pins } = (await service.call('open', { conversationId })).state.context
  const unsent = pins[0]!.later!.filter((words) => words.suspended)
  expect([pins.length, pins.some((pin) => pin.suspended), unsent.length > 0]).toEqual([
    topics.length,
    false,
    true,
  ])
  expect(await say('Thanks!')).not.toContain(unsent[0]!.text)
})
