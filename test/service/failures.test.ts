import { expect, test } from 'vitest'
import { httpError, startChat, temporaryFolder, turns, until } from './chat.ts'

/** A chat whose first reply fails while a second message waits. */
async function failWithQueue(dataDir?: string) {
  const first = Promise.withResolvers<string>()
  let replies = 0
  const chat = await startChat({ dataDir, model: { reply: () => (replies++ ? 'answer' : first.promise) } })
  await chat.call('send', { text: 'one' })
  await chat.call('send', { text: 'two' })
  await until(() => replies === 1)
  first.reject(httpError(401, 'Bad key'))
  await chat.settled()
  return chat
}

test('M5: after a failure the queue waits with the cause on show, also over a restart, and a retry sends it on', async () => {
  const dataDir = temporaryFolder()
  const before = await failWithQueue(dataDir)
  const held = { failure: { code: 'key-rejected' }, outbox: [{ text: 'two' }], outboxHeld: true }
  expect(await before.state()).toMatchObject(held)
  await before.service.close()

  const chat = await startChat({ dataDir }, before.id)
  await chat.state().then(chat.settled)
  expect(await chat.state()).toMatchObject(held)
  await chat.call('retry').then(chat.settled)
  expect(await chat.texts()).toEqual(['one', 'Noted.', 'two', 'Noted.'])
  expect(await chat.state()).toMatchObject({ failure: null, outbox: [], outboxHeld: false })
})

test('M5: a held queue goes on when the user says so, and before a new message', async () => {
  const asked = await failWithQueue()
  await asked.call('sendQueued').then(asked.settled)
  expect(await asked.texts()).toEqual(['one', 'two', 'answer'])
  const followed = await failWithQueue()
  await followed.say('three')
  expect(await followed.texts()).toEqual(['one', 'two', 'answer', 'three', 'answer'])
})

test('quitting while a regeneration waits for its first word leaves the old thread on show, with a retry', async () => {
  const dataDir = temporaryFolder()
  const before = await startChat({
    dataDir,
    history: turns(3, 2),
    model: { reply: () => new Promise(() => {}) },
  })
  const thread = await before.texts()
  await before.call('regenerate', { seq: 1 })
  await until(() => before.chats().length === 1)
  // A reader sees what a crash would leave.
  const reader = await startChat({ dataDir, readOnly: true }, before.id)
  expect((await reader.call('export', { format: 'markdown' })).text).toContain('[a2]')
  await reader.service.close()
  await before.service.close()

  const chat = await startChat({ dataDir }, before.id)
  expect([await chat.texts(), (await chat.state()).failure?.code]).toEqual([thread, 'interrupted'])
  await chat.call('retry').then(chat.settled)
  expect([await chat.texts(), (await chat.state()).forks]).toEqual([
    [thread[0], 'Noted.'],
    [{ seq: 1, index: 1, count: 2 }],
  ])
})

test('a deleted version still leads to the others', async () => {
  const chat = await startChat({ history: turns(3, 2) })
  await chat.call('regenerate', { seq: 1 }).then(chat.settled)
  await chat.call('deleteItem', { seq: 1 }).then(chat.settled)
  expect(await chat.state()).toMatchObject({ failure: null, forks: [{ seq: 1, index: 1, count: 2 }] })
  await chat.call('switchFork', { seq: 1, index: 0 })
  expect(await chat.items()).toHaveLength(6)
})

test('R4: a request that is refused twice in unknown words is tried at half the size, which is kept if it works', async () => {
  const refuse = () => Promise.reject(httpError(400, 'n_keep is too much for this slot'))
  const chat = await startChat({
    history: turns(30),
    model: { window: 16_000, reply: ({ tokens }) => (tokens > 2000 ? refuse() : 'Here.') },
  })
  await chat.say('Go')
  await chat.expectAnswered()
  const [first, second, trial] = chat.chats().map(({ tokens }) => tokens)
  expect([second, trial! <= first! / 2, (await chat.rows())[0]]).toMatchObject([
    first,
    true,
    { trigger: 'overflow' },
  ])
  expect((await chat.state()).meter.window).toBe(16_000)
  await chat.expectSound()
})

test('R4: a smaller request that is refused too stores nothing', async () => {
  const chat = await startChat({
    history: turns(30),
    model: { window: 16_000, reply: () => Promise.reject(httpError(400, 'Slot 3 gave up')) },
  })
  await chat.say('Go')
  expect([chat.chats().length, await chat.rows(), (await chat.force()).head]).toEqual([3, [], undefined])
  expect((await chat.state()).failure?.message).toContain('Slot 3 gave up')
})

test('R8: a learned window shows in the meter until it is forgotten', async () => {
  const chat = await startChat({ history: turns(40), model: { window: 16_000, realWindow: 4096 } })
  await chat.say('Go')
  expect((await chat.state()).meter).toMatchObject({ window: 4096, windowSource: 'learned' })
  await chat.call('forgetLimits')
  expect((await chat.state()).meter.window).toBe(16_000)
})

test("H5: a provider's error that quotes a deleted message goes from every conversation that held it", async () => {
  const reply = () => Promise.reject(httpError(400, 'Refused because of "xylophone".'))
  const chat = await startChat({
    history: [{ role: 'user', text: 'xylophone' }, turns(1)[1]!],
    model: { reply },
  })
  const side = chat.on((await chat.call('startSide')).id)
  await side.say('Go on')
  expect((await side.state()).failure?.message).toContain('xylophone')
  await chat.call('deleteItem', { seq: 0 })
  expect((await side.state()).failure).toBeNull()
})
