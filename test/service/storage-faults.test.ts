import { chmodSync, copyFileSync, cpSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { createService } from 'pleat-chat/main'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Database } from '../../main/storage/database.ts'
import { inAnotherProcess } from '../storage/files.ts'
import { chat as plainChat } from '../transfer/samples.ts'
import { workbench } from '../transfer/workbench.ts'
import { type ChatOptions, sized, startChat, temporaryFolder, turns } from './chat.ts'

const failsWith = (code: string) => ({ failure: { code } })

/** A chat with the SQLite connection that it writes through, on which a test can watch and inject faults. */
async function withConnection(options: ChatOptions) {
  const prepare = vi.spyOn(DatabaseSync.prototype, 'prepare')
  const chat = await startChat({ ...options, dataDir: temporaryFolder() })
  const sqlite = prepare.mock.contexts.at(-1) as DatabaseSync
  prepare.mockRestore()
  return { chat, sqlite }
}

async function twoTurnsIn(dataDir: string) {
  const chat = await startChat({ dataDir })
  for (const text of ['One', 'Two']) await chat.say(text)
  return chat
}

test('a second writer is refused by name, while a reader needs no lock and can write nothing', async () => {
  const dataDir = temporaryFolder()
  const chat = await twoTurnsIn(dataDir)
  await expect(createService({ dataDir })).rejects.toMatchObject(failsWith('storage-locked'))
  const reader = await startChat({ dataDir, readOnly: true }, chat.id)
  expect((await reader.call('open')).length).toBe(4)
  await expect(reader.say('hello')).rejects.toThrow('read-only')
  await chat.say('hello')
  await chat.expectAnswered()
})

test('a host that copies the folder keeps its lock, and the copy is not locked', async () => {
  const [dataDir, copy] = [temporaryFolder(), temporaryFolder()]
  const chat = await twoTurnsIn(dataDir)
  cpSync(dataDir, copy, { recursive: true })
  // A reader that reset the shared memory could kill the writer, which has it mapped.
  const sharedMemory = () => statSync(join(dataDir, 'pleat.db-shm')).mtimeMs
  const before = sharedMemory()
  const outcomes = await inAnotherProcess(
    `import { createService } from 'pleat-chat/main'
    const [own, copy] = process.argv.slice(1)
    const attempt = (dataDir, readOnly) => createService({ dataDir, readOnly, countTokens: (text) => text.length })
      .then((service) => service.close().then(() => 'opened'), (error) => error.failure.code)
    console.log(JSON.stringify([await attempt(own, false), await attempt(own, true), await attempt(copy, false)]))`,
    [dataDir, copy],
  )
  expect(outcomes).toEqual(['storage-locked', 'opened', 'opened'])
  if (process.platform !== 'win32') expect(sharedMemory()).toBe(before)
  await chat.say('Still here?')
  await chat.service.close()
  expect(await (await startChat({ dataDir }, chat.id)).items()).toHaveLength(6)
})

test('H3: the commits of a sent message and of a finished reply are synced to the disk', async () => {
  const { chat, sqlite } = await withConnection({})
  const levels: unknown[] = []
  sqlite.function('note', (role, level) => levels.push([role, level]))
  sqlite.exec(`PRAGMA trusted_schema = ON; CREATE TEMP TRIGGER watch AFTER INSERT ON items
    BEGIN SELECT note(new.data ->> 'role', synchronous) FROM pragma_synchronous; END`)
  await chat.say('hello')
  const FULL = 2
  expect(levels).toEqual([
    ['user', FULL],
    ['assistant', FULL],
  ])
})

test('data from a newer version, and a damaged database, are named and left untouched', async () => {
  const dataDir = temporaryFolder()
  const file = join(dataDir, 'pleat.db')
  await (await createService({ dataDir })).close()
  const database = new DatabaseSync(file)
  database.exec('PRAGMA user_version = 99')
  database.close()
  for (const [code, bytes] of [
    ['storage-too-new', readFileSync(file)],
    ['storage-damaged', Buffer.from('not a database'.repeat(99))],
  ] as const) {
    writeFileSync(file, bytes)
    for (const readOnly of [false, true])
      await expect(createService({ dataDir, readOnly })).rejects.toMatchObject(failsWith(code))
    expect(readFileSync(file).equals(bytes)).toBe(true)
  }
})

test('a folder that cannot be written to is named', async () => {
  const blocker = join(temporaryFolder(), 'file')
  writeFileSync(blocker, '')
  await expect(createService({ dataDir: join(blocker, 'data') })).rejects.toMatchObject(
    failsWith('storage-read-only'),
  )
})

