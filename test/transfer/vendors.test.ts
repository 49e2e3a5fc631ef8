import { readFileSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { scriptedModel } from 'pleat-chat/testing'
import { describe, expect, test } from 'vitest'
import { temporaryFolder } from '../service/chat.ts'
import { chatGpt, claude, FORKED, libreChat, type Line, openWebUi, pdf, png, zip } from './samples.ts'
import { workbench } from './workbench.ts'

const SHOWN = ['Question', 'Second answer', 'Edited follow-up', 'Reply to the edit']
const GROWN: Line[] = [...FORKED, ['n', 'r2', 'user', 'Newer'], ['m', 'n', 'assistant', 'Newer reply']]

describe.each([
  ['ChatGPT', chatGpt],
  ['Claude', claude],
  ['Open WebUI', openWebUi],
  ['LibreChat', libreChat],
])('a %s export', (_, vendor) => {
  test('keeps every branch, in order', async () => {
    const bench = await workbench()
    const conversationId = await bench.importOne([vendor(FORKED)])
    expect(await bench.texts(conversationId)).toEqual(SHOWN)
    expect((await bench.messages(conversationId))[0].createdAt).toMatch(/^202[56]-/)
    expect((await bench.service.call('open', { conversationId })).state.forks).toEqual([
      { seq: 1, index: 1, count: 2 },
      { seq: 2, index: 1, count: 2 },
    ])
    await bench.service.call('switchFork', { conversationId, seq: 2, index: 0 })
    expect(await bench.texts(conversationId)).toEqual(['Question', 'Second answer', 'Follow-up', 'Reply'])
  })

  test('makes no duplicate, whatever file it comes in', async () => {
    const bench = await workbench()
    const id = await bench.importOne(vendor(FORKED))
    for (const form of [
      [vendor(FORKED)],
      { conversations: [vendor(FORKED)] },
      zip({ 'a/any.json': [vendor(FORKED)] }),
    ]) {
      expect((await bench.imported(form)).conversations).toMatchObject([{ id, items: 4, duplicate: true }])
    }
    expect(await bench.listed()).toHaveLength(1)
  })

  test('adds what is newer, and keeps pins and deletions', async () => {
    const bench = await workbench()
    const conversationId = await bench.importOne(vendor(FORKED))
    await bench.service.call('pin', { conversationId, seq: 0 })
    await bench.service.call('deleteItem', { conversationId, seq: 1 })
    const grown = bench.file(vendor(GROWN), 'grown.json')
    const report = await bench.service.importFiles([grown, grown])
    expect(report.conversations.map((each) => each.duplicate)).toEqual([undefined, true])
    expect(await bench.texts(conversationId)).toEqual([SHOWN[0], ...SHOWN.slice(2), 'Newer', 'Newer reply'])
    const thread = await bench.service.call('open', { conversationId })
    expect(thread.length).toBe(6)
    expect(thread.state.context.pins).toMatchObject([{ text: 'Question' }])
    expect(await bench.listed()).toHaveLength(1)
  })

  test('keeps both ways when the conversation went on in both places', async () => {
    const bench = await workbench({ model: scriptedModel({ reply: () => 'Here' }) })
    const conversationId = await bench.importOne(vendor(FORKED))
    await bench.service.call('send', { conversationId, text: 'Asked here' })
    await bench.service.settled(conversationId)
    await bench.imported(vendor(GROWN))
    expect(await bench.texts(conversationId)).toEqual([...SHOWN, 'Asked here', 'Here'])
    await bench.service.call('switchFork', { conversationId, seq: 4, index: 1 })
    expect(await bench.texts(conversationId)).toEqual([...SHOWN, 'Newer', 'Newer reply'])
  })

  test('adds nothing to a conversation when another file fails', async () => {
    const bench = await workbench()
    const id = await bench.importOne(vendor(FORKED))
    const files = [bench.file(vendor(GROWN)), bench.file('{', 'broken.json')]
    await expect(bench.service.importFiles(files)).rejects.toThrow('broken.json')
    expect(await bench.exported(id, 'archive')).not.toContain('Newer')
  })
})

test('a sharded export reads alike as a zip, a zip in a zip, a folder and an upload', async () => {
  const files = {
    'conversations-000.json': [chatGpt(FORKED), chatGpt([], { id: 'empty' })],
    'conversations-001.json': [chatGpt(FORKED, { id: 'other', title: 'Other' })],
    'conversations-002.json': [],
    'export_manifest.json': { files: [] },
    'shared_conversations.json': [{ id: 's', conversation_id: 'g' }],
  }
  const expected = {
    conversations: [{ title: 'From ChatGPT' }, { title: 'Other' }],
    skipped: { 'empty conversations': 1, 'files without conversations': 2 },
  }
  const bench = await workbench()
  for (const [name, content] of Object.entries(files)) bench.file(content, `unpacked/${name}`)
  const loose = Object.keys(files).map((name) => join(bench.folder, 'unpacked', name))
  const upload = { uploadId: await bench.upload(zip(files)), name: 'export.zip' }
  expect(await bench.service.call('import', upload)).toMatchObject(expected)
  expect(await bench.imported(zip({ ...files, '__MACOSX/conversations.json': png() }))).toMatchObject(
    expected,
  )
  expect(await bench.imported(zip({ 'Activity/Conversations_1.zip': zip(files) }))).toMatchObject(expected)
  expect(await bench.service.importFiles([join(bench.folder, 'unpacked')])).toMatchObject(expected)
  expect(await bench.service.importFiles(loose)).toMatchObject(expected)
})

test("ChatGPT's tools, thinking, citations, voice and images are kept, and the rest is counted", async () => {
  const pointer = (id: string) => ({ content_type: 'image_asset_pointer', asset_pointer: `sediment://${id}` })
  const speech = { content_type: 'audio_transcription', text: 'What is this?' }
  const cite = '\ue200cite\ue202turn0search0\ue201'
  const references = [
    { matched_text: cite, items: [{ url: 'https://example.com/', attribution: 'Example' }] },
  ]
  const source = chatGpt([
    ['h', null, 'system', '', { metadata: { is_visually_hidden_from_conversation: true } }],
    [
      'u',
      'h',
      'user',
      { content_type: 'multimodal_text', parts: [pointer('file_01'), pointer('file_02'), speech] },
    ],
    [
      't',
      'u',
      'assistant',
      { content_type: 'thoughts', thoughts: [{ summary: 'Look', content: 'Measure it' }] },
    ],
    ['r', 't', 'assistant', { content_type: 'reasoning_recap', content: 'Thought for 2s' }],
    ['c', 'r', 'assistant', { content_type: 'code', text: 'print(1)' }, { recipient: 'python' }],
    ['o', 'c', 'tool', { content_type: 'execution_output', text: '1' }],
    [
      'a',
      'o',
      'assistant',
      `A \ue200entity\ue202["bird","wren"]\ue201. ${cite}`,
      { metadata: { content_references: references } },
    ],
    ['x', 'y', 'user', 'Loop'],
    ['y', 'x', 'user', 'Loop'],
  ])
  const bench = await workbench()
  const report = await bench.imported(
    zip({ 'conversations.json': [{ ...source, current_node: 'a' }], 'file_01.dat': png() }),
  )
  expect(report.skipped).toEqual({
    'hidden messages': 1,
    'attached files not in the export': 1,
    'messages with broken links': 2,
  })
  expect(await bench.messages(report.conversations[0]!.id)).toMatchObject([
    {
      content: [
        { text: 'What is this?' },
        { image_url: { url: `data:image/png;base64,${png().toString('base64')}` } },
        { text: expect.stringContaining('not in the export') },
      ],
    },
    {
      reasoning_content: 'Look\n\nMeasure it',
      tool_calls: [{ id: 'c', function: { name: 'python', arguments: '{"input":"print(1)"}' } }],
    },
    { role: 'tool', tool_call_id: 'c', content: '1' },
    { content: 'A wren. ([Example](https://example.com/))' },
  ])
})

test("Claude's tool loops, thinking and attachments are kept, with or without links", async () => {
  const attachments = [{ file_name: 'notes.txt', file_size: 5, extracted_content: 'Notes' }]
  const unlinked = { parent_message_uuid: undefined }
  const blocks = [
    { type: 'thinking', thinking: 'Hm' },
    { type: 'text', text: 'Looking' },
    { type: 'tool_use', id: null, name: 'search', input: { q: 'x' } },
    { type: 'tool_result', tool_use_id: null, content: [{ type: 'text', text: 'Found' }] },
    { type: 'hologram' },
    { type: 'text', text: 'Done' },
  ]
  const bench = await workbench()
  const report = await bench.imported(
    claude([
      [
        'u',
        null,
        'user',
        [],
        {
          ...unlinked,
          text: 'Read',
          attachments,
          files: [{ file_name: 'notes.txt' }, { file_name: 'a.png' }],
        },
      ],
      ['a', null, 'assistant', blocks, unlinked],
    ]),
  )
  expect(report.skipped).toEqual({ 'attached files not in the export': 1, 'parts of an unknown kind': 1 })
  expect(await bench.messages(report.conversations[0]!.id)).toMatchObject([
    {
      content: [
        { text: 'Read' },
        { text: '[Attachment: notes.txt]\nNotes' },
        { text: expect.stringContaining('a.png') },
      ],
    },
    {
      content: 'Looking',
      reasoning_content: 'Hm',
      tool_calls: [{ id: 'a_0', function: { arguments: '{"q":"x"}' } }],
    },
    { role: 'tool', tool_call_id: 'a_0', content: 'Found' },
    { content: 'Done' },
  ])
})

test('a conversation that was regenerated at every turn keeps its last branch whole', async () => {
  const lines = Array.from({ length: 150 }, (_, turn): Line[] => [
    [`u${turn}`, turn ? `b${turn - 1}` : null, 'user', `u${turn}`],
    [`a${turn}`, `u${turn}`, 'assistant', `a${turn}`],
    [`b${turn}`, `u${turn}`, 'assistant', `b${turn}`],
  ]).flat()
  const bench = await workbench()
  const conversationId = await bench.importOne(chatGpt(lines))
  expect(await bench.texts(conversationId)).toEqual(
    lines.map(([id]) => id).filter((id) => !id.startsWith('a')),
  )
  expect((await bench.service.call('open', { conversationId })).state.forks).toHaveLength(150)
})

const WITH_FILES = chatGpt([
  [
    'u',
    null,
    'user',
    {
      content_type: 'multimodal_text',
      parts: [{ content_type: 'image_asset_pointer', asset_pointer: 'file-service://file-A1' }, 'See'],
    },
    {
      metadata: {
        attachments: [
          { id: 'file-B2', name: 'lease.pdf' },
          { id: 'file-C3', name: 'tool.exe' },
        ],
      },
    },
  ],
  ['a', 'u', 'assistant', 'Seen'],
])
const UNPACKED = {
  'chat.html': Buffer.from('<html>\n<script>var data = []</script>'),
  'conversations.json': [WITH_FILES],
  'file-A1-map.png': png(),
  'file-B2-lease.pdf': pdf(['The rent is due in May.']),
  'file-C3-tool.exe': Buffer.from([0x4d, 0x5a, 0, 0]),
  'new_in_2031.json': [{ conversation_id: 'g', create_time: 1, content: '{}' }],
}

test('all the files of an unpacked export are one import, as paths or as one upload', async () => {
  for (const way of ['paths', 'upload']) {
    const bench = await workbench()
    const paths = Object.entries(UNPACKED).map(([name, content]) => bench.file(content, name))
    const files = paths.map((path) => ({ name: basename(path), size: statSync(path).size }))
    const uploadId = await bench.upload(Buffer.concat(paths.map((path) => readFileSync(path))))
    const report = await (way === 'paths'
      ? bench.service.importFiles(paths)
      : bench.service.call('import', { uploadId, files }))
    expect(report.summary).toEqual([
      'Imported 1 conversation with 2 messages.',
      'Left out: 1 attached file that Pleat cannot read.',
      'Passed over: chat.html, new_in_2031.json.',
    ])
    expect((await bench.texts(report.conversations[0]!.id))[0]).toMatchObject([
      { text: 'See' },
      { type: 'image_url' },
      { text: expect.stringContaining('The rent is due in May.') },
      { text: expect.stringContaining('tool.exe') },
    ])
  }
})

test('an export with its files repairs the one that came without them', async () => {
  const bench = await workbench({ dataDir: temporaryFolder() })
  const conversationId = await bench.importOne(WITH_FILES)
  const before = (await bench.service.call('open', { conversationId })).items[0]!
  expect((await bench.imported(zip(UNPACKED))).conversations).toMatchObject([
    { id: conversationId, updated: true },
  ])
  const { items, state } = await bench.service.call('open', { conversationId })
  expect(items).toMatchObject([{ id: before.id, attachments: [{ kind: 'image' }, {}, {}] }, { text: 'Seen' }])
  expect([items[0]!.tokens > before.tokens, state.forks]).toEqual([true, []])
  expect(JSON.stringify(await bench.service.call('search', { query: 'rent' }))).toContain(conversationId)
  expect((await bench.imported(zip(UNPACKED))).conversations).toMatchObject([{ duplicate: true }])
})

test("Claude's index and zips are one export, chosen together or as their folder", async () => {
  const bench = await workbench()
  const files = {
    'manifest-1.json': { data_files: [{ export_url: 'https://example.com/1' }] },
    'conversations-000.zip': zip({ 'conversations.json': [claude(FORKED)] }),
    'conversations-001.zip': zip({ 'conversations.json': [claude(FORKED, { uuid: 'd' })] }),
    'projects-000.zip': zip({ 'projects/1.json': { uuid: 'p', name: 'Roof', docs: [] } }),
  }
  const paths = Object.entries(files).map(([name, content]) => bench.file(content, `export/${name}`))
  expect((await bench.service.importFiles(paths)).summary[0]).toBe(
    'Imported 2 conversations with 14 messages.',
  )
  expect((await bench.service.importFiles([join(bench.folder, 'export')])).summary[0]).toBe(
    'Already here: 2 conversations.',
  )
})

test('a Deep Research report becomes a reply, and unknown content is not called empty', async () => {
  const report = {
    author: { role: 'assistant' },
    content: { content_type: 'text', parts: ['# Slate or tile'] },
  }
  const widget = { metadata: { chatgpt_sdk: { widget_state: JSON.stringify({ report_message: report }) } } }
  const bench = await workbench()
  const { conversations, summary } = await bench.imported(
    chatGpt([
      ['u', null, 'user', 'Research roofs'],
      ['t', 'u', 'tool', '', widget],
      ['again', 't', 'tool', '', widget],
      ['n', 'again', 'assistant', { content_type: 'hologram', scene: 'A roof' }],
      ['e', 'n', 'assistant', ''],
    ]),
  )
  expect(await bench.messages(conversations[0]!.id)).toMatchObject([
    { role: 'user' },
    { role: 'assistant', content: '# Slate or tile' },
  ])
  expect(summary[1]).toBe('Left out: 2 empty messages, 1 part of an unknown kind.')
})
