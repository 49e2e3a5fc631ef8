import { createChatStore, createElectronChannel, itemAt, PleatError } from 'pleat-chat/store'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { LIMITS } from '../../src/limits.ts'
import { compaction, createRemote, message, openStore, settle } from './remote.ts'

describe('pages', () => {
  test('fault 14: after a compaction every message can still be reached, with few held at once', async () => {
    const { remote, store, thread } = await openStore({ main: 5000 })
    remote.emit('main', { type: 'item', item: compaction(5000, { status: 'completed' }) })
    remote.emit('main', {
      type: 'state',
      state: { context: { ...thread().context, folded: [{ from: 0, to: 4990 }] } },
    })
    for (let seq = 4999; seq >= 0; seq -= 100) {
      const release = store.hold('main', seq)
      await settle()
      expect(itemAt(thread(), seq)).toEqual(message(seq))
      expect(Object.keys(thread().pages).length).toBeLessThanOrEqual(7)
      release()
    }
    expect(itemAt(thread(), 5000)?.role).toBe('compaction')
  })

  test('a held page never blinks when a snapshot replaces the thread', async () => {
    const { remote, store, thread } = await openStore({ main: 1000 })
    store.hold('main', 5)
    await settle()
    const seen = new Set()
    store.subscribe(() => seen.add(itemAt(thread(), 5)?.role))
    remote.threads.main.items[5] = message(5, 'erased')
    remote.reconnect()
    await settle()
    expect([...seen]).toEqual(['user', 'erased'])
  })

  test('a page on its way takes the changes that overtake it', async () => {
    const { remote, store, thread } = await openStore({ main: 1000 })
    remote.heldReplies = []
    store.hold('main', 5)
    remote.emit('main', { type: 'item', item: message(5, 'erased') })
    remote.releaseReplies()
    await settle()
    expect(itemAt(thread(), 5)?.role).toBe('erased')
  })

  test('a conversation is closed when its last user lets go', async () => {
    const remote = createRemote()
    const store = createChatStore(remote.channel)
    const [first, second] = [store.open('main'), store.open('main')]
    await settle()
    first()
    first()
    await settle()
    expect(store.getState().threads.main).toBeDefined()
    second()
    await settle()
    expect(store.getState().threads).toEqual({})
    expect(remote.commands.map(({ command }) => command)).toEqual(['hello', 'open', 'close'])
  })
})

describe('drafts', () => {
  test.each(['completed', 'failed', 'cancelled'])(
    'fault 15: a draft and a queue outlast a compaction that is %s',
    async (status) => {
      const { remote, store, thread } = await openStore({ main: 1 })
      remote.emit('main', { type: 'item', item: compaction(1, { status: 'running' }) })
      await store.send('main', 'one')
      await store.send('main', 'two')
      const outbox = ['one', 'two'].map((text) => ({ id: text, text, attachments: [] }))
      remote.emit('main', { type: 'state', state: { outbox } })
      store.setDraft('main', 'half a thought')
      remote.emit('main', { type: 'item', item: compaction(1, { status }) })
      remote.reconnect()
      await settle()
      expect(thread()).toMatchObject({ draft: 'half a thought', outbox })
      expect(remote.sent('send').map(({ input }) => input.text)).toEqual(['one', 'two'])
    },
  )

  test('a refused message comes back, before what was typed meanwhile', async () => {
    const { remote, store, thread } = await openStore()
    remote.handlers.send = () => {
      throw new PleatError('message-too-large')
    }
    store.setDraft('main', 'refused')
    const sending = store.send('main')
    expect(thread().draft).toBe('')
    store.setDraft('main', 'next')
    await expect(sending).rejects.toMatchObject({ failure: { code: 'message-too-large' } })
    store.saveDrafts()
    expect(thread().draft).toBe('refused\n\nnext')
    expect(remote.sent('saveDraft').at(-1).input.text).toBe('refused\n\nnext')
  })

  test('a queued message that the service hands back does not replace the draft', async () => {
    const { remote, store, thread } = await openStore()
    store.setDraft('main', 'typed')
    remote.emit('main', { type: 'state', state: { draft: 'handed back' } })
    expect(thread().draft).toBe('handed back\n\ntyped')
  })

  test('nor is it lost when the hand-back was missed', async () => {
    const { remote, store, thread } = await openStore()
    remote.emit('main', {
      type: 'state',
      state: { outbox: [{ id: 'q', text: 'too large', attachments: [] }] },
    })
    store.setDraft('main', 'typed')
    remote.happen('main', { type: 'state', state: { outbox: [], draft: 'too large' } })
    remote.reconnect()
    await settle()
    expect(thread().draft).toBe('too large\n\ntyped')
  })

  test('a file is saved with its draft, even if the user has left by the time it is uploaded', async () => {
    const remote = createRemote()
    remote.handlers.attach = ({ name }) => ({ id: 'file', name })
    const store = createChatStore(remote.channel)
    const release = store.open('main')
    await settle()
    const attaching = store.attach('main', new File(['x'], 'notes.txt'))
    release()
    await attaching
    await settle()
    expect(remote.sent('saveDraft').at(-1).input.attachmentIds).toEqual(['file'])
    expect(store.getState().threads).toEqual({})
  })

  test('a draft that was sent is not saved afterwards', async () => {
    const { remote, store } = await openStore()
    store.setDraft('main', 'sent')
    await store.send('main')
    store.saveDrafts()
    expect(remote.sent('saveDraft')).toEqual([])
  })
})

