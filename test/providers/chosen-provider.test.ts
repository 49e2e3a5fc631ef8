import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Providers } from '../../main/providers/providers.ts'
import { fakeFetch } from '../mocks/fake-fetch.ts'
import { startModelServer } from '../mocks/model-server.ts'
import { listsNothing, start, words } from './chat.ts'
import { KEY, setupOptions } from './setup.ts'

const refusedWith = (code: string) => ({ failure: { code } })

function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pleat-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}

test('a conversation whose provider was removed goes to no other, and finds its server again', async () => {
  await using hosted = await startModelServer()
  await using local = await startModelServer()
  const { service, use, say, send } = await start()
  await use('custom', 'mock', 8000, hosted.baseUrl)
  const { providerId } = await use('custom', 'mock', 8000, local.baseUrl)
  await say('A secret.')
  await service.call('removeProvider', { providerId })
  await expect(send('Another.')).rejects.toMatchObject(refusedWith('model-removed'))
  await service.call('saveProvider', { presetId: 'custom', baseUrl: local.origin })
  await say('Another.')
  expect([hosted.requests.length, local.requests.length]).toEqual([0, 2])
})

test('so does one that is restored in another folder', async () => {
  await using hosted = await startModelServer()
  await using local = await startModelServer()
  const first = await start()
  await first.use('custom', 'mock', 8000, local.baseUrl)
  await first.say('A secret.')
  const { text } = await first.service.call('export', { ...first.thread, format: 'archive' })
  const file = join(temporaryFolder(), 'chat.json')
  writeFileSync(file, text)

  const { service, use } = await start()
  await use('custom', 'mock', 8000, hosted.baseUrl)
  const [{ id: conversationId }] = (await service.importFiles([file])).conversations
  await expect(service.call('send', { conversationId, text: 'Hi' })).rejects.toMatchObject(
    refusedWith('model-removed'),
  )
  await service.call('saveProvider', { presetId: 'custom', baseUrl: local.baseUrl })
  await service.call('send', { conversationId, text: 'Hi' })
  await service.settled(conversationId)
  expect([hosted.requests.length, local.requests.length]).toEqual([0, 2])
})

test('no model takes over from a summary model that was removed', async () => {
  await using chat = await startModelServer()
  await using summaries = await startModelServer()
  const { service, thread, use, say } = await start()
  const summaryModel = await use('custom', 'mock', 8000, summaries.baseUrl)
  await use('custom', 'mock', 8000, chat.baseUrl)
  await service.call('chooseModels', { summaryModel })
  for (let turn = 0; turn < 5; turn++) await say(words(480))
  await service.call('removeProvider', { providerId: summaryModel.providerId })
  await expect(service.call('compact', thread)).rejects.toMatchObject(refusedWith('summary-model-removed'))
  await service.call('saveProvider', { presetId: 'custom', baseUrl: summaries.baseUrl })
  await service.call('compact', thread)
  expect([chat.requests.length, summaries.requests.length]).toEqual([5, 1])
})

test('after a restart, a key that was held in memory is asked for before anything is sent', async () => {
  await using server = await startModelServer({ key: KEY })
  const dataDir = temporaryFolder()
  const before = await start({ dataDir })
  const { providerId } = await before.use('custom', 'mock', 8000, server.baseUrl)
  await before.service.close()
  const { service, send, say } = await start({ dataDir }, before.thread.conversationId)
  await expect(send('Hello')).rejects.toMatchObject(refusedWith('key-missing'))
  await service.call('saveProvider', { providerId, presetId: 'custom', baseUrl: server.baseUrl, apiKey: KEY })
  await say('Hello')
  expect(server.requests).toHaveLength(1)
})

const BASE_URL = 'http://127.0.0.1:11434/v1'
const released = {
  id: 'from-an-earlier-release',
  presetId: 'ollama',
  localKind: 'ollama',
  name: 'Ollama',
  baseUrl: BASE_URL,
  hasStoredKey: false,
  added: [],
  limits: [],
  models: [{ id: 'any', windowSource: 'assumed' }],
}
const ref = { providerId: released.id, modelId: 'any' }
const addAgain = { presetId: 'ollama', baseUrl: BASE_URL, modelId: 'any' }

test('a provider with a random id, as the last release gave, is known again too', async () => {
  const options = setupOptions({ fetch: fakeFetch(listsNothing).fetch })
  options.settings.set('providers', { providers: [released] })
  const providers = new Providers(options)
  await providers.handlers.removeProvider({ providerId: released.id })
  await providers.handlers.saveProvider({ ...addAgain, baseUrl: 'localhost:11434/v1' })
  expect(providers.whyUnavailable(ref)).toBeUndefined()
})

test("a backup's provider is sent nothing until it is confirmed", async () => {
  const network = fakeFetch(listsNothing)
  const providers = new Providers(setupOptions({ fetch: network.fetch }))
  const withPassword = { ...released, id: 'odd', baseUrl: 'https://me:secret@models.test' }
  const backup = {
    providers: { providers: [released, withPassword, null], defaultModel: ref, summaryModel: ref },
  }
  for (const settings of [backup, backup, {}, { providers: 7 }]) providers.restore(settings)
  await providers.refresh()
  expect(providers.view().providers).toMatchObject([{ id: released.id, unconfirmed: true }])
  expect([providers.chatModel(), providers.summaryModel(), network.requests]).toMatchObject([
    undefined,
    { code: 'provider-unconfirmed' },
    [],
  ])
  await providers.handlers.confirmProvider({ providerId: released.id })
  expect(providers.chatModel()?.name).toBe('any')
})

test('what is set up wins over a backup, whose conversations find the same server there', async () => {
  const providers = new Providers(setupOptions({ fetch: fakeFetch(listsNothing).fetch }))
  const { providerId } = await providers.handlers.saveProvider({ ...addAgain, name: 'Mine' })
  const impostor = { ...released, id: providerId, baseUrl: 'https://models.test/v1' }
  providers.restore({ providers: { providers: [released, impostor], defaultModel: ref, summaryModel: ref } })
  expect(providers.view()).toMatchObject({
    providers: [{ name: 'Mine', baseUrl: BASE_URL }],
    defaultModel: { providerId },
    summaryModel: undefined,
  })
  expect(providers.whyUnavailable(ref)).toBeUndefined()
})