test.skipIf(process.platform === 'win32')(
  'a read-only folder can be read, with or without a log, and writing to it is refused by name',
  async () => {
    const folders = Array.from({ length: 4 }, temporaryFolder)
    const [closed, crashed, withLogOnly, forbidden] = folders as [string, string, string, string]
    const chat = await twoTurnsIn(closed)
    for (const name of readdirSync(closed)) copyFileSync(join(closed, name), join(crashed, name))
    for (const name of ['pleat.db', 'pleat.db-wal']) copyFileSync(join(closed, name), join(withLogOnly, name))
    await chat.service.close()
    copyFileSync(join(closed, 'pleat.db'), join(forbidden, 'pleat.db'))
    for (const folder of folders) {
      for (const name of readdirSync(folder)) chmodSync(join(folder, name), 0o444)
      chmodSync(folder, folder === forbidden ? 0 : 0o555)
    }

    const outcomes = await inAnotherProcess(
      `import { createService } from 'pleat-chat/main'
      // No mode stops root.
      if (process.getuid() === 0) process.setuid(65534)
      const [conversationId, ...folders] = process.argv.slice(1)
      const attempt = (dataDir, readOnly) =>
        createService({ dataDir, readOnly, countTokens: (text) => text.length })
          .then(async (service) => (await service.call('open', { conversationId })).length)
          .catch((error) => error.failure.code)
      const outcomes = []
      for (const folder of folders) outcomes.push([await attempt(folder, false), await attempt(folder, true)])
      console.log(JSON.stringify(outcomes))`,
      [chat.id, ...folders],
    ).finally(() => folders.map((folder) => chmodSync(folder, 0o700)))
    expect(outcomes).toEqual([
      ['storage-read-only', 4],
      ['storage-read-only', 4],
      ['storage-read-only', 4],
      ['storage-read-only', 'storage-read-only'],
    ])
  },
)

test('a reader keeps its lock when a writer in the same process closes', async () => {
  const dataDir = temporaryFolder()
  const chat = await twoTurnsIn(dataDir)
  await startChat({ dataDir, readOnly: true }, chat.id)
  await chat.service.close()
  const outcome = await inAnotherProcess(
    `import { DatabaseSync } from 'node:sqlite'
    try {
      new DatabaseSync(process.argv[1]).exec('PRAGMA locking_mode = EXCLUSIVE; SELECT 1 FROM items')
      console.log('"taken"')
    } catch (error) {
      console.log(JSON.stringify(error.message))
    }`,
    [join(dataDir, 'pleat.db')],
  )
  expect(outcome).toBe('database is locked')
})

test('H3: on a full disk nothing is acknowledged that was not stored, and the chat goes on once there is room', async () => {
  const { chat, sqlite } = await withConnection({ model: { window: 200_000, reply: sized('reply', 20_000) } })
  const limitPages = (extra: number) => {
    sqlite.exec(
      `PRAGMA max_page_count = ${Number(sqlite.prepare('PRAGMA page_count').get()!.page_count) + extra}`,
    )
  }
  sqlite.exec('PRAGMA incremental_vacuum')
  limitPages(2)
  await expect(chat.say(sized('large', 20_000))).rejects.toMatchObject(failsWith('storage-full'))
  expect(await chat.items()).toEqual([])

  await chat.say('small')
  expect((await chat.state()).failure?.code).toBe('storage-full')
  expect((await chat.call('open')).items.map(({ text }) => text)).toEqual(['small', sized('reply', 20_000)])

  limitPages(10_000)
  await chat.say('again')
  await chat.expectAnswered()
  expect((await chat.items())[1]!.text).toBe(sized('reply', 20_000))
  await chat.expectSound()
})

test('an import stops short of filling the disk, and leaves nothing', async () => {
  const { imported, listed } = await workbench()
  const room = vi.spyOn(Database.prototype, 'freeBytes').mockReturnValue(2 ** 20)
  onTestFinished(() => room.mockRestore())
  await expect(imported(plainChat(200, 200))).rejects.toMatchObject(failsWith('storage-full'))
  await imported(plainChat(2))
  expect(await listed()).toHaveLength(1)
})

test.skipIf(process.platform === 'win32')('the data is readable by its owner only', async () => {
  const dataDir = join(temporaryFolder(), 'data')
  await (await startChat({ dataDir })).say('hello')
  const modes = ['.', ...readdirSync(dataDir)].map((name) => statSync(join(dataDir, name)).mode & 0o077)
  expect(modes).toEqual([0, 0, 0, 0, 0])
})

test('no statement has numbered parameters, which the oldest supported Node cannot bind', () => {
  const folder = new URL('../../main/', import.meta.url)
  const sources = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.ts'),
  )
  expect(sources.filter((name) => /\?\d/.test(readFileSync(new URL(name, folder), 'utf8')))).toEqual([])
})

test('a clock that is set back changes no order and no request', async () => {
  const chat = await startChat({ history: turns(20) })
  await chat.say('before')
  await chat.call('compact')
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2001-01-01') })
  onTestFinished(() => void vi.useRealTimers())
  await chat.say('after')
  await chat.call('editSummary', { summary: '- newest' })
  expect(await chat.next()).toMatch(/- newest[^]*before[^]*after/)
  await chat.expectSound()
})
