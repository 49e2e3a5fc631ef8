import { LLMock } from '@copilotkit/aimock'
import type { ModelMessage } from 'ai'
import * as fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { noticeOf } from '../../main/models/chat-model.ts'
import { Providers } from '../../main/providers/providers.ts'
import { type Fetched, refusal } from '../mocks/fake-fetch.ts'
import {
  anthropicReply,
  completionsReply,
  googleReply,
  openAiReply,
  openRouterReply,
} from '../mocks/vendor-replies.ts'
import { connect, HELLO, KEY, setupOptions, step } from './setup.ts'

const done = () => completionsReply([{ content: 'Done.' }])
const chat = (...texts: string[]): ModelMessage[] =>
  texts.map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content }))
const round = (toolCallId: string, toolName = 'look'): ModelMessage[] => [
  {
    role: 'assistant',
    content: [
      { type: 'reasoning', text: 'Hmm.' },
      { type: 'tool-call', toolCallId, toolName, input: {} },
    ],
  },
  {
    role: 'tool',
    content: [{ type: 'tool-result', toolCallId, toolName, output: { type: 'text', value: 'Seen.' } }],
  },
]

describe("a tool loop runs through each real client against another project's mock", () => {
  const mock = new LLMock({ port: 0 })
  mock.addFixture({
    match: { predicate: ({ messages }) => messages.at(-1)?.role === 'tool' },
    response: { content: 'Done.' },
  })
  mock.onMessage('Hello', { toolCalls: [{ name: 'look', arguments: '{}' }] })
  beforeAll(() => mock.start())
  afterAll(() => mock.stop())

  test.each([
    ['openai', '/v1'],
    ['anthropic', '/v1'],
    ['google', '/v1beta'],
    ['custom', '/v1'],
  ])('%s', async (presetId, path) => {
    const providers = new Providers(setupOptions({ fetch }))
    await providers.handlers.saveProvider({
      presetId,
      baseUrl: mock.url + path,
      apiKey: KEY,
      modelId: 'some-model',
    })
    const model = providers.chatModel()!
    const first = await step(model)
    expect(first.next?.at(-1)?.role).toBe('tool')
    expect((await step(model, first.next)).text).toBe('Done.')
  })
})

const vendors = [
  ['openai', 'gpt-5', openAiReply, 'https://api.openai.com/v1/responses', 'authorization'],
  ['anthropic', 'claude-sonnet-4-5', anthropicReply, 'https://api.anthropic.com/v1/messages', 'x-api-key'],
  [
    'google',
    'gemini-2.5-pro',
    googleReply,
    'https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse',
    'x-goog-api-key',
  ],
  [
    'openrouter',
    'anthropic/claude-sonnet-4.5',
    openRouterReply,
    'https://openrouter.ai/api/v1/chat/completions',
    'authorization',
  ],
  ['xai', 'grok-4', openAiReply, 'https://api.x.ai/v1/responses', 'authorization'],
] as const

describe.each(vendors)('%s', (presetId, modelId, reply, url, keyHeader) => {
  test('the key goes in its header, to its address, and follows no redirect', async () => {
    const { model, sent } = await connect(presetId, modelId, () => reply({}))
    expect((await step(model)).text).toBe('Done.')
    expect(sent()).toMatchObject({
      url,
      redirect: 'error',
      headers: { [keyHeader]: expect.stringContaining(KEY) },
    })
  })

  test('fault 11: cached tokens count once in the input, and cost less', async () => {
    const { model } = await connect(presetId, modelId, () => reply({ prompt: 100_000, cached: 95_000 }))
    const { usage } = await step(model)
    expect(usage).toMatchObject({
      inputTokens: 100_000,
      outputTokens: 100,
      inputTokenDetails: { cacheReadTokens: 95_000 },
    })
    const plain = { input: 100_000, output: 100 }
    expect(model.costOf?.({ ...plain, cacheRead: 95_000 })).toBeLessThan(model.costOf!(plain)! / 2)
  })

  test('fault 6: signed reasoning goes back with the next round', async () => {
    const { model, sent } = await connect(presetId, modelId, () =>
      reply({ signature: 'SIGNED', callId: 'call1' }),
    )
    await step(model, (await step(model)).next)
    expect(JSON.stringify(sent().body)).toContain('"SIGNED"')
  })
})

