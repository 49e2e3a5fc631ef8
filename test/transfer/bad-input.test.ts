import { cpSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { PleatError } from 'pleat-chat'
import { expect, test } from 'vitest'
import { temporaryFolder } from '../service/chat.ts'
import { chat, chatGpt, claude, claudeCode, FORKED, libreChat, openWebUi, png, zip } from './samples.ts'
import { workbench } from './workbench.ts'

const hello = { role: 'user', content: 'Hello' }

function claiming(bytes: Buffer, unpacked: number) {
  for (let at = 0; (at = bytes.indexOf('PK\x01\x02', at + 1)) > 0;) bytes.writeUInt32LE(unpacked, at + 24)
  return bytes
}

test.each([
  ['an empty file', '', 'chat.json: this holds no conversation'],
  ['other JSON', { name: 'x' }, 'chat.json: this holds no conversation'],
  ['a cut-off file', '[\n{"role": "us', 'chat.json, line 2, column 13: the file ends too early'],
  [
    'a trailing comma',
    '[{"role":"user","content":"a"},\n]',
    'line 2, column 1: this is not valid JSON (unexpected token',
  ],
  ['a wrong role', [hello, { role: 'robot', content: '' }], 'chat.json, message 2: its role must be'],
  ['text under another key', [{ role: 'user', text: 'Hello' }], 'message 1: it has no content'],
  ['a nameless call', [{ role: 'assistant', tool_calls: [{ id: '1' }] }], 'has no function name'],
  ['an ambiguous date', [{ ...hello, createdAt: '01/02/2026' }], 'could be either way round'],
  ['a stray value', [chatGpt(FORKED), 7], 'conversation 2: 7 is not a conversation'],
  ['a wrong mapping', [chatGpt([], { mapping: 'x' })], 'conversation "From ChatGPT": its mapping'],
  ['Latin-1', Buffer.from('[{"role":"user","content":"é"}]', 'latin1'), 'save it as UTF-8'],
  [
    "the index of Claude's export",
    { data_files: [{ export_url: 'https://example.com/1' }] },
    'Download the zips',
  ],
  ['an image', png(), 'neither a zip nor JSON'],
  ['a cut-off zip', zip({ 'conversations.json': [hello] }).subarray(0, 60), 'chat.json: the zip is damaged'],
  [
    'a fault inside a zip',
    zip({ 'conversations.json': [hello, 1] }),
    'chat.json/conversations.json, message 2',
  ],
  ['a zip of other things', zip({ 'a.png': png(), 'b.json': {} }), 'chat.json: this holds no conversation'],
  [
    'deep nesting',
    `[${'['.repeat(129)}${']'.repeat(129)}]`,
    'line 1, column 2: the nesting is over the limit of 128',
  ],
  ['a zip past the size limit', claiming(zip({ 'a.json': [], 'b.json': [] }), 3e9), 'may unpack to 4 GB'],
  ['a zip that hides its size', claiming(zip({ 'a.json': chat(50) }), 10), 'the zip is damaged'],
])('%s is refused by name, and the good file beside it is not imported', async (_, content, message) => {
  const bench = await workbench()
  const files = [bench.file(chat(3), 'good.json'), bench.file(content)]
  await expect(bench.service.importFiles(files)).rejects.toThrow(message)
  expect(await bench.listed()).toEqual([])
  expect(await bench.service.call('search', { query: 'parcel' })).toEqual([])
})

test('a missing file is named', async () => {
  const { service, folder } = await workbench()
  await expect(service.importFiles([join(folder, 'gone.json')])).rejects.toThrow(
    'gone.json: there is no such file',
  )
})

test('a crash in mid-import leaves nothing, and nothing shows before the end', async () => {
  const [dataDir, crashed] = [temporaryFolder(), temporaryFolder()]
  // Counting the second file's message is a moment at which the first is already on disk.
  const countTokens = (text: string) => {
    if (text === 'Crash') cpSync(dataDir, crashed, { recursive: true })
    return text.length
  }
  const bench = await workbench({ dataDir, countTokens })
  await bench.service.importFiles([
    bench.file(chat(5), 'a.json'),
    bench.file([{ ...hello, content: 'Crash' }]),
  ])
  expect(await bench.listed()).toHaveLength(2)

  const restarted = await workbench({ dataDir: crashed })
  expect(await restarted.listed()).toEqual([])
  expect((await restarted.imported(chat(5))).conversations).toEqual([
    expect.not.objectContaining({ duplicate: true }),
  ])
})

test('two imports of one file at once make one conversation', async () => {
  const bench = await workbench()
  const file = bench.file(chat(5))
  await Promise.all([bench.service.importFiles([file]), bench.service.importFiles([file])])
  expect(await bench.listed()).toHaveLength(1)
})

test('a file with any one value changed imports and works, or is refused with a cause', async () => {
  const bench = await workbench({ limits: { window: 2048 } })
  const { service } = bench
  const folded = await bench.importOne(chat(6))
  await service.call('pin', { conversationId: folded, seq: 0 })
  await service.call('compact', { conversationId: folded })
  const archive = JSON.parse(await bench.exported(folded, 'archive'))
  await service.call('deleteConversation', { conversationId: folded })
  const calls = {
    role: 'assistant',
    content: null,
    tool_calls: [{ id: '1', function: { name: 'f', arguments: '{}' } }],
  }
  const samples = [
    [hello, calls, { role: 'tool', tool_call_id: '1', content: 'x' }],
    chatGpt(FORKED),
    claude(FORKED),
    archive,
    openWebUi(FORKED),
    libreChat(FORKED),
    claudeCode(FORKED),
  ]
  const odd = fc.oneof(
    fc.constantFrom(undefined, null, -1, 0, 3, 1e300, '', 'a2', '__proto__', [], {}),
    fc.jsonValue({ maxDepth: 2 }),
  )

  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...samples), fc.nat(), odd, async (sample, position, value) => {
      let values = 0
      JSON.stringify(sample, (_, each) => (values++, each))
      let seen = 0
      const text = JSON.stringify(sample, (_, each) => (seen++ === position % values ? value : each))
      const report = await bench.imported(text ?? '').catch((error: unknown) => {
        expect(error).toBeInstanceOf(PleatError)
        expect(error).toMatchObject({ failure: { code: 'import-failed' } })
      })
      for (const { id: conversationId } of report?.conversations ?? []) {
        await service.call('open', { conversationId })
        await service.call('inspect', { conversationId, next: 'parcel' })
        await bench.exported(conversationId, 'markdown')
        await bench.imported(await bench.exported(conversationId, 'archive'))
        await service.call('deleteConversation', { conversationId })
      }
      expect(await bench.listed()).toEqual([])
    }),
    { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 120) },
  )
})
