import { expect, test } from 'vitest'
import { claudeCode, FORKED, libreChat, type Line, openWebUi, png } from './samples.ts'
import { workbench } from './workbench.ts'

const PNG = png().toString('base64')
const PNG_URL = `data:image/png;base64,${PNG}`
const CALL = { function: { name: 'weather', arguments: '{"city":"Oslo"}' } }
/** What each sample below says, in its own way. */
const ROUND = [
  { role: 'system', content: 'Be brief.' },
  { role: 'user', content: [{ text: 'Rain?' }, { image_url: { url: PNG_URL } }] },
  { role: 'assistant', content: 'Looking.', reasoning_content: 'Hm', tool_calls: [{ id: 'c1', ...CALL }] },
  { role: 'tool', tool_call_id: 'c1', content: 'Dry' },
  { role: 'assistant', content: 'No.' },
]
const input = { city: 'Oslo' }
const text = (words: string) => ({ type: 'text', text: words })
const tool = { toolCallId: 'c1', toolName: 'weather' }
const jsonLines = (lines: object[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join('')

const uiMessages = (...middle: object[]) => [
  { id: 's', role: 'system', parts: [text('Be brief.')] },
  { id: 'u', role: 'user', parts: [text('Rain?'), { type: 'file', mediaType: 'image/png', url: PNG_URL }] },
  {
    id: 'a',
    role: 'assistant',
    parts: [{ type: 'step-start' }, ...middle, { type: 'step-start' }, text('No.')],
  },
]
const webUi = (reply: string, more = {}) =>
  openWebUi(
    [
      ['u', null, 'user', 'Rain?', { files: [{ type: 'image', url: PNG_URL }] }],
      ['a', 'u', 'assistant', reply, more],
    ],
    { params: { system: 'Be brief.' } },
  )

test.each(
  Object.entries({
    'Anthropic messages': {
      system: [text('Be brief.')],
      messages: [
        {
          role: 'user',
          content: [
            text('Rain?'),
            { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } },
          ],
        },
        {
          role: 'assistant',
          content: [
            { type: 'thinking', thinking: 'Hm' },
            text('Looking.'),
            { type: 'tool_use', id: 'c1', name: 'weather', input },
          ],
        },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: [text('Dry')] }] },
        { role: 'assistant', content: 'No.' },
      ],
    },
    'AI SDK model messages': [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: [text('Rain?'), { type: 'image', image: PNG }] },
      {
        role: 'assistant',
        content: [{ type: 'reasoning', text: 'Hm' }, text('Looking.'), { type: 'tool-call', ...tool, input }],
      },
      { role: 'tool', content: [{ type: 'tool-result', ...tool, output: { type: 'text', value: 'Dry' } }] },
      { role: 'assistant', content: 'No.' },
    ],
    'AI SDK UI messages': uiMessages({ type: 'reasoning', text: 'Hm' }, text('Looking.'), {
      type: 'tool-weather',
      toolCallId: 'c1',
      state: 'output-available',
      providerExecuted: true,
      input,
      output: 'Dry',
    }),
    'UI messages of AI SDK 4': uiMessages({ type: 'reasoning', reasoning: 'Hm' }, text('Looking.'), {
      type: 'tool-invocation',
      toolInvocation: { state: 'result', ...tool, args: input, result: 'Dry' },
    }),
    'Open WebUI, with details in the text': webUi(
      '<details type="reasoning" done="true">\n<summary>Thought</summary>\n&gt; Hm\n</details>\nLooking.\n' +
        '<details type="tool_calls" done="true" id="c1" name="weather" arguments="&quot;{\\&quot;city\\&quot;: \\&quot;Oslo\\&quot;}&quot;" result="&quot;Dry&quot;">\n<summary>Tool Executed</summary>\n</details>\nNo.',
    ),
    'Open WebUI, with output items': webUi('', {
      output: [
        { type: 'reasoning', content: [text('Hm')] },
        { type: 'message', content: [text('Looking.')] },
        { type: 'function_call', call_id: 'c1', ...CALL.function },
        { type: 'function_call_output', call_id: 'c1', output: [text('Dry')] },
        { type: 'message', content: [text('No.')] },
      ],
    }),
  }),
)('%s: the system prompt, image, thinking, call and result are kept', async (_, file) => {
  const bench = await workbench()
  const { conversations, skipped } = await bench.imported(file)
  expect(await bench.messages(conversations[0]!.id)).toMatchObject(ROUND)
  expect(skipped).toEqual({})
})

test('a search that Anthropic ran is kept, and what is left out is called by its name', async () => {
  const screenshot = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } }
  const bench = await workbench()
  const { conversations, summary } = await bench.imported([
    {
      role: 'user',
      content: [{ type: 'document', title: 'a.pdf', source: { type: 'url', url: 'https://example.com/a' } }],
    },
    {
      role: 'assistant',
      content: [
        { type: 'server_tool_use', id: 's', name: 'web_search', input },
        {
          type: 'web_search_tool_result',
          tool_use_id: 's',
          content: [{ type: 'web_search_result', title: 'Oslo' }, screenshot],
        },
        { type: 'hologram' },
      ],
    },
  ])
  expect((await bench.messages(conversations[0]!.id))[2]).toMatchObject({ role: 'tool', content: 'Oslo' })
  expect(summary[1]).toBe(
    'Left out: 1 attached file not in the export, 1 part of an unknown kind, 1 image or file in a reply or tool result.',
  )
})

