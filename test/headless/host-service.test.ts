import { once } from 'node:events'
import { createHostService, type StoredChat } from 'pleat-chat'
import { createChatStore, itemAt } from 'pleat-chat/store'
import { createChannelPair } from 'pleat-chat/testing'
import { expect, onTestFinished, test, vi } from 'vitest'
import { httpError, quickCount } from '../service/chat.ts'
import { chatOf, viaJson } from './shapes.ts'

const withIds = (turns: number) =>
  chatOf('chat-completions', turns).map((message, at) => ({ ...message, id: `m${at}` }))

/** An app with its own database, and one store on it. */
function start(database: Record<string, StoredChat>, options = {}) {
  const summarizer = vi.fn(async () => '- Some questions.')
  const service = createHostService({
    format: 'chat-completions',
    window: 4096,
    countTokens: quickCount,
    summarizer,
    load: (id) => database[id],
    onState: (id, state) => (database[id].state = viaJson(state)),
    ...options,
  })
  const channels = createChannelPair()
  service.connect(channels.service)
  const store = createChatStore(channels.client, { batchMs: 0 })
  onTestFinished(() => store.dispose())
  const thread = (id: string) => store.getState().threads[id]
  const items = (id: string) =>
    Array.from({ length: thread(id).length }, (_, seq) => itemAt(thread(id), seq)!)
  const rows = (id: string) => items(id).filter((item) => item.role === 'compaction')
  const open = (id: string) => (store.open(id), vi.waitUntil(() => thread(id), { interval: 1 }))
  return { service, store, summarizer, thread, items, rows, open }
}
const soon = (check: () => void) => vi.waitFor(check, { interval: 1 })

test("E1: a compaction is one row among the host's messages, in a side conversation too, and outlasts a restart", async () => {
  const database: Record<string, StoredChat> = { main: { messages: withIds(16) } }
  const app = start(database)
  const { meter } = await app.open('main')
  await app.store.call('compact', { conversationId: 'main' })
  await soon(() => expect(app.thread('main').meter.used).toBeLessThan(meter.used))
  expect(
    app
      .items('main')
      .map(({ id }) => id)
      .slice(0, 32),
  ).toEqual(withIds(16).map(({ id }) => id))
  expect(app.rows('main')).toMatchObject([{ seq: 32, compaction: { status: 'completed' } }])

  database.side = { messages: withIds(32), side: { parentId: 'main', inherited: 32 } }
  await app.open('side')
  expect([app.rows('side'), app.summarizer.mock.calls.length]).toEqual([app.rows('main'), 1])
  const request = await (await app.service.compactor('side')).prepare(database.side.messages.slice(0, 33))
  expect(request.messages.at(-1)).toMatchObject({
    content: expect.stringContaining('A side conversation starts here'),
  })
  await (await app.service.compactor('side')).update(database.side.messages)
  await app.store.call('compact', { conversationId: 'side' })
  await soon(() =>
    expect(app.rows('side').map((row) => row.compaction.status)).toEqual(['completed', 'completed']),
  )
  expect(app.rows('main')).toHaveLength(1)

  const restarted = start(database)
  await restarted.open('side')
  expect(restarted.items('side')).toEqual(app.items('side'))
  const { cutId } = restarted.rows('side')[1].compaction
  expect(await restarted.store.call('getCompaction', { conversationId: 'side', cutId })).toMatchObject({
    summary: '- Some questions.',
  })
  const { messages } = await restarted.store.call('inspect', { conversationId: 'side', next: 'More?' })
  expect(JSON.stringify(messages)).toMatch(/Some questions.*More\?/)
})

test('E2: a row that was running when the app died has failed', async () => {
  const database = { main: { messages: withIds(16) } }
  const app = start(database, { summarizer: () => new Promise(() => {}) })
  await app.open('main')
  const compacting = app.store
    .call('compact', { conversationId: 'main' })
    .catch((error) => error.failure.code)
  await soon(() => expect(app.thread('main').activity).toBe('compacting'))
  const restarted = start(viaJson(database))
  await restarted.open('main')
  expect(restarted.rows('main')).toMatchObject([
    { compaction: { status: 'failed', failure: { code: 'interrupted' } } },
  ])

  await app.store.call('cancelCompaction', { conversationId: 'main' })
  expect(await compacting).toBe('cancelled')
  await soon(() => expect(app.rows('main')).toMatchObject([{ compaction: { status: 'cancelled' } }]))
})

