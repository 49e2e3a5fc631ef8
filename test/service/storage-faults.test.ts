import { chmodSync, copyFileSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { createService } from 'pleat-chat/main'
import { expect, onTestFinished, test, vi } from 'vitest'
import { root, run } from '../app/run-pleat.ts'
import { sized, startChat, temporaryFolder, turns } from './chat.ts'

const failsWith = (code: string) => ({ failure: { code } })

async function inAnotherProcess(script: string, ...args: string[]) {
  const flags = ['--conditions=pleat-source', '--no-warnings', '--input-type=module']
  const { stdout, stderr } = await run(process.execPath, [...flags, '-e', script, ...args], { cwd: root })
  expect(stderr).toBe('')
  return JSON.parse(stdout)
}

test('a second writer is refused by name, while a reader needs no lock and can write nothing', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({ dataDir, history: turns(2) })
  await expect(createService({ dataDir })).rejects.toMatchObject(failsWith('storage-locked'))
  const reader = await startChat({ dataDir, readOnly: true }, chat.id)
  expect((await reader.call('open')).length).toBe(4)
  await expect(reader.say('hello')).rejects.toThrow('read-only')
  await chat.say('hello')
  await chat.expectAnswered()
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
    const [closed, crashed, forbidden] = [temporaryFolder(), temporaryFolder(), temporaryFolder()]
    const chat = await startChat({ dataDir: closed, history: turns(2) })
    for (const name of readdirSync(closed)) copyFileSync(join(closed, name), join(crashed, name))
    await chat.service.close()
    copyFileSync(join(closed, 'pleat.db'), join(forbidden, 'pleat.db'))
    const folders = [closed, crashed, forbidden]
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
      chat.id,
      ...folders,
    ).finally(() => folders.map((folder) => chmodSync(folder, 0o700)))
    expect(outcomes).toEqual([
      ['storage-read-only', 4],
      ['storage-read-only', 4],
      ['storage-read-only', 'storage-read-only'],
    ])
  },
)

test('a reader keeps its lock when a writer in the same process closes', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({ dataDir, history: turns(2) })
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
    join(dataDir, 'pleat.db'),
  )
  expect(outcome).toBe('database is locked')
})

test('the log stays short through a long write, and goes at the close', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({ dataDir })
  const bytes = Buffer.alloc(30 * 2 ** 20, 'abc')
  const image = {
    kind: 'image',
    name: 'a.png',
    mediaType: 'image/png',
    bytes: 1,
    width: 1,
    height: 1,
  } as const
  const { attachments } = chat.thread().service.store
  // The log is looked at every few milliseconds, in which a fast disk takes any amount.
  let now = performance.now()
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 20))
  await attachments.save({ ...image, id: 'i' }, bytes)
  clock.mockRestore()
  expect(statSync(join(dataDir, 'pleat.db-wal')).size).toBeLessThan(10 * 2 ** 20)
  expect(bytes.equals(attachments.imageBytes('i')!)).toBe(true)
  await chat.service.close()
  expect(readdirSync(dataDir)).toEqual(['pleat.db', 'pleat.lock'])
})

test('H3: on a full disk nothing is acknowledged that was not stored, and the chat goes on once there is room', async () => {
  const chat = await startChat({
    dataDir: temporaryFolder(),
    model: { window: 200_000, reply: sized('reply', 20_000) },
  })
  const { store } = chat.thread().service
  const limitPages = (extra: number) => {
    const { sqlite } = store.db
    sqlite.exec(
      `PRAGMA max_page_count = ${Number(sqlite.prepare('PRAGMA page_count').get()!.page_count) + extra}`,
    )
  }
  limitPages(2)
  await expect(chat.say(sized('large', 20_000))).rejects.toMatchObject(failsWith('storage-full'))
  expect(chat.items()).toEqual([])

  await chat.say('small')
  expect((await chat.state()).failure?.code).toBe('storage-full')
  expect((await chat.call('open')).items.map(({ text }) => text)).toEqual(['small', sized('reply', 20_000)])

  limitPages(10_000)
  await chat.say('again')
  await chat.expectAnswered()
  expect(chat.items()[1]!.text).toBe(sized('reply', 20_000))
  await chat.expectSound()
})

test.skipIf(process.platform === 'win32')('the data is readable by its owner only', async () => {
  const dataDir = join(temporaryFolder(), 'data')
  await (await startChat({ dataDir })).say('hello')
  const modes = ['.', ...readdirSync(dataDir)].map((name) => statSync(join(dataDir, name)).mode & 0o077)
  expect(modes).toEqual([0, 0, 0, 0, 0])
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
