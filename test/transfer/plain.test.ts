import { readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { chat, png } from './samples.ts'
import { workbench } from './workbench.ts'

const text = fc.string({
  unit: fc.constantFrom('a', ' ', '\n', '"', '\\', 'é', '字', '😀', '\ud83d', '\ufeff', '\0'),
})
const image = (url: string) => ({ type: 'image_url', image_url: { url, detail: 'low' } })
const part = fc.oneof(
  fc.record({ type: fc.constant('text'), text }),
  fc.constantFrom(
    image(`data:image/png;base64,${png().toString('base64')}`),
    image(`data:image/jpeg;base64,${png().toString('base64')}`),
    image('data:image/png;base64,AAAA'),
    image('https://example.com/a.png'),
  ),
)
const call = fc.record(
  {
    id: text,
    type: fc.constant('function'),
    function: fc.record({ name: text, arguments: fc.oneof(text, fc.constant({ a: 1 })) }),
  },
  { requiredKeys: ['function'] },
)
const message = fc.record(
  {
    role: fc.constantFrom('system', 'developer', 'user', 'User', 'assistant', 'tool'),
    content: fc.oneof(text, fc.constant(null), fc.array(part, { maxLength: 3 })),
    id: fc.oneof(text, fc.nat()),
    name: text,
    reasoning_content: text,
    tool_calls: fc.option(fc.array(call, { maxLength: 2 })),
    tool_call_id: text,
    createdAt: fc.constantFrom(
      '2026-03-15T09:30:00Z',
      '2026-03-15 09:30',
      1_773_567_000,
      null,
      'March 15, 2026',
    ),
  },
  { requiredKeys: ['role', 'content'] },
)

test('an export gives every imported message back unchanged', async () => {
  const bench = await workbench()
  await fc.assert(
    fc.asyncProperty(fc.array(message, { minLength: 1, maxLength: 6 }), async (messages) => {
      expect(await bench.messages(await bench.importOne(messages))).toEqual(messages)
    }),
    { seed: 1, numRuns: 150 },
  )
})

test('H1: a long conversation exports whole, in pieces, after compaction', async () => {
  const bench = await workbench({ limits: { window: 4096 } })
  const messages = chat(300, 200)
  const conversationId = await bench.importOne(messages)
  await bench.service.call('compact', { conversationId })
  const { next } = await bench.service.call('export', { conversationId, format: 'messages' })
  const again = () => bench.service.call('export', { conversationId, format: 'messages', next })
  expect(await again()).toEqual(await again())
  expect(await bench.messages(conversationId)).toEqual(messages)
})

test('a list, an object and JSON Lines read alike, however they were saved', async () => {
  const bench = await workbench()
  const messages = chat(2)
  const forms = [
    messages,
    { messages: messages.map((each) => ({ ...each, unknown: 1 })), questions: [] },
    `\ufeff${JSON.stringify(messages, null, '\t').replaceAll('\n', '\r\n')}\r\n\r\n`,
    messages.map((each) => JSON.stringify(each)).join('\n\n'),
    [null, ...messages.map(({ role, content }) => ({ Role: role, Content: content })), {}],
  ]
  const ids = new Set()
  for (const form of forms) ids.add(await bench.importOne(form))
  expect(ids.size).toBe(1)
  expect(await bench.listed()).toHaveLength(1)
})

test('a conversation takes its title and dates from the file', async () => {
  const bench = await workbench()
  await bench.imported(readFileSync('app/sample/sample-conversation.json'))
  await bench.imported([{ role: 'user', content: ' Where\nnext? ', createdAt: '2020-01-01T01:00:00+02:00' }])
  expect(await bench.listed()).toMatchObject([
    { title: 'Sample: planning a repair fair', createdAt: '2026-09-07T18:05:00.000Z' },
    { title: 'Where next?', updatedAt: '2019-12-31T23:00:00.000Z' },
  ])
})

test('Markdown keeps names as text and closes what a message left open', async () => {
  const bench = await workbench()
  const id = await bench.importOne({
    title: '<b>Plan</b>',
    messages: [
      { role: 'user', content: 'Run it', createdAt: '2026-03-15T09:30:00Z' },
      {
        role: 'assistant',
        content: '```sh\nls',
        tool_calls: [{ id: '1', function: { name: 'run', arguments: '{}' } }],
      },
      { role: 'tool', tool_call_id: '1', content: '```' },
    ],
  })
  expect((await bench.exported(id, 'markdown')).split('\n\n')).toEqual([
    String.raw`# \<b\>Plan\</b\>`,
    '## User · 2026-03-15 09:30 UTC',
    'Run it',
    '## Assistant',
    '```sh\nls\n```',
    '**Called run**',
    '```json\n{}\n```',
    '## Result of run',
    '````\n```\n````\n',
  ])
})

test('a file has the key that Pleat 0.1.0 stored for it, and so is still a duplicate', async () => {
  const bench = await workbench()
  const id = await bench.importOne([
    { role: 'user', id: 1, content: 'a', createdAt: '2026-01-01' },
    {
      role: 'assistant',
      content: null,
      reasoning_content: 'r',
      function_call: { name: 'f', arguments: '{}' },
    },
    { role: 'function', content: { a: 1 } },
  ])
  expect(await bench.exported(id, 'archive')).toContain(
    'content:2816af1c5608ea1d56f86314c2deb137768a05aab9125a41f20d5caf7701db6b',
  )
})

const lists = [chat(2), chat(1)]
const capitalised = (messages: ReturnType<typeof chat>) => ({
  Messages: messages.map(({ role, content }) => ({ Role: role, Content: content })),
})

test.each([
  ['a list on each line', lists.map((list) => JSON.stringify(list)).join('\r\n')],
  ['a list of lists', lists],
  ['capitalised keys', lists.map(capitalised)],
])('conversations stay apart in a file with %s', async (_, content) => {
  const { conversations } = await (await workbench()).imported(content)
  expect(conversations.map(({ items }) => items)).toEqual([4, 2])
})
