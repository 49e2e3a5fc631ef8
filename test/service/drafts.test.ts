import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { heldSummarizer, sized, startChat, temporaryFolder, turns } from './chat.ts'

async function attach({ service }, name: string, text = name) {
  await service.call('upload', { uploadId: name, offset: 0, base64: btoa(text) })
  return (await service.call('attach', { uploadId: name, name })).id
}
const namesOn = async (chat) => (await chat.state()).attachments.map(({ name }) => name)

test("H3: a draft's files survive a restart, in order, and leave the draft when they are sent", async () => {
  const dataDir = temporaryFolder()
  const before = await startChat({ dataDir })
  const attachmentIds = [await attach(before, 'b.txt', 'Gate nine'), await attach(before, 'a.txt')]
  const abandoned = await attach(before, 'c.txt')
  await before.call('saveDraft', { text: '', attachmentIds })
  await before.call('saveDraft', { text: 'See these' })
  await before.service.close()

  const chat = await startChat({ dataDir }, before.id)
  expect(await namesOn(chat)).toEqual(['b.txt', 'a.txt'])
  await expect(chat.say('And this', [abandoned])).rejects.toThrow('Attach the file again')
  await chat.say('See these', attachmentIds)
  expect(chat.lastRequest()).toContain('Gate nine')
  expect(await chat.state()).toMatchObject({ draft: '', attachments: [] })
})

test("H5: deleting a conversation erases its draft's files", async () => {
  const dataDir = temporaryFolder()
  const onDisk = () =>
    readdirSync(dataDir).some(
      (name) => name.startsWith('pleat.db') && readFileSync(join(dataDir, name)).includes('xylophone'),
    )
  const chat = await startChat({ dataDir })
  await chat.call('saveDraft', { text: '', attachmentIds: [await attach(chat, 'a.txt', 'xylophone')] })
  expect(onDisk()).toBe(true)
  await chat.call('deleteConversation')
  await chat.service.close()
  expect(onDisk()).toBe(false)
})

test('a queued message that no longer fits is handed back with its files', async () => {
  const held = heldSummarizer()
  const chat = await startChat({ summarizer: held.summarizer, history: turns(10) })
  const compacting = chat.call('compact').catch(() => {})
  await chat.call('send', { text: sized('Long', 1500), attachmentIds: [await attach(chat, 'a.txt')] })
  await chat.call('updateConversation', { window: 1024 })
  await chat.call('stop')
  await compacting.then(chat.settled)
  expect(await chat.state()).toMatchObject({ outbox: [], draft: sized('Long', 1500) })
  expect(await namesOn(chat)).toEqual(['a.txt'])
})
