import { jsonSchema } from 'ai'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { ModelLimits } from '../../src/context/model-limits.ts'
import { Attempts } from '../../src/failures/attempts.ts'
import { classifyError } from '../../src/failures/classify.ts'
import { fakeFetch, refusal } from '../mocks/fake-fetch.ts'
import { type RecordedRequest, startModelServer, summaryOf } from '../mocks/model-server.ts'
import { anthropicReply, completionsReply } from '../mocks/vendor-replies.ts'
import { listsNothing, look, start, words } from './chat.ts'

const refuse = (status: number, message: string) => ({ error: { status, message } })

/** A chat with a server that answers whatever `refusalOf` does not refuse. */
async function chatWith(refusalOf: (request: RecordedRequest) => unknown, window = 32_000) {
  const server = await startModelServer({
    window: 1_000_000,
    reply: (request) => (refusalOf(request) as string) || (summaryOf(request.text) ?? 'Fine.'),
  })
  const chat = await start({ recall: false })
  await chat.use('custom', 'mock', window, server.baseUrl)
  return { ...chat, server, [Symbol.asyncDispose]: () => server.close() }
}

describe('R4: an overflow in unknown words', () => {
  test('is passed with half the request, and teaches a window only the second time', async () => {
    await using chat = await chatWith(
      ({ promptTokens }) => promptTokens > 5000 && refuse(400, 'Nope, code 17.'),
    )
    const windows = []
    for (let turn = 0; turn < 24; turn++) {
      const before = chat.server.requests.length
      const { meter } = (await chat.say(words(480))).state
      const [first, second, trial] = chat.server.requests.slice(before).map((each) => each.promptTokens)
      if (first <= 5000) continue
      expect(second).toBe(first)
      expect(trial).toBeLessThanOrEqual(first / 2)
      windows.push(meter.learned?.window)
    }
    expect(windows).toEqual([undefined, expect.toSatisfy((window) => window > 5000 && window < 6700)])
  })

  test.each([
    [400, 'Nope, code 17.', 3],
    [400, 'Your prompt was flagged by our content policy.', 1],
    [401, 'Nope.', 1],
    [402, 'Nope.', 1],
    [413, 'Nope.', 1],
  ])('stores nothing when %i "%s" has another cause', async (status, message, requests) => {
    let isDown = false
    await using chat = await chatWith(() => isDown && refuse(status, message))
    for (let turn = 0; turn < 6; turn++) await chat.say(words(480))
    isDown = true
    const { failure, state } = await chat.send('And now?')
    expect(failure?.message).toContain(message)
    expect([chat.server.requests.length - 6, await chat.cuts(), state.meter.learned]).toEqual([
      requests,
      0,
      undefined,
    ])
  })

  test('is not suspected of a request that is smaller than one that was answered', async () => {
    await using chat = await chatWith(({ text }) => text.includes('Odd') && refuse(400, 'Nope.'))
    await chat.say(words(4800))
    const { id: conversationId } = await chat.service.call('createConversation', {})
    await chat.service.call('send', { conversationId, text: `Odd. ${words(2400)}` })
    await chat.service.settled(conversationId)
    expect(chat.server.requests).toHaveLength(2)
  })

  test("LM Studio's words are known", () => {
    expect(classifyError('Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)')).toMatchObject({
      failure: { code: 'overflow' },
      limit: 7424,
      promptTokens: 15_028,
    })
  })
})

test.each([
  [
    413,
    8000,
    (asked: number) => `Request too large on tokens per minute (TPM): Limit 8000, Requested ${asked}`,
  ],
  [
    402,
    27_342,
    () => 'This request requires more credits. You requested up to 32000 tokens, but can only afford 27342.',
  ],
])('after a %i, less output is asked for, and later turns are not refused', async (status, cap, message) => {
  await using chat = await chatWith(({ promptTokens, maxTokens = 0 }) => {
    return promptTokens + maxTokens > cap && refuse(status, message(promptTokens + maxTokens))
  }, 131_072)
  expect((await chat.say('hi')).state.meter.learned).toBeUndefined()
  expect(chat.server.requests.map(({ maxTokens = 0 }) => maxTokens > cap / 2)).toEqual([true, true])
  for (let turn = 0; turn < 6; turn++) await chat.say(words(480))
  expect(chat.server.requests).toHaveLength(8)
})

test('under a cap of unknown size, less output is asked for, and the guess is not kept', async () => {
  let cap = 10_000
  await using chat = await chatWith(
    ({ maxTokens = 0 }) =>
      maxTokens > cap && refuse(429, 'Tokens per minute limit exceeded - too many tokens processed.'),
    131_072,
  )
  await chat.say('hi')
  cap = Infinity
  await chat.say('hi again')
  expect(chat.server.requests.map(({ maxTokens }) => maxTokens)).toEqual([32_000, 6144, 32_000])
})

test('a short request gets more output under a cap per minute than a long one did', async () => {
  await using chat = await chatWith(({ promptTokens, maxTokens = 0 }) => {
    const asked = promptTokens + maxTokens
    return (
      asked > 8000 && refuse(413, `Request too large on tokens per minute: Limit 8000, Requested ${asked}`)
    )
  }, 131_072)
  await chat.say(words(6000))
  const { id: conversationId } = await chat.service.call('createConversation', {})
  await chat.service.call('send', { conversationId, text: 'hi' })
  await chat.service.settled(conversationId)
  const [, long, short, ...others] = chat.server.requests.map(({ maxTokens = 0 }) => maxTokens)
  expect([long < 2000, short > 5000, others]).toEqual([true, true, []])
})

