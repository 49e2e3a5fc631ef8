import { existsSync, rmSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { readArchive } from '../../main/testing/read-conversation.ts'
import { sized, startChat, temporaryFolder, turns } from '../service/chat.ts'
import { workbench } from '../transfer/workbench.ts'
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

async function restoredCopy({ service, id }, options = {}) {
  const copy = await startChat(options, id)
  await copy.service.importFiles([(await service.backup(newPath())).path])
  return copy
}

test('a backup restores the edits that were begun and not sent', async () => {
  const chat = await startChat({ history: turns(20) })
  const { cutId } = await chat.call('compact')
  const { id } = (await chat.items())[2]!
  await chat.call('saveEdit', { kind: 'message', id, seq: 2, text: 'Half a question' })
  await chat.call('saveEdit', { kind: 'summary', id: cutId, text: 'Half a summary' })
  const { edits, context } = await (await restoredCopy(chat)).state()
  expect(edits).toHaveLength(2)
  expect(edits).toContainEqual({ kind: 'message', id, text: 'Half a question' })
  expect(edits).toContainEqual({ kind: 'summary', id: context.cutId, text: 'Half a summary' })
})

test.each([false, true])(
  'H5: restored conversations share the messages that they shared (origin deleted: %s)',
  async (isGone) => {
    const chat = await startChat({ history: turns(20).with(2, { role: 'user', text: 'By the xylophone.' }) })
    await chat.call('compact')
    const ids: string[] = []
    for (const seq of [5, 39, 3]) {
      const side = chat.on((await chat.call('startSide', { seq })).id)
      await side.call('promoteSide')
      ids.push(side.id)
    }
    if (isGone) await chat.call('deleteConversation')
    const copy = await restoredCopy(chat)
    for (const id of ids) expect(await copy.on(id).next()).toBe(await chat.on(id).next())
    expect(await copy.service.call('search', { query: 'xylophone' })).toHaveLength(1)

    await copy.on(ids[2]!).call('deleteItem', { seq: 2 })
    expect(await copy.service.call('search', { query: 'xylophone' })).toEqual([])
    for (const one of ids.map(copy.on)) {
      await one.settled()
      expect((await one.items())[2]!.role).toBe('erased')
      await one.expectSound()
    }
  },
)

test('a backup in which a conversation shows the branch of another is refused as damaged', async () => {
  const chat = await startChat({ history: turns(2) })
  await chat.on((await chat.call('startSide')).id).call('promoteSide')
  const { path } = await chat.service.backup(newPath())
  const elements = JSON.parse(readFileSync(path, 'utf8'))
  elements.at(-1).conversations[0].shownBranch = 0
  writeFileSync(path, JSON.stringify(elements))
  await expect((await startChat()).service.importFiles([path])).rejects.toThrow('damaged')
})

test('M6: a backup restores a summary that several branches have prepared', async () => {
  const chat = await startChat({ history: turns(20) })
  while (!(await chat.prepared())) await chat.say(sized('more', 50)).then(chat.rest)
  await chat.call('regenerate', { seq: (await chat.items()).length - 1 }).then(chat.rest)
  const { summary } = (await chat.prepared())!
  expect(await (await restoredCopy(chat)).prepared()).toMatchObject({ summary })
})

const nested = (depth: number) => (depth > 0 ? [nested(depth - 1)] : 0)
const said = (fields: object) => [{ role: 'user', content: 'Hello', ...fields }]

test.each([
  ['the deepest nesting', said({ name: nested(126) })],
  ['the hour 24', said({ createdAt: '2026-01-01T24:00:00Z' })],
  ['the last date', said({ createdAt: '9999-12-31T23:00:00-05:00' })],
  ['a long id', { uuid: 'x'.repeat(400), chat_messages: [{ uuid: 'm', sender: 'human', text: 'Hello' }] }],
])('what was imported is restored, with a counter that gives fractions: %s', async (_, content) => {
  const { service, importOne } = await workbench({ countTokens: (text) => text.length / 4 })
  const copy = await restoredCopy({ service, id: await importOne(content) })
  expect((await copy.call('open')).items).toMatchObject([{ text: 'Hello' }])
})

test('a backup restores a file whose text is longer in JSON than a string may be', async () => {
  const chat = await startChat()
  const text = '\u001b'.repeat(9_000_000)
  await chat.call('saveDraft', { text: '', attachmentIds: [await chat.attach('colours.log', text)] })
  const copy = await restoredCopy(chat)
  const attachmentId = (await copy.state()).attachments[0]!.id
  const end = await copy.service.call('readAttachment', { attachmentId, offset: text.length - 2 })
  expect(end).toEqual({ text: text.slice(-2) })
})

test('no element of a backup grows with the length of a conversation', async () => {
  const { path } = await (await startChat({ history: turns(200) })).service.backup(newPath())
  const lengths = JSON.parse(readFileSync(path, 'utf8')).map((element) => JSON.stringify(element).length)
  expect(Math.max(...lengths)).toBeLessThan(1000)
})

test('a newer backup promotes a side conversation that was promoted and then edited from the start', async () => {
  const home = await startChat({ history: turns(5) })
  const side = home.on((await home.call('startSide')).id)
  const away = await restoredCopy(home)
  await side.call('promoteSide')
  await side.call('edit', { seq: 0, text: 'Afresh' }).then(side.settled)
  await away.service.importFiles([(await home.service.backup(newPath())).path])
  const { conversation, items } = await (await restoredCopy(away)).on(side.id).call('open')
  expect([conversation.side, items[0]!.text]).toEqual([undefined, 'Afresh'])
})

test('a restored continuation carries the summary that a deletion left in place of the first', async () => {
  const chat = await startChat({ history: turns(20) })
  await chat.call('compact')
  const { id } = await chat.call('continueConversation')
  await chat.call('deleteItem', { seq: 0 }).then(chat.settled)
  const expected = await chat.on(id).next()
  expect(expected).toContain('<summary')
  expect(await (await restoredCopy(chat)).on(id).next()).toBe(expected)
})

test('a continuation works, and is backed up, after its source was deleted and restored', async () => {
  const dataDir = temporaryFolder()
  const first = await startChat({ dataDir })
  await first.say('The gutter is zinc.')
  const { id } = await first.call('continueConversation')
  const { path } = await first.service.backup(newPath())
  await first.call('deleteConversation').then(() => first.service.close())

  const chat = await startChat({ dataDir }, id)
  await chat.service.importFiles([path])
  expect(await chat.next()).toContain('zinc')
  expect(await (await restoredCopy(chat)).next()).toContain('zinc')
})

test('a restore adds the files that a project lacks, though it has gained or lost others', async () => {
  const home = await startChat()
  const { id: projectId } = await home.service.call('createProject', { name: 'House' })
  const add = async (chat, name: string) =>
    chat.service.call('addProjectFiles', { projectId, attachmentIds: [await chat.attach(name, name)] })
  await add(home, 'both.txt')
  const away = await restoredCopy(home)
  await add(home, 'home.txt')
  await add(away, 'away.txt')
  const { path } = await home.service.backup(newPath())
  for (let round = 0; round < 2; round++) await away.service.importFiles([path])
  const [project] = await away.service.call('listProjects', {})
  expect(project!.files.map(({ name }) => name)).toEqual(['both.txt', 'away.txt', 'home.txt'])
})

test('H5: a side conversation that is being restored goes with a parent that is deleted meanwhile', async () => {
  const home = await startChat({ history: turns(1) })
  const countTokens = (text: string) => {
    if (text === 'Read last') void away.call('deleteConversation')
    return 1
  }
  const away = await restoredCopy(home, { countTokens })
  await home.on((await home.call('startSide')).id).say('About the quince')
  const later = newPath()
  writeFileSync(later, JSON.stringify(said({ content: 'Read last' })))
  await away.service.importFiles([(await home.service.backup(newPath())).path, later])
  expect(await away.service.call('search', { query: 'quince' })).toEqual([])
})

test('W1: a work from long ago is still known after a restore, and after an archive', async () => {
  const steps = Array.from(
    { length: 14 },
    (_, row) => `${row + 1}. Lay row ${row} of the slate and check it.`,
  )
  const history = [
    { role: 'user' as const, text: 'Write a roof plan.' },
    { role: 'assistant' as const, text: `# Roof plan\n\n${steps.join('\n')}` },
  ]
  const chat = await startChat({ model: null, history: [...history, ...turns(30)] })
  await chat.call('compact')
  await chat.add(turns(1600, 3))
  await chat.call('compact')
  const away = await workbench()
  await away.imported(await readArchive(chat.service, chat.id))
  for (const { service } of [chat, await restoredCopy(chat), away])
    expect(await service.call('listWorks', { conversationId: chat.id })).toMatchObject([
      { title: 'Roof plan' },
    ])
})

test('restoring twice beside a conversation that has lost a message makes one copy', async () => {
  const chat = await startChat({ history: turns(2) })
  await chat.on((await chat.call('startSide')).id).say('Aside')
  const { path } = await chat.service.backup(newPath())
  await chat.call('deleteItem', { seq: 0 }).then(chat.settled)
  const { conversations, summary } = await chat.service.importFiles([path])
  expect(summary[1]).toContain('Added as a copy')
  expect((await chat.service.importFiles([path])).conversations).toMatchObject([
    { id: conversations[0]!.id, duplicate: true },
  ])
  expect((await chat.service.call('listConversations', {})).conversations).toHaveLength(2)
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

test('a folder that holds no data does not replace a backup with an empty one', async () => {
  const path = newPath()
  const { service } = await startChat({ dataDir: join(temporaryFolder(), 'typo'), readOnly: true }, 'none')
  await expect(service.backup(path)).rejects.toThrow('no Pleat data')
  expect(existsSync(path)).toBe(false)
})

test('the backup command writes to the downloads folder', async () => {
  const home = temporaryFolder()
  mkdirSync(join(home, 'Downloads'))
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, home)
  onTestFinished(() => void vi.unstubAllEnvs())
  const { path } = await (await startChat()).service.call('backup', {})
  expect(readdirSync(join(home, 'Downloads')).map((name) => join(home, 'Downloads', name))).toEqual([path])
})