test.each([vendors[0], vendors[4]])(
  '%s is asked to store nothing, so nothing is sent by reference',
  async (presetId, modelId) => {
    const { model, sent } = await connect(presetId, modelId, () =>
      openAiReply({ signature: 'SIGNED', callId: 'call1' }),
    )
    await step(model, (await step(model)).next)
    expect(sent().body).toMatchObject({ store: false, include: ['reasoning.encrypted_content'] })
    expect(JSON.stringify(sent().body.input)).not.toContain('item_reference')
  },
)

test('OpenRouter gets whole reasoning back, and may not compress', async () => {
  const { model, sent } = await connect('openrouter', 'some/model', () =>
    openRouterReply({ signature: 'SIGNED', callId: 'call1' }),
  )
  await step(model, (await step(model)).next)
  expect(sent().body.plugins).toEqual([{ id: 'context-compression', enabled: false }])
  expect(sent().body.messages[2].reasoning_details).toEqual([
    { type: 'reasoning.text', index: 0, text: 'Hmm.', signature: 'SIGNED' },
  ])
  expect(JSON.stringify(sent().body)).not.toContain('cache_control')
})

test.each([vendors[1], vendors[3]])(
  'R3: %s marks the cache where the next turn will read it',
  async (presetId, modelId, reply) => {
    const { model, sent } = await connect(presetId, modelId, () => reply({}))
    const marked = () =>
      [...JSON.stringify(sent().body).matchAll(/"([^"]+)",(?:"name":"look",)?"cache_control"/g)]
        .map(([, text]) => String(text))
        .sort()
    await step(model, chat('q1', 'a1', 'q2', 'a2', 'q3', 'a3', 'recall and q4'))
    expect(marked()).toEqual(['Be brief.', 'a2', 'a3'])
    await step(model, [...chat('q1', 'a1', 'q2', 'a2', 'q3', 'a3', 'q4', 'a4', 'q5'), ...round('call1')])
    expect(marked()).toEqual(['Be brief.', 'Seen.', 'a3', 'a4'])
  },
)

test.each([
  ['mistral', 'any', /^[a-zA-Z\d]{9}$/],
  ['custom', 'Devstral-Small', /^[a-zA-Z\d]{9}$/],
  ['openrouter', 'moonshotai/kimi-k2', /^functions\.look:[01]$/],
])(
  "fault 20: %s's %s gets another provider's calls under ids that it accepts",
  async (presetId, modelId, accepted) => {
    const { model, sent } = await connect(presetId, modelId, done)
    await step(model, [...HELLO, ...round('toolu_01'), ...round('call_abc')])
    const body = JSON.stringify(sent().body.messages)
    const ids = [...body.matchAll(/"(?:id|tool_call_id|tool_use_id)":"(.*?)"/g)].map(([, id]) => id)
    expect(ids).toEqual([ids[0], ids[0], ids[2], ids[2]])
    expect(ids[0]).not.toBe(ids[2])
    for (const id of ids) expect(id).toMatch(accepted)
  },
)

test.each([
  ['deepseek', { reasoning_content: '' }, { reasoning_content: 'Hmm.' }],
  ['groq', {}, { reasoning: 'Hmm.' }],
  ['mistral', {}, {}],
  ['llamacpp', {}, { reasoning_content: 'Hmm.' }],
  ['ollama', {}, { reasoning: 'Hmm.', reasoning_content: 'Hmm.' }],
  ['vllm', {}, { reasoning: 'Hmm.', reasoning_content: 'Hmm.' }],
])('fault 6: %s gets the reasoning field as it wants it', async (presetId, ...expected) => {
  const { model, sent } = await connect(presetId, 'any', done)
  await step(model, [...chat('q1', 'a1', 'q2'), ...round('call1')])
  const fields = [2, 4].map((at) => {
    const { reasoning, reasoning_content } = sent().body.messages[at]
    return { reasoning, reasoning_content }
  })
  expect(fields).toEqual(expected)
})