test('a UI message takes its date from its metadata', async () => {
  const bench = await workbench()
  const id = await bench.importOne([
    { role: 'user', parts: [text('Hi')], metadata: { createdAt: 1_750_000_000_000 } },
  ])
  expect(await bench.messages(id)).toMatchObject([{ content: 'Hi', createdAt: '2025-06-15T15:06:40.000Z' }])
})

test("LibreChat's parts are kept, and its tree may be deeper than other files", async () => {
  const parts = [
    { type: 'think', think: 'Hm' },
    { type: 'text', text: { value: 'Looking.' } },
    { type: 'tool_call', tool_call: { id: 'c1', name: 'weather', args: '{"city":"Oslo"}', output: 'Dry' } },
    null,
    text('No.'),
    { type: 'steer', steer: 'And snow?' },
    { type: 'error', error: 'Out of credit' },
  ]
  const lines = Array.from({ length: 300 }, (_, index): Line => [
    `m${index}`,
    null,
    index % 2 ? 'assistant' : 'user',
    index === 1 ? parts : `Text ${index}`,
  ])
  const messagesTree = libreChat(lines).messages.reduceRight<object[]>(
    (children, message) => [{ ...message, children }],
    [],
  )
  const bench = await workbench()
  const { conversations, skipped } = await bench.imported({
    conversationId: 'l',
    options: { promptPrefix: 'Be brief.' },
    messagesTree,
  })
  const messages = await bench.messages(conversations[0]!.id)
  expect(messages.slice(0, 6)).toMatchObject([
    ROUND[0],
    { content: 'Text 0' },
    ...ROUND.slice(2),
    { role: 'user', content: 'And snow?' },
  ])
  expect([messages.at(-1).content, skipped]).toEqual(['Text 299', { 'error notices': 1 }])
})

test('a Claude Code transcript forks at a rewind, and not at parallel calls, hooks or a compaction', async () => {
  const use = (id: string) => ({
    message: { id: 'reply', model: 'claude', content: [{ type: 'tool_use', id, name: 'Read', input }] },
  })
  const result = (id: string) => [{ type: 'tool_result', tool_use_id: id, content: `Result ${id}` }]
  const lines = claudeCode([
    ['hook', null, 'attachment', undefined],
    ['u', 'hook', 'user', '<command-name>/review</command-name>\n<command-args>the roof</command-args>'],
    ['meta', 'u', 'user', 'Expanded command', { isMeta: true }],
    ['a1', 'meta', 'assistant', undefined, use('1')],
    ['r1', 'a1', 'user', result('1')],
    ['a2', 'a1', 'assistant', undefined, use('2')],
    ['sub', null, 'user', 'Task of a subagent', { isSidechain: true }],
    ['r2', 'a2', 'user', result('2')],
    ['a3', 'r2', 'assistant', [text('Read both')]],
    ['old', 'a3', 'user', 'Rewound'],
    ['new', 'a3', 'user', 'Instead', { type: 'User ' }],
    ['cut', null, 'system', undefined, { subtype: 'compact_boundary', logicalParentUuid: 'a4' }],
    ['summary', 'cut', 'user', 'Summary so far', { isCompactSummary: true }],
    ['a4', 'summary', 'assistant', [text('Done')]],
    [
      'queued',
      'a4',
      'attachment',
      undefined,
      { attachment: { type: 'queued_command', prompt: 'Also this' } },
    ],
  ])
  const bench = await workbench()
  const file = jsonLines([
    { type: 'file-history-snapshot', snapshot: {} },
    ...lines,
    lines[1]!,
    { type: 'ai-title', aiTitle: 'Roof' },
  ])
  const { conversations, summary } = await bench.imported(file, 'session.jsonl')
  const { id: conversationId, title } = conversations[0]!
  expect(await bench.messages(conversationId)).toMatchObject([
    { content: '/review the roof', createdAt: '2025-06-15T15:06:41.000Z' },
    { tool_calls: [{ id: '1' }, { id: '2' }] },
    ...['Result 1', 'Result 2', 'Read both', 'Instead', 'Done', 'Also this'].map((content) => ({ content })),
  ])
  expect((await bench.service.call('open', { conversationId })).state.forks).toEqual([
    { seq: 5, index: 1, count: 2 },
  ])
  expect([title, summary[1]]).toEqual([
    'Roof',
    'Left out: 1 hidden message, 1 message of a subagent, 1 summary made by another program.',
  ])
})

test("Claude Code's folder is read through its subfolders, and a session that went on grows", async () => {
  const bench = await workbench()
  bench.file(jsonLines(claudeCode(FORKED.slice(0, 2))), 'projects/roof/s.jsonl')
  bench.file(
    jsonLines(claudeCode([['x', null, 'user', 'Task', { isSidechain: true }]])),
    'projects/roof/s/subagents/agent-1.jsonl',
  )
  const read = async () => (await bench.service.importFiles([`${bench.folder}/projects`])).conversations
  expect(await read()).toMatchObject([{ added: 2 }])
  bench.file(
    jsonLines(claudeCode([...FORKED.slice(0, 2), ['n', 'a1', 'user', 'More']])),
    'projects/roof/s.jsonl',
  )
  expect(await read()).toMatchObject([{ added: 1, items: 3, updated: true }])
})

test('a file that PowerShell saved in UTF-16 is the same conversation', async () => {
  const bench = await workbench()
  const messages = [{ role: 'user', content: 'Grüße' }]
  const id = await bench.importOne(messages)
  expect(await bench.importOne(Buffer.from(`\ufeff${JSON.stringify(messages)}\r\n`, 'utf16le'))).toBe(id)
})
