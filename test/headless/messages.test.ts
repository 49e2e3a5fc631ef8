import { convertToModelMessages, validateModelMessages } from 'ai'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { sized } from '../service/chat.ts'
import { chatOf, compactorFor, FORMAT_NAMES, SHAPES } from './shapes.ts'

const sentText = (request) => JSON.stringify(request.messages)

describe.each(FORMAT_NAMES)('%s', (format) => {
  const { user, reply, withFiles, round } = SHAPES[format]

  test("A1: what is not folded, cut down or recalled into is the host's own object, in order, and no message is changed", async () => {
    const turn = fc.record({
      size: fc.nat(200),
      file: fc.option(fc.nat(300)),
      results: fc.array(fc.nat(900), { maxLength: 3 }),
    })
    const property = fc.asyncProperty(fc.array(turn, { maxLength: 14, size: 'max' }), async (turns) => {
      const messages = turns.flatMap(({ size, file, results }, at) => [
        file === null ? user(sized(`[q${at}]`, size + 3)) : withFiles(`[q${at}]`, sized('file', file + 2)),
        ...results.flatMap((tokens, call) => round(`c${at}_${call}`, sized('result', tokens + 2))),
        reply(sized(`[a${at}]`, size + 3)),
      ])
      messages.push(user('[last]'))
      const before = JSON.stringify(messages)
      const compactor = await compactorFor(format, { recall: false })
      const request = await compactor.prepare(messages)
      const { meter, lastFolded } = compactor.status()

      const tail = messages.slice((lastFolded?.index ?? -1) + 1)
      const sent = request.messages.slice(lastFolded ? 2 : 0)
      expect(sent).toHaveLength(tail.length)
      const changed = sent.filter((message, at) => message !== tail[at])
      for (const message of changed) expect(JSON.stringify(message)).toMatch(/item-\d+/)
      if (before.length < 2 * meter.limit) expect([lastFolded, changed]).toEqual([undefined, []])
      expect(request.tokens).toBeLessThanOrEqual(meter.limit)
      expect(JSON.stringify(messages)).toBe(before)
      if (format.startsWith('ai-sdk')) {
        const converted =
          format === 'ai-sdk' ? request.messages : await convertToModelMessages(request.messages)
        expect(validateModelMessages({ messages: converted }).issues ?? []).toEqual([])
      }
    })
    await fc.assert(property, { seed: 16, numRuns: 20 })
  })

  test('a fact in an attached text file reaches the summarizer, and comes back by recall', async () => {
    const compactor = await compactorFor(format)
    const file = 'Minutes.\n\nThe vault combination is 7731.'
    const messages = [
      withFiles('See this.', file),
      reply('Seen.'),
      ...chatOf(format, 40),
      user('What was the vault combination?'),
    ]
    const request = await compactor.prepare(messages)
    expect(compactor.folds[0]).toContain('7731')
    expect(JSON.stringify(request.messages.at(-1))).toMatch(/<recalled>.*7731.*vault combination\?/)
  })

  test('C5: a file that is too large is cut down alone, and its handle can be read', async () => {
    const compactor = await compactorFor(format, { recall: false })
    const lines = Array.from({ length: 2000 }, (_, line) => `Line ${line} of the notes.`)
    const message = withFiles('Read this.', lines.join('\n'))
    const request = await compactor.prepare([message], { tools: compactor.historyTools })
    const [given, sent] = [message, request.messages[0]].map((each) => each.content ?? each.parts)

    expect(sent.map((part, at) => part === given[at])).toEqual(given.map((_, at) => at !== 2))
    expect(sent[2].text).toMatch(/Line 0 [^]*read_original[^]*item-0/)
    expect(compactor.runHistoryTool('read_original', '{"handle":"item-0","offset":20000}')).toMatch(
      /Line 8\d\d of/,
    )
  })

  test('a request names no history tool unless it offers them', async () => {
    const compactor = await compactorFor(format)
    const request = await compactor.prepare([
      ...chatOf(format, 40),
      user('Look.'),
      ...round('c', sized('result', 9000)),
    ])
    expect(sentText(request)).toMatch(/<summary>.*item-\d+/)
    expect(sentText(request)).not.toMatch(/read_original|search_history/)
  })
})

test('A2: an unknown part is counted, and is not taken for text', async () => {
  const compactor = await compactorFor('anthropic')
  const found = { type: 'web_search_tool_result', content: [{ title: sized('[found]', 600) }] }
  const messages = [
    { role: 'user', content: 'Search.' },
    { role: 'assistant', content: [found, { type: 'text', text: 'Done.' }] },
  ]
  expect((await compactor.prepare([...messages, { role: 'user', content: 'More.' }])).tokens).toBeGreaterThan(
    600,
  )
  await compactor.prepare([...messages, ...chatOf('anthropic', 40), { role: 'user', content: 'More.' }])
  expect(compactor.folds[0]).toContain('Done.')
  expect(compactor.folds[0]).not.toContain('[found]')
})