test("fault 11: DeepSeek's cache hits and reasoning outside the completion are counted", async () => {
  const usage = { prompt_tokens: 100, prompt_cache_hit_tokens: 64, completion_tokens: 5, total_tokens: 135 }
  const { model } = await connect('deepseek', 'any', () => completionsReply([{ content: 'Done.' }], usage))
  expect((await step(model)).usage).toMatchObject({
    inputTokens: 100,
    outputTokens: 35,
    inputTokenDetails: { cacheReadTokens: 64 },
  })
})

describe('a feature that the server refuses by name is left out from then on', () => {
  const image = { type: 'file', mediaType: 'image/png', data: new Uint8Array(4) } as const
  const pictured: ModelMessage = { role: 'user', content: [{ type: 'text', text: 'See?' }, image] }
  const messages = [pictured, ...chat('q1', 'a1', 'q2').slice(1), ...round('call1')]
  const refusing =
    (field: string, message: string) =>
    ({ body }: Fetched) =>
      JSON.stringify(body).includes(`"${field}"`) ? refusal(400, message) : done()

  test.each([
    ['tools', 'small:1b does not support tools'],
    ['reasoning_content', "Property 'reasoning_content' is unsupported"],
    ['stream_options', 'Unknown field: stream_options'],
    ['max_tokens', "Unsupported parameter 'max_tokens'. Use 'max_completion_tokens'."],
  ])('%s', async (field, message) => {
    const { model, requests } = await connect('custom', 'any', refusing(field, message))
    expect([(await step(model, messages)).text, (await step(model, messages)).text]).toEqual([
      'Done.',
      'Done.',
    ])
    expect(requests.filter(({ body }) => body)).toHaveLength(3)
  })

  test.each([
    'This model does not support image input',
    'this model is missing data required for image input',
    'messages[1].content must be a string',
    'messages.0.content.1.image.source.base64: image exceeds 5 MB maximum: 7340032 bytes > 5242880 bytes',
  ])('images become a note and a warning, for that call only: %s', async (message) => {
    const { model, requests } = await connect('custom', 'any', refusing('image_url', message))
    const warned = vi.fn()
    vi.stubGlobal('AI_SDK_LOG_WARNINGS', warned)
    onTestFinished(() => void vi.unstubAllGlobals())
    expect([(await step(model, messages)).text, (await step(model, messages)).text]).toEqual([
      'Done.',
      'Done.',
    ])
    const sent = requests.slice(1).map(({ body }) => body.messages[1].content)
    expect(sent.slice(1, 3)).toEqual([expect.stringContaining('cannot see it'), expect.any(Array)])
    expect(noticeOf(warned.mock.calls[0]![0].warnings)).toContain('without seeing the images')
  })

  test('a refusal that goes on is reported', async () => {
    const { model } = await connect('custom', 'any', () => refusal(400, 'It does not support tools'))
    expect((await step(model)).fault?.failure.code).toBe('request-refused')
  })
})

describe('a leading think tag', () => {
  test('becomes reasoning, however the stream is split', async () => {
    let pieces: string[] = []
    const { model } = await connect('custom', 'any', () =>
      completionsReply(pieces.map((content) => ({ content }))),
    )
    const whole = '\n<think>Is 1 < 2? <b></think>\n\nYes, <think> is a tag.'
    const cuts = fc.uniqueArray(fc.integer({ min: 1, max: whole.length - 1 }), { maxLength: 30 })
    const property = fc.asyncProperty(cuts, async (at) => {
      pieces = [0, ...at.sort((a, b) => a - b)].map((start, index) => whole.slice(start, at[index]))
      expect(await step(model)).toMatchObject({ reasoning: 'Is 1 < 2? <b>', text: 'Yes, <think> is a tag.' })
    })
    await fc.assert(property, { seed: 1, numRuns: 20 })
  })

  test.each(['Use <think>this</think> tag.', ' <thin'])('is not found in %j', async (content) => {
    const { model } = await connect('custom', 'any', () => completionsReply([{ content }]))
    expect(await step(model)).toMatchObject({ reasoning: '', text: content })
  })
})
