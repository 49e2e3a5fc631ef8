import { existsSync, rmSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startChat, temporaryFolder, turns } from '../service/chat.ts'
import { fixture, versionOneFolder } from './files.ts'

const shown = Object.values<{ conversation: { id: string } }>(JSON.parse(fixture('shown.json').toString()))
const model = { window: 16_000 }
const newPath = () => join(temporaryFolder(), 'backup.json')

async function allOf(chat) {
  const seen: unknown[] = []
  for (const { conversation } of shown) {
    const one = chat.on(conversation.id)
    const { state, conversation: settings } = await one.call('open')
    const files = state.attachments.map(({ name }) => name)
    const request = (await one.call('inspect', { next: 'Where is the quince?' })).messages
    seen.push([
      settings,
      (await one.items()).map(({ text }) => text),
      state.draft,
      files,
      state.forks,
      request,
    ])
  }
  return seen
}

test('a backup restores every conversation into an empty folder, and adds nothing beside them', async () => {
  const original = await startChat({ dataDir: versionOneFolder(), model }, shown[0]!.conversation.id)
  const path = newPath()
  expect(await original.service.backup(path)).toMatchObject({ conversations: 3, bytes: statSync(path).size })
  if (process.platform !== 'win32') expect(statSync(path).mode & 0o077).toBe(0)

  const restored = await startChat({ dataDir: temporaryFolder(), model }, original.id)
  expect((await restored.service.importFiles([path])).conversations).toHaveLength(3)
  expect(await allOf(restored)).toEqual(await allOf(original))
  for (const { service } of [original, restored]) {
    const { conversations } = await service.importFiles([path])
    expect(conversations.map(({ duplicate }) => duplicate)).toEqual([true, true, true])
  }
})

test('H5: a backup holds no deleted text, though no scrub has run', async () => {
  const chat = await startChat({ dataDir: versionOneFolder(), model }, shown[0]!.conversation.id)
  await chat.call('deleteItem', { seq: 0 }).then(chat.settled)
  await chat.on(shown[3]!.conversation.id).call('deleteConversation')
  const { path } = await chat.service.backup(newPath())
  expect(readFileSync(path, 'utf8')).toContain('quince')
  expect(readFileSync(path, 'utf8')).not.toMatch(/marzipan|pergola/)
})

test('a backup by a reader is of one moment, and its queued messages come back as a draft', async () => {
  const dataDir = temporaryFolder()
  const reply = Promise.withResolvers<string>()
  const chat = await startChat({ dataDir, history: turns(2), model: { reply: () => reply.promise } })
  for (const text of ['first', 'queued']) await chat.call('send', { text })
  const reader = await startChat({ dataDir, readOnly: true }, chat.id)
  reply.resolve('Done.')
  await chat.settled()
  await chat.call('deleteConversation')

  const restored = await startChat({}, chat.id)
  await restored.service.importFiles([(await reader.service.backup(newPath())).path])
  const { items, state } = await restored.call('open')
  expect([items.length, state.draft, state.outbox, restored.model.requests]).toEqual([5, 'queued', [], []])
})

test('a restored tool server waits for the user, and is not started', async () => {
  const marker = join(temporaryFolder(), 'started')
  const config = {
    command: process.execPath,
    args: ['-e', `fs.writeFileSync(${JSON.stringify(marker)}, '')`],
  }
  const source = await startChat()
  await source.service.call('addToolServers', { json: JSON.stringify({ mcpServers: { notes: config } }) })
  await source.say('hello')
  rmSync(marker)
  const restored = await startChat()
  await restored.service.importFiles([(await source.service.backup(newPath())).path])
  await restored.say('hello')
  const { settings } = await restored.service.call('hello', {})
  expect(settings.toolServers).toMatchObject([{ name: 'notes' }])
  expect(existsSync(marker)).toBe(false)
})

test('a backup that is cut short or from a newer Pleat is refused whole', async () => {
  const { path } = await (await startChat({ history: turns(3) })).service.backup(newPath())
  const text = readFileSync(path, 'utf8')
  const { service } = await startChat({}, 'none')
  for (const broken of [text.trim().slice(0, -1), text.replace('"version":1', '"version":2')]) {
    writeFileSync(path, broken)
    await expect(service.importFiles([path])).rejects.toMatchObject({ failure: { code: 'import-failed' } })
  }
  expect((await service.call('listConversations', {})).conversations).toEqual([])
})

test('a backup never replaces the database or a folder, and a failed one leaves nothing', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({ dataDir })
  const before = readdirSync(dataDir)
  for (const path of [join(dataDir, 'pleat.db'), dataDir, join(dataDir, 'missing', 'backup.json')])
    await expect(chat.service.backup(path)).rejects.toMatchObject({ failure: { code: 'backup-failed' } })
  expect(readdirSync(dataDir)).toEqual(before)
})

test('the backup command writes to the downloads folder', async () => {
  const home = temporaryFolder()
  mkdirSync(join(home, 'Downloads'))
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, home)
  onTestFinished(() => void vi.unstubAllEnvs())
  const { path } = await (await startChat()).service.call('backup', {})
  expect(readdirSync(join(home, 'Downloads')).map((name) => join(home, 'Downloads', name))).toEqual([path])
})