describe('lists', () => {
  test('conversations move to the top, to the archive and out; side conversations are not listed', async () => {
    const { remote, store } = await openStore({ a: 0, b: 0 })
    remote.handlers.listConversations = () => ({ conversations: [] })
    await store.loadMore('archived')
    const change = (id, more) =>
      remote.emit('app', {
        type: 'conversation',
        conversation: { ...remote.threads.a.conversation, id, ...more },
      })
    const ids = (list) => store.getState().lists[list].conversations.map(({ id }) => id)

    change('b', { updatedAt: '2026-02-01' })
    change('aside', { side: { parentId: 'a', inherited: 0 } })
    expect(ids('active')).toEqual(['b', 'a'])
    change('b', { archived: true })
    remote.emit('app', { type: 'removed', conversationId: 'a' })
    expect([ids('active'), ids('archived')]).toEqual([[], ['b']])
    expect(store.getState().threads.a).toBeUndefined()
    expect(store.getState().unavailable.a?.code).toBe('not-found')
  })
})

describe('files', () => {
  test('a file goes up in pieces that join to the same bytes', async () => {
    const { remote, store } = await openStore()
    const bytes = Buffer.alloc(LIMITS.uploadPieceBytes * 2 + 5, 'é\0pleat')
    await store.importFile(new File([bytes], 'export.zip'))
    const pieces = remote.sent('upload').map(({ input }) => input)
    expect(pieces.map(({ offset }) => offset / LIMITS.uploadPieceBytes)).toEqual([0, 1, 2])
    expect(Buffer.concat(pieces.map(({ base64 }) => Buffer.from(base64, 'base64'))).equals(bytes)).toBe(true)
    expect(store.getState().importing).toBeUndefined()
  })

  test('what is over a limit is refused before anything is sent', async () => {
    const { remote, store } = await openStore()
    const before = remote.commands.length
    const file = new File([new Uint8Array(LIMITS.attachmentBytes + 1)], 'huge.pdf')
    await expect(store.attach('main', file)).rejects.toThrow('huge.pdf is over the limit of 32 MB')
    await expect(store.call('search', { query: 'x'.repeat(LIMITS.frameLength) })).rejects.toThrow(
      'size limit',
    )
    expect(remote.commands).toHaveLength(before)
  })

  test('an export is joined from its pieces', async () => {
    const { remote, store } = await openStore()
    remote.handlers.export = ({ next }) => (next ? { text: 'world' } : { text: 'hello ', next: '1' })
    expect(await (await store.exportConversation('main', 'markdown')).text()).toBe('hello world')
  })
})

test('the Electron channel posts one port to the window, and talks over the other', async () => {
  const remote = createRemote()
  const postMessage = vi.fn((_name, _origin, [port]) => {
    onTestFinished(() => port.close())
    port.onmessage = ({ data }) => remote.channel.send(data)
    remote.channel.listen({ onFrame: (frame) => port.postMessage(frame) })
  })
  vi.stubGlobal('window', { postMessage })
  const store = createChatStore(createElectronChannel())
  vi.unstubAllGlobals()
  await expect.poll(() => store.getState().connection).toBe('open')
  expect(postMessage).toHaveBeenCalledExactlyOnceWith('pleat:connect', '*', [expect.any(MessagePort)])
})

test('dispose fails the calls that wait', async () => {
  const { remote, store } = await openStore()
  remote.heldReplies = []
  const waiting = store.call('stats', { conversationId: 'main' })
  store.dispose()
  await expect(waiting).rejects.toMatchObject({ failure: { code: 'disconnected' } })
})
