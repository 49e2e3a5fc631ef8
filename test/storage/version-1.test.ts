import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, test } from 'vitest'
import { MIGRATIONS } from '../../main/storage/schema.ts'
import { readExport } from '../../main/testing/read-conversation.ts'
import { startChat, temporaryFolder } from '../service/chat.ts'
import { fixture, inAnotherProcess, onDisk, versionOneFolder } from './files.ts'

/** What Pleat 0.1.0 itself showed of each conversation. */
const shown = JSON.parse(fixture('shown.json').toString())
const { garden, side, notes } = shown
const model = { window: 16_000, toolCalling: true }

async function expectWhole(chat, { conversation, items, messages, pins, ...state }) {
  const one = chat.on(conversation.id)
  const snapshot = await one.call('open')
  expect(snapshot).toMatchObject({ conversation, state })
  // An import gives files and cuts new ids.
  expect(snapshot.items).toMatchObject(
    items.map(({ compaction: _row, attachments: _files, ...item }) => item),
  )
  expect(snapshot.state.context.pins.map(({ text }) => text)).toEqual(pins)
  expect(JSON.parse(await readExport(chat.service, one.id, 'messages'))).toEqual(messages)
}

test.each([false, true])(
  'a data folder of version 1 opens whole, and is searched and recalled from (read-only: %s)',
  async (readOnly) => {
    const dataDir = versionOneFolder()
    const chat = await startChat({ dataDir, readOnly, model }, garden.conversation.id)
    for (const each of Object.values<never>(shown)) await expectWhole(chat, each)
    expect(await chat.next()).toContain('They planned a garden.')
    const { recalled } = await chat.call('inspect', { next: 'Where does the quince tree stand, exactly?' })
    expect(recalled.map(({ seq }) => seq)).toContain(4)
    const found = async (query: string) =>
      (await chat.service.call('search', { query })).map(({ title }) => title)
    expect([await found('well larch'), await found('北墙'), await found('pergola')]).toEqual([
      ['Notes'],
      expect.arrayContaining(['Garden']),
      ['Promoted.'],
    ])
    await chat.service.close()
    expect(readFileSync(join(dataDir, 'pleat.db')).equals(fixture('pleat.db'))).toBe(readOnly)
  },
)

test('H5: a migrated conversation goes on, and a deletion takes the copy that a history tool made before', async () => {
  const dataDir = versionOneFolder()
  const chat = await startChat({ dataDir, model }, garden.conversation.id)
  await chat.say('And the roses?')
  await chat.expectAnswered()
  expect(await chat.next()).toContain('marzipan')
  await chat.call('deleteItem', { seq: 0 }).then(chat.settled)
  const aside = chat.on(side.conversation.id)
  await aside.settled()
  expect([await chat.next(), await aside.next()].join()).not.toContain('marzipan')
  await chat.expectSound()
  await chat.service.close()
  expect(onDisk(dataDir, 'marzipan')).toBe(false)
})

test.each([false, true])('a data folder of version 2 opens whole (read-only: %s)', async (readOnly) => {
  const dataDir = versionOneFolder()
  const database = new DatabaseSync(join(dataDir, 'pleat.db'))
  database.exec(`${MIGRATIONS[1]!.adds}; ${MIGRATIONS[1]!.changes}; PRAGMA user_version = 2`)
  database.close()
  await expectWhole(await startChat({ dataDir, readOnly, model }, garden.conversation.id), garden)
})

test('an archive of version 1 opens whole', async () => {
  const path = join(temporaryFolder(), 'garden.json')
  writeFileSync(path, fixture('archive.json'))
  const chat = await startChat({ model })
  await chat.service.importFiles([path])
  for (const each of [garden, side]) await expectWhole(chat, each)
  expect(await chat.on(garden.conversation.id).next()).toContain('They planned a garden.')
})

const LIST_AND_EXPORT = `import { createService } from 'pleat-chat/main'
  const [dataDir, conversationId, readOnly] = process.argv.slice(1)
  await import('./main/transfer/exports.ts')
  // No mode stops root.
  if (readOnly && process.getuid() === 0) process.setuid(65534)
  const service = await createService({ dataDir, readOnly: Boolean(readOnly), countTokens: (text) => text.length })
  const { conversations } = await service.call('listConversations', { archived: true })
  const { text } = await service.call('export', { conversationId, format: 'messages' })
  const refusal = await service.call('createConversation', {}).catch((error) => error.failure.code)
  await service.close()
  console.log(JSON.stringify([conversations.map(({ id }) => id), JSON.parse(text), refusal]))`

test.skipIf(process.platform === 'win32')(
  'a read-only copy of version 1 is listed and exported',
  async () => {
    const dataDir = versionOneFolder()
    chmodSync(join(dataDir, 'pleat.db'), 0o444)
    chmodSync(dataDir, 0o555)
    const outcome = await inAnotherProcess(LIST_AND_EXPORT, [dataDir, garden.conversation.id, 'yes']).finally(
      () => chmodSync(dataDir, 0o700),
    )
    expect(outcome).toEqual([[notes.conversation.id], garden.messages, 'invalid-input'])
    expect(readdirSync(dataDir)).toEqual(['pleat.db'])
  },
)

test.skipIf(process.platform === 'win32').each([0, 48 * 1024])(
  'with room for %i bytes a file and so none for the migration, Pleat starts, lists and exports, and migrates later',
  async (fileBytes) => {
    const dataDir = versionOneFolder()
    const outcome = await inAnotherProcess(LIST_AND_EXPORT, [dataDir, garden.conversation.id], fileBytes)
    expect(outcome).toEqual([[notes.conversation.id], garden.messages, 'storage-full'])
    expect(readFileSync(join(dataDir, 'pleat.db')).equals(fixture('pleat.db'))).toBe(true)
    await expectWhole(await startChat({ dataDir, model }), garden)
  },
)
