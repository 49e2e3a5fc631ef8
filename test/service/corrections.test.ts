import { cpSync } from 'node:fs'
import { expect, test } from 'vitest'
import { type ChatOptions, startChat, temporaryFolder, turns, until } from './chat.ts'

const CORRECTION = 'The gate code is 7731.'
const SECRET = 'My locker is number 9942, by the xylophone.'

/** A folded conversation whose summary has a record of the user's own, and one that repeats the message at 4. */
async function corrected(options: ChatOptions = {}) {
  const history = turns(24).with(4, { role: 'user', text: SECRET })
  const chat = await startChat({ history, recall: false, ...options })
  await chat.call('compact')
  await chat.call('editSummary', { summary: `- ${CORRECTION}\n- ${SECRET}` })
  return chat
}

test('H5: a deletion keeps the corrections of a branch that is not on show', async () => {
  const chat = await corrected()
  await chat.call('edit', { seq: 6, text: 'Otherwise' }).then(chat.settled)
  await chat.call('deleteItem', { seq: 4 }).then(chat.settled)
  expect(await chat.next()).not.toContain('7731')
  await chat.call('switchFork', { seq: 6, index: 0 })
  expect(await chat.next()).toContain(CORRECTION)
  expect(await chat.next()).not.toContain('9942')
  await chat.expectSound()
})

test('H3, H5: corrections outlast a crash at the moment of a deletion, and a Stop', async () => {
  const [dataDir, crashed] = [temporaryFolder(), temporaryFolder()]
  const chat = await corrected({ dataDir })
  const deleting = chat.call('deleteItem', { seq: 4 })
  cpSync(dataDir, crashed, { recursive: true })
  await Promise.all([deleting, chat.call('stop')])
  for (const after of [chat, await startChat({ dataDir: crashed, recall: false }, chat.id)]) {
    await after.say('Go on')
    expect(after.lastRequest()).toContain(CORRECTION)
    expect(after.lastRequest()).not.toContain('9942')
  }
})

test('H5: two deletions under a running side conversation keep its corrections, and bring neither message back', async () => {
  const reply = Promise.withResolvers<string>()
  const chat = await corrected({ model: { reply: () => reply.promise } })
  const side = chat.on((await chat.call('startSide')).id)
  await side.call('send', { text: 'By the way' })
  await until(() => chat.chats().length === 1)
  for (const seq of [2, 4]) await chat.call('deleteItem', { seq }).then(chat.settled)
  reply.resolve('Yes.')
  await side.rest()
  expect(await side.next()).toContain(CORRECTION)
  expect(await side.next()).not.toContain('9942')
})

test('H5: a side conversation that starts before a deletion is folded again gets the corrections too', async () => {
  const reply = Promise.withResolvers<string>()
  const chat = await corrected({ model: { reply: () => reply.promise } })
  const promoted = chat.on((await chat.call('startSide')).id)
  await promoted.call('promoteSide')
  // The running turn keeps the refold waiting.
  await chat.call('send', { text: 'By the way' })
  await until(() => chat.chats().length === 1)
  await promoted.call('deleteItem', { seq: 4 }).then(promoted.settled)
  const [side, early] = [await chat.call('startSide'), await chat.call('startSide', { seq: 7 })]
  reply.resolve('Yes.')
  for (const one of [chat.on(side.id), chat.on(early.id)]) {
    await one.say('Go on')
    expect(chat.lastRequest().includes(CORRECTION)).toBe(one.id === side.id)
    expect(chat.lastRequest()).not.toContain('9942')
    await one.expectSound()
  }
})
