import { createChannelPair, createChatStore } from 'pleat-chat/store'
import { expect, onTestFinished, test } from 'vitest'
import { startChat, until } from './chat.ts'

async function twoWindows() {
  const chat = await startChat()
  const windows = [0, 1].map(() => {
    const pair = createChannelPair()
    chat.service.connect(pair.service)
    const store = createChatStore(pair.client)
    onTestFinished(() => store.dispose())
    store.open(chat.id)
    const draft = () => store.getState().threads[chat.id]?.draft
    return { store, draft, type: (text: string) => store.setDraft(chat.id, text) }
  })
  await until(() => windows.every(({ draft }) => draft() === ''))
  return { chat, a: windows[0]!, b: windows[1]! }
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