test.each([
  [2000, 0],
  [20_000, 61],
])(
  'credit for %i tokens that is topped up stops shortening replies after %i minutes',
  async (credit, minutes) => {
    await using chat = await chatWith(
      ({ maxTokens = 0 }) => maxTokens > credit && refuse(402, `You can only afford ${credit}.`),
      131_072,
    )
    await chat.say('hi')
    credit = Infinity
    vi.setSystemTime(Date.now() + minutes * 60_000)
    onTestFinished(() => void vi.useRealTimers())
    await chat.say('hi again')
    expect(chat.server.requests.at(-1)!.maxTokens).toBe(32_000)
  },
)

test('a reset before any reply is retried', async () => {
  await using chat = await chatWith(() => false)
  chat.server.enqueue({ ending: 'broken' })
  expect((await chat.say('hi')).reply?.text).toBe('Fine.')
})

test('an overloaded provider gets a quarter of a minute', async () => {
  vi.useFakeTimers()
  try {
    const attempts = new Attempts(new ModelLimits({ key: 'any', name: 'any' }, new Map()))
    const fault = classifyError({ statusCode: 529, message: 'Overloaded' })
    const started = Date.now()
    const failing = (async () => {
      for (;;)
        await attempts.afterFailure(
          fault,
          { rawTokens: 9000, maxOutputTokens: 500 },
          new AbortController().signal,
        )
    })().catch(() => Date.now() - started)
    await vi.runAllTimersAsync()
    expect(await failing).toBe(15_000)
  } finally {
    vi.useRealTimers()
  }
})

describe('a summary is written by a server that', () => {
  const effortOf = ({ body }: RecordedRequest) => body.reasoning_effort
  test.each<[string, (request: RecordedRequest) => unknown]>([
    [
      'has no system role',
      ({ messages }) => messages[0].role === 'system' && refuse(500, 'System role not supported'),
    ],
    [
      'thinks unless told not to',
      (request) => !effortOf(request) && { reasoning: 'Hmm', finishReason: 'length' },
    ],
    [
      'cannot stop thinking',
      (request) => effortOf(request) === 'none' && refuse(400, 'invalid think value: "none"'),
    ],
    ['takes no effort', (request) => effortOf(request) && refuse(400, 'Unknown field reasoning_effort')],
    ['refuses an effort without naming it', (request) => effortOf(request) && refuse(400, 'Bad request')],
  ])('%s', async (_, refusalOf) => {
    await using chat = await chatWith((request) => summaryOf(request.text) && refusalOf(request), 4096)
    for (let turn = 0; turn < 4; turn++) await chat.say(words(360))
    expect((await chat.service.call('compact', chat.thread)).metrics.outcome).toBe('model')
  })
})

test.each([
  [500, 'tools param requires --jinja flag'],
  [400, '"auto" tool choice requires --enable-auto-tool-choice'],
  [422, 'Extra inputs are not permitted'],
])(
  'a server that refuses the history tools with %i "%s" chats, and is not offered them again',
  async (status, message) => {
    await using chat = await chatWith(({ toolNames }) => toolNames.length > 0 && refuse(status, message))
    expect((await chat.say('One.')).state.notice).toBeNull()
    await chat.say('Two.')
    expect(chat.server.requests.map(({ toolNames }) => toolNames.length)).toEqual([2, 0, 0])
    expect((await chat.service.call('inspect', chat.thread)).toolNames).toEqual([])
  },
)

test('a tool call that the model botched does not cost it its tools', async () => {
  const replies = [refusal(400, 'tool_use_failed'), completionsReply([{ content: 'Fine.' }])]
  const network = fakeFetch({ ...listsNothing, '': () => replies.shift() })
  const { service, thread, use, send } = await start({ fetch: network.fetch, tools: { look } })
  await use('groq', 'any', 100_000)
  await send('Look.')
  expect((await service.call('inspect', thread)).toolNames).toContain('look')
})

test('a tool whose schema is refused is left out and named', async () => {
  const network = fakeFetch({
    ...listsNothing,
    '': ({ body }) => {
      const at = body.tools.findIndex(({ input_schema }: { input_schema: object }) => 'anyOf' in input_schema)
      return at < 0
        ? anthropicReply({})
        : refusal(
            400,
            `tools.${at}.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`,
          )
    },
  })
  const odd = { ...look, inputSchema: jsonSchema({ type: 'object', anyOf: [{}] }) }
  const { use, say } = await start({ fetch: network.fetch, tools: { odd, look } })
  await use('anthropic', 'claude-sonnet-4-5', 100_000)
  for (const text of ['One.', 'Two.'])
    expect((await say(text)).state.notice).toMatch(/answers without odd\.$/)
  expect(network.requests.slice(1).map(({ body }) => body.tools.length)).toEqual([4, 3, 3])
})

test.each([
  "Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length 132 instead.",
  "'tools' : maximum number of items is 128",
  'GenerateContentRequest.tools[0].function_declarations: At most 128 function declarations can be specified.',
  'Maximum tools limit reached. 132 tools have been provided but the maximum is 128.',
])('tools past a limit are left out and named: %s', async (message) => {
  const network = fakeFetch({
    ...listsNothing,
    '': ({ body }) =>
      body.tools.length > 128 ? refusal(400, message) : completionsReply([{ content: 'Fine.' }]),
  })
  const tools = Object.fromEntries(Array.from({ length: 130 }, (_, at) => [`t${at}`, look]))
  const { use, say } = await start({ fetch: network.fetch, tools })
  await use('custom', 'any', 100_000, 'http://models.test/v1')
  expect((await say('Hello')).state.notice).toContain(
    'at most 128 tools, so the model answers without t126, t127, t128, t129.',
  )
})