test('the store follows whatever the host does to its messages', async () => {
  const messages = withIds(3)
  const app = start({ main: { messages } })
  await app.open('main')
  const compactor = await app.service.compactor('main')
  const changes = [
    () => messages.push({ id: 'new', role: 'user', content: 'One' }),
    () => (messages[6].content += ' more'),
    () => (messages[1].content = 'Edited'),
    () => messages.splice(2, 2),
    () => (messages.length = 1),
  ]
  for (const change of changes) {
    change()
    await compactor.update(messages)
    await soon(() =>
      expect(app.items('main').map(({ id, text }) => [id, text])).toEqual(
        messages.map(({ id, content }) => [id, content]),
      ),
    )
  }
})

test("a turn of the host's streams, is waited for by Compact, and shows its failure", async () => {
  const messages = withIds(16)
  const ending = Promise.withResolvers()
  const app = start(
    { main: { messages } },
    {
      async onSend(id, content, { stream }) {
        const compactor = await app.service.compactor(id)
        messages.push({ role: 'user', content })
        await compactor.prepare(messages)
        stream('Half')
        stream(' and')
        if (content === 'Fail') throw httpError(401, 'Incorrect API key.')
        await ending.promise
        messages.push({ role: 'assistant', content: 'Half and half' })
        await compactor.update(messages)
      },
    },
  )
  await app.open('main')
  await app.store.send('main', 'Go')
  await soon(() =>
    expect(app.thread('main')).toMatchObject({ activity: 'replying', streaming: { text: 'Half and' } }),
  )
  const compacting = app.store.call('compact', { conversationId: 'main' })
  ending.resolve(undefined)
  await compacting
  await app.store.send('main', 'Fail')
  await soon(() => {
    expect(app.thread('main')).toMatchObject({ activity: 'idle', failure: { code: 'key-rejected' } })
    expect(
      app
        .items('main')
        .slice(32)
        .map(({ role, text }) => text || role),
    ).toEqual(['Go', 'Half and half', 'compaction', 'Fail'])
  })
})

test('a piece of a reply that comes after its turn was stopped is not shown', async () => {
  let late
  const onSend = (_id, _text, { signal, stream }) => ((late = stream), once(signal, 'abort'))
  const app = start({ main: { messages: withIds(1) } }, { onSend })
  await app.open('main')
  await app.store.send('main', 'Go')
  await app.store.call('stop', { conversationId: 'main' })
  await soon(() => expect(app.thread('main').activity).toBe('idle'))
  late('Late')
  expect(await app.store.call('open', { conversationId: 'main' })).toMatchObject({ length: 2 })
})

test('an unknown conversation, a bad message and a command that is not served are each named', async () => {
  const app = start({ bad: { messages: [{ role: 'user' }] }, good: { messages: [] } })
  await expect(app.store.call('open', { conversationId: 'none' })).rejects.toMatchObject({
    failure: { code: 'not-found' },
  })
  await expect(app.store.call('open', { conversationId: 'bad' })).rejects.toThrow('messages[0]: its content')
  await expect(app.store.send('good', 'Hello')).rejects.toThrow('no command "send"')
})

test('a list with a bad message changes nothing, and the next row is in its place', async () => {
  const messages = withIds(16)
  const app = start({ main: { messages } })
  await app.open('main')
  const compactor = await app.service.compactor('main')
  const bad = [...messages, { role: 'user', content: 'Good.' }, { role: 'robot' }]
  await expect(compactor.update(bad)).rejects.toThrow('messages[33]')
  await compactor.compact()
  await soon(() => expect(app.rows('main')).toMatchObject([{ compaction: { status: 'completed' } }]))
  expect(app.items('main').map(({ seq }) => seq)).toEqual([...Array(33).keys()])
})

test('a released conversation is loaded anew, and a side conversation starts after the message that was chosen', async () => {
  const database: Record<string, StoredChat> = { main: { messages: withIds(2) } }
  const app = start(database, {
    onStartSide(parentId, inherited) {
      database.side = { messages: database.main.messages.slice(0, inherited), side: { parentId, inherited } }
      return 'side'
    },
  })
  await app.open('main')
  database.main = { messages: [{ role: 'system', content: 'Be brief.' }, ...withIds(3)] }
  await app.service.release('main')
  await soon(() => expect(app.thread('main').length).toBe(6))
  const side = await app.store.call('startSide', { conversationId: 'main', seq: 3 })
  expect([side.side, database.side.messages.length]).toEqual([{ parentId: 'main', inherited: 4 }, 5])
})