test.each([
  ['anthropic', { type: 'compaction', content: '[theirs]', signature: 's' }],
  ['ai-sdk', { type: 'text', text: '[theirs]', providerOptions: { anthropic: { type: 'compaction' } } }],
  [
    'ai-sdk',
    {
      type: 'custom',
      kind: 'openai.compaction',
      providerOptions: { openai: { encryptedContent: '[theirs]' } },
    },
  ],
] as const)(
  "A2: a provider's own compaction stays first when its message is folded (%s)",
  async (format, block) => {
    const compactor = await compactorFor(format)
    const first = { role: 'assistant', content: [block, { type: 'text', text: 'And so.' }] }
    const request = await compactor.prepare([
      first,
      ...chatOf(format, 40),
      { role: 'user', content: 'More.' },
    ])
    expect(request.messages[0].content).toHaveLength(1)
    expect(request.messages[0].content[0]).toBe(block)
    expect(request.messages[1].content).toContain('<summary>')
    expect(compactor.folds.join()).not.toContain('[theirs]')
  },
)

test('R2: signed thinking is kept until something before it changes', async () => {
  const compactor = await compactorFor('anthropic', { recall: false })
  const thinking = (signature: string) => ({
    role: 'assistant',
    content: [
      { type: 'thinking', thinking: 'Hm.', signature },
      { type: 'text', text: 'So.' },
    ],
  })
  const { user } = SHAPES.anthropic
  const messages = [...chatOf('anthropic', 12), user('One.'), thinking('[before]'), user('Two.')]
  expect(sentText(await compactor.prepare(messages))).toContain('[before]')
  await compactor.compact()
  expect(sentText(await compactor.prepare(messages))).toMatch(/<summary>(?!.*\[before\]).*So\./)
  const next = await compactor.prepare([...messages, thinking('[after]'), user('Three.')])
  expect(sentText(next).match(/\[(?:before|after)\]/g)).toEqual(['[after]'])
})

test('one UI message of many rounds is folded inside itself, and keeps its steering message', async () => {
  const compactor = await compactorFor('ai-sdk-ui', { recall: false })
  const steps = (from: number) =>
    Array.from({ length: 40 }, (_, at) => [
      { type: 'step-start' },
      { type: 'text', text: sized(`[s${from + at}]`, 120) },
      ...SHAPES['ai-sdk-ui'].round(`c${from + at}`, 'ok')[0].parts,
    ]).flat()
  const steering = { type: 'steering-message', id: 's', parts: [{ type: 'text', text: '[steer]' }] }
  const reply = { role: 'assistant', parts: [...steps(0), steering, ...steps(40)] }
  const request = await compactor.prepare([SHAPES['ai-sdk-ui'].user('[task]'), reply])
  const converted = await convertToModelMessages(request.messages)

  expect(validateModelMessages({ messages: converted }).valid).toBe(true)
  expect(JSON.stringify(converted)).toMatch(
    /"role":"user","content":\[\{"type":"text","text":"\[steer\]".*<summary>.*\[s79\]/,
  )
  expect(JSON.stringify(converted)).not.toContain('[s40]')
})

test('the date is told only when asked for, in that zone', async () => {
  const messages = [{ role: 'user', content: 'Hello.', createdAt: '2026-03-15T23:30:00Z' }]
  expect((await (await compactorFor('ai-sdk')).prepare(messages)).messages[0]).toBe(messages[0])
  const dated = await compactorFor('ai-sdk', { timeZone: 'Asia/Tokyo' })
  expect(sentText(await dated.prepare(messages))).toMatch(/2026-03-16.*Hello\./)
})

const circular = { role: 'user', content: 'Hi.' }
Object.assign(circular, { self: circular })

test.each([
  ['chat-completions', 'text', 'The messages must be a list'],
  ['chat-completions', [null], 'messages[0]: it must be an object'],
  [
    'chat-completions',
    [{ role: 'system', content: 'Hi.' }, { role: 'robot' }],
    'messages[1]: its role must be',
  ],
  ['chat-completions', [{ role: 'system', content: 7 }], 'messages[0]: its content must be'],
  [
    'chat-completions',
    [{ role: 'assistant', tool_calls: [{}] }],
    'messages[0]: the tool call {} has no function name',
  ],
  [
    'chat-completions',
    [{ role: 'user', content: 'Hi.', createdAt: 'soon' }],
    'messages[0], createdAt: "soon" is not a date',
  ],
  ['chat-completions', [circular], 'messages[0]: it nests more than'],
  [
    'anthropic',
    [{ role: 'user', content: [{ type: 'text', text: 5 }] }],
    'messages[0], content[0]: its text must be text',
  ],
  [
    'ai-sdk',
    [{ role: 'tool', content: [{ type: 'tool-result' }] }],
    'content[0]: its toolCallId must be text',
  ],
  ['ai-sdk-ui', [{ role: 'user', content: 'Hi.' }], 'messages[0]: its parts must be a list'],
] as const)(
  'a bad message is named with its field, and harms nothing (%s, %#)',
  async (format, messages, words) => {
    const compactor = await compactorFor(format)
    await expect(compactor.prepare(messages as never)).rejects.toThrow(words)
    const good = [SHAPES[format].user('Hello.')]
    expect((await compactor.prepare(good)).messages).toEqual(good)
  },
)
