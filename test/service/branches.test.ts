import { expect, test } from 'vitest'
import { heldSummarizer, httpError, sized, startChat, turns, until } from './chat.ts'

test('regenerating and editing make branches that the user can move between', async () => {
  let replies = 0
  const chat = await startChat({ model: { reply: () => `reply ${++replies}` } })
  await chat.say('first')
  for (let again = 0; again < 2; again++) await chat.call('regenerate', { seq: 1 }).then(chat.settled)
  await chat.say('second')
  await chat.call('edit', { seq: 0, text: 'other' }).then(chat.settled)
  expect([await chat.texts(), (await chat.state()).forks]).toEqual([
    ['other', 'reply 5'],
    [{ seq: 0, index: 1, count: 2 }],
  ])

  await chat.call('switchFork', { seq: 0, index: 0 })
  expect(await chat.texts()).toEqual(['first', 'reply 3', 'second', 'reply 4'])
  expect((await chat.state()).forks).toContainEqual({ seq: 1, index: 2, count: 3 })
  await chat.call('switchFork', { seq: 1, index: 0 })
  expect(await chat.texts()).toEqual(['first', 'reply 1'])
})

test('a regeneration that gets no reply leaves the old one on show, with the cause', async () => {
  let fails = false
  const chat = await startChat({
    model: { reply: () => (fails ? Promise.reject(httpError(401, 'Bad key')) : 'good') },
  })
  await chat.say('first')
  fails = true
  await chat.call('regenerate', { seq: 1 }).then(chat.settled)
  expect([await chat.texts(), await chat.state()]).toMatchObject([
    ['first', 'good'],
    { forks: [], failure: { code: 'key-rejected' } },
  ])
})

test('a broken stream keeps the partial reply, and a retry answers beside it', async () => {
  const script = [{ text: 'half of', error: new Error('terminated') }, { text: 'whole' }]
  const chat = await startChat({ model: { reply: () => script.shift()! } })
  await chat.say('first')
  expect((await chat.items())[1]).toMatchObject({
    text: 'half of',
    status: 'failed',
    failure: { code: 'stream-broken' },
  })
  await chat.call('retry').then(chat.settled)
  expect([await chat.texts(), (await chat.state()).forks]).toEqual([
    ['first', 'whole'],
    [{ seq: 1, index: 1, count: 2 }],
  ])
})

test('F4, H4: regenerating a folded reply sends its question word for word, under no later summary', async () => {
  const chat = await startChat({ history: turns(20) })
  await chat.call('compact')
  await chat.call('regenerate', { seq: 5 }).then(chat.settled)
  expect(chat.chats()[0]!.texts).toEqual(
    turns(3)
      .slice(0, 5)
      .map(({ text }) => text),
  )
})

test('H4: a summary that was being written for another branch is discarded', async () => {
  const { calls, summarizer } = heldSummarizer()
  const chat = await startChat({ summarizer, history: turns(20) })
  await chat.say('one')
  await chat.call('edit', { seq: 2, text: 'changed' }).then(chat.settled)
  calls[0]!.resolve('- about the old branch')
  await chat.rest()
  expect([await chat.prepared(), await chat.next()]).toEqual([
    undefined,
    expect.not.stringContaining('old branch'),
  ])
})

test("a side conversation inherits its parent's context as reference, and both stream and compact at once", async () => {
  const gate = Promise.withResolvers<void>()
  const chat = await startChat({
    history: turns(20),
    model: { reply: async () => (await gate.promise, sized('reply', 400)) },
  })
  await chat.call('compact')
  await chat.call('send', { text: 'main question' })
  const side = chat.on((await chat.call('startSide', { seq: 39 })).id)
  await side.call('send', { text: 'side question' })
  await until(() => chat.chats().length === 2)
  expect(chat.lastRequest()).toMatch(/^<summary>[^]*\[a19\][^]*for reference only[^]*side question$/)
  gate.resolve()
  await Promise.all([chat.settled(), side.settled()])

  await Promise.all([chat.call('compact'), side.call('compact')])
  expect(await chat.next()).not.toContain('side question')
  expect(await side.next()).not.toContain('main question')
  expect((await chat.state()).sides).toEqual([{ id: side.id, title: 'side question', seq: 39 }])
  await expect(side.call('edit', { seq: 0, text: 'no' })).rejects.toMatchObject({
    failure: { code: 'invalid-input' },
  })
  await Promise.all([chat.expectSound(), side.expectSound()])
})

test('a promoted conversation is listed, and can branch within what it inherited', async () => {
  const chat = await startChat({ history: turns(3) })
  const side = chat.on((await chat.call('startSide')).id)
  await side.say('aside')
  const listed = async () =>
    (await chat.service.call('listConversations', {})).conversations.map(({ id }) => id)
  expect(await listed()).toEqual([chat.id])
  await side.call('promoteSide')
  expect(await listed()).toContain(side.id)

  await side.call('edit', { seq: 2, text: 'changed' }).then(side.settled)
  await side.call('switchFork', { seq: 2, index: 0 })
  expect([(await side.texts()).at(-2), (await chat.state()).forks]).toEqual(['aside', []])
})
