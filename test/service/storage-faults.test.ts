import { readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { createService } from 'pleat-chat/main'
import { expect, onTestFinished, test, vi } from 'vitest'
import { sized, startChat, temporaryFolder, turns } from './chat.ts'

const failsWith = (code: string) => ({ failure: { code } })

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
