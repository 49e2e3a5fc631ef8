import { createChannelPair, createChatStore } from 'pleat-chat/store'
import { expect, onTestFinished, test } from 'vitest'
import { startChat, turns, until } from './chat.ts'

async function windowOn({ service, id }) {
  const pair = createChannelPair()
  service.connect(pair.service)
  const store = createChatStore(pair.client)
  onTestFinished(() => store.dispose())
  store.open(id)
  const thread = () => store.getState().threads[id]!
  await until(thread)
  return { store, thread, draft: () => thread().draft, type: (text: string) => store.setDraft(id, text) }
}

async function twoWindows() {
  const chat = await startChat()
  return { chat, a: await windowOn(chat), b: await windowOn(chat) }
}

test('a draft follows into a second window, and leaves both when either sends it', async () => {
  const { chat, a, b } = await twoWindows()
  a.type('Dear Sam')
  a.store.saveDrafts()
  await until(() => b.draft() === 'Dear Sam')
  b.type('Dear Sam, hello')
  await b.store.send(chat.id).then(chat.settled)
  expect([a.draft(), b.draft(), (await chat.state()).draft]).toEqual(['', '', ''])
})

test('what a window has typed is not lost to a message or a draft from elsewhere', async () => {
  const { chat, a, b } = await twoWindows()
  a.type('Unsaved')
  b.type('Other')
  b.store.saveDrafts()
  await b.store.call('stats', { conversationId: chat.id })
  expect(a.draft()).toBe('Unsaved')
  a.store.saveDrafts()
  await until(() => b.draft() === 'Unsaved')
  await chat.say('From the host')
  expect(a.draft()).toBe('Unsaved')
})

test('H5: an unsent edit outlasts its window and a new snapshot, and goes with its message', async () => {
  const chat = await startChat({ history: turns(2) })
  const [first, , second] = await chat.items()
  const a = await windowOn(chat)
  for (const { id, seq, text } of [first!, second!])
    a.store.setEdit(chat.id, { kind: 'message', id, seq, text })
  await chat.call('deleteItem', { seq: 0 })
  await until(() => a.thread().pages[0]![0]!.role === 'erased')
  const kept = { kind: 'message', id: second!.id, text: second!.text }
  expect(a.thread().edits).toContainEqual(kept)
  a.store.saveDrafts()
  expect((await windowOn(chat)).thread().edits).toEqual([kept])
})
