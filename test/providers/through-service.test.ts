import { createHash } from 'node:crypto'
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { type Fetched, fakeFetch, refusal } from '../mocks/fake-fetch.ts'
import { startModelServer } from '../mocks/model-server.ts'
import { startToolServer } from '../mocks/tool-server.ts'
import {
  anthropicReply,
  completionsReply,
  googleReply,
  openAiReply,
  type VendorReply,
} from '../mocks/vendor-replies.ts'
import { listsNothing, look, start, words } from './chat.ts'
import { KEY } from './setup.ts'

/** Calls `look` in all but every eighth reply. `sign` may bind a signature to the request. */
function toolLoop(
  reply: (reply: VendorReply) => Response,
  sign = (_: Fetched, round: number) => `SIGNED${round}`,
) {
  let round = 0
  return (request: Fetched) => {
    if (!request.body.tools) return reply({})
    return reply({ signature: sign(request, ++round), callId: round % 8 ? `call${round}` : undefined })
  }
}

describe('fault 6, R2: reasoning is replayed as each provider needs, across cuts inside a tool loop', () => {
  async function run(presetId: string, modelId: string, answer: (request: Fetched) => Response) {
    const network = fakeFetch({ ...listsNothing, '': answer })
    const chat = await start({ fetch: network.fetch, tools: { look } })
    await chat.use(presetId, modelId, 4000)
    await chat.say('Look around.')
    await chat.say('Look again.')
    expect(await chat.cuts()).toBeGreaterThan(1)
    const bodies = network.requests.map(({ body }) => body).filter((body) => body.tools)
    // More would mean that a request was refused and sent again.
    expect(bodies).toHaveLength(16)
    return bodies
  }

  test('Claude gets a signature back only under the prefix that it was made for', async () => {
    type Message = { content: { signature?: string }[] }
    const signatureOf = ({ body }: Fetched, messages: Message[]) => {
      const prefix = JSON.stringify([body.system, body.tools, messages], (key, value) =>
        key === 'cache_control' ? undefined : value,
      )
      return createHash('sha256').update(prefix).digest('hex')
    }
    const answer = toolLoop(anthropicReply, (request) => signatureOf(request, request.body.messages))
    let stale = 0
    const bodies = await run('anthropic', 'claude-sonnet-4-5', (request) => {
      const messages: Message[] = request.body.messages
      for (const [at, { content }] of messages.entries()) {
        const signature = content[0]?.signature
        if (signature && signature !== signatureOf(request, messages.slice(0, at))) stale++
      }
      return answer(request)
    })
    expect(stale).toBe(0)
    expect(bodies.filter((body) => body.messages.at(-2)?.content[0].signature).length).toBeGreaterThan(7)
  })

  test('Gemini gets the signature of every call in the running turn', async () => {
    type Content = {
      role: string
      parts: { text?: string; functionCall?: object; thoughtSignature?: string }[]
    }
    const bodies: { contents: Content[] }[] = await run('google', 'gemini-3-pro', toolLoop(googleReply))
    const calls = bodies.flatMap(({ contents }) => {
      const turn = contents.slice(
        contents.findLastIndex(({ role, parts }) => role === 'user' && parts[0].text),
      )
      return turn.flatMap(({ parts }) => parts.filter((part) => part.functionCall))
    })
    expect(calls.length).toBeGreaterThan(14)
    expect(calls.filter((call) => !call.thoughtSignature?.startsWith('SIGNED'))).toEqual([])
  })

  test('OpenAI never gets a call by its item id without the reasoning that led to it', async () => {
    type Item = { type?: string; id?: string; encrypted_content?: string }
    const bodies: { input: Item[] }[] = await run('openai', 'gpt-5', toolLoop(openAiReply))
    for (const { input } of bodies) {
      const orphans = input.filter(
        (item, at) => item.type === 'function_call' && item.id && !input[at - 1].encrypted_content,
      )
      expect(orphans).toEqual([])
    }
    expect(bodies.filter(({ input }) => input.at(-3)?.encrypted_content)).toHaveLength(14)
  })

  test('DeepSeek gets the reasoning of every reply', async () => {
    const reply = ({ callId }: VendorReply) => {
      const call = { tool_calls: [{ index: 0, id: callId, function: { name: 'look', arguments: '{}' } }] }
      return completionsReply([{ reasoning_content: 'Hmm.' }, callId ? call : { content: 'Done.' }])
    }
    const bodies: { messages: { tool_calls?: object; content: string; reasoning_content?: string }[] }[] =
      await run('deepseek', 'deepseek-flash', toolLoop(reply))
    const rounds = bodies.flatMap(({ messages }) =>
      messages.filter(({ tool_calls, content }) => tool_calls || content === 'Done.'),
    )
    expect(rounds.some(({ content }) => content === 'Done.')).toBe(true)
    expect(new Set(rounds.map((round) => round.reasoning_content))).toEqual(new Set(['Hmm.']))
  })
})

const thinkingChunk = { type: 'thinking', thinking: [{ type: 'text', text: 'Hmm.' }] }
const signed = (reply: typeof openAiReply) => () => reply({ signature: 'SIGNED' })

test.each([
  ['openai', 'gpt-5', signed(openAiReply), { role: 'assistant', content: 'Done.', phase: 'final_answer' }],
  ['google', 'gemini-3-pro', signed(googleReply), { text: 'Done.', thoughtSignature: 'SIGNED' }],
  ['xai', 'grok-4', signed(openAiReply), { encrypted_content: 'SIGNED' }],
  [
    'mistral',
    'magistral-small',
    () => completionsReply([{ content: [thinkingChunk] }, { content: 'Done.' }]),
    { content: [thinkingChunk, { type: 'text', text: 'Done.' }] },
  ],
])(
  'R2: %s gets back what came with an answer, and another model does not',
  async (presetId, modelId, reply, expected) => {
    const network = fakeFetch({ ...listsNothing, '': reply })
    const { use, say } = await start({ fetch: network.fetch })
    const sent = () => JSON.stringify(network.requests.at(-1)!.body)
    const fields = JSON.stringify(expected).slice(1, -1)
    await use(presetId, modelId, 100_000)
    for (const text of ['One.', 'Two.', 'Three.']) await say(text)
    expect(sent().split(fields)).toHaveLength(3)
    await use(presetId, `${modelId}-next`, 100_000)
    await say('Four.')
    expect(sent()).not.toContain(fields)
  },
)

test('fault 20: a model gets its own call ids back unchanged, and another gets ids that any provider takes', async () => {
  const id = 'tools.look:0'
  const network = fakeFetch({
    ...listsNothing,
    '/messages': () => anthropicReply({}),
    '': ({ body }) =>
      completionsReply([
        body.messages.at(-1).role === 'tool'
          ? { content: 'Done.' }
          : { tool_calls: [{ index: 0, id, function: { name: 'look', arguments: '{}' } }] },
      ]),
  })
  const { use, say } = await start({ fetch: network.fetch, tools: { look } })
  await use('custom', 'any', 100_000, 'http://models.test/v1')
  await say('Look around.')
  expect(network.requests.at(-1)!.body.messages.at(-1).tool_call_id).toBe(id)
  await use('anthropic', 'claude-sonnet-4-5', 100_000)
  await say('What did you see?')
  expect(network.requests.at(-1)!.body.messages[1].content[0].id).toMatch(/^[\w-]+$/)
})

test.each([
  ['anthropic', 'claude-sonnet-4-5', anthropicReply, 'Invalid `signature` in `thinking` block'],
  ['google', 'gemini-3-pro', googleReply, 'Corrupted thought signature.'],
])(
  'fault 6: a signature that %s refuses after all is left out, and the turn goes on',
  async (presetId, modelId, reply, message) => {
    const answer = toolLoop(reply)
    const refusing = (request: Fetched) =>
      JSON.stringify(request.body).includes('SIGNED') ? refusal(400, message) : answer(request)
    const { use, say } = await start({
      fetch: fakeFetch({ ...listsNothing, '': refusing }).fetch,
      tools: { look },
    })
    await use(presetId, modelId, 100_000)
    expect((await say('Look around.')).reply?.text).toBe('Done.')
  },
)

test("fault 6: after a switch, no provider gets another's signatures", async () => {
  const network = fakeFetch({
    ...listsNothing,
    ':streamGenerateContent': toolLoop(googleReply),
    '/responses': toolLoop(openAiReply),
    '/messages': () => anthropicReply({}),
  })
  const { use, say } = await start({ fetch: network.fetch, tools: { look } })
  await use('google', 'gemini-3-pro', 100_000)
  await say('Look around.')
  await use('openai', 'gpt-5', 100_000)
  await say('Look again.')
  await use('anthropic', 'claude-sonnet-4-5', 100_000)
  await say('What did you see?')
  const sent = JSON.stringify(network.requests.at(-1)?.body)
  expect([sent.match(/"tool_use"/g)?.length, sent.includes('SIGNED')]).toEqual([14, false])
})

test('fault 11: a reply shows its whole input, its cached share and its cost', async () => {
  const network = fakeFetch({ ...listsNothing, '': () => anthropicReply({ prompt: 1000, cached: 950 }) })
  const { use, say } = await start({ fetch: network.fetch })
  await use('anthropic', 'claude-sonnet-4-5', 100_000)
  const { usage } = (await say(words(600))).reply ?? {}
  // At $3 a million for input, $0.30 for cached input and $15 for output.
  expect(usage).toMatchObject({ input: 1000, cacheRead: 950, output: 100, cost: expect.closeTo(0.001935, 6) })
})

test.each(['numbers', 'no-numbers'] as const)(
  'fault 13: a window set too high is corrected by errors with %s',
  async (overflow) => {
    await using server = await startModelServer({ window: 2000, overflow })
    const { use, say } = await start({})
    await use('custom', 'mock', 8000, server.baseUrl)
    for (let turn = 0; turn < 12; turn++) await say(words(240))
    const { meter } = (await say('And now?')).state
    expect(meter.windowSource).toBe('learned')
    expect(meter.window).toBeLessThan(4000)
  },
)

test('fault 18: a server that truncates in silence is noticed, and then sent less', async () => {
  await using server = await startModelServer({ window: 2000, overflow: 'truncate' })
  const { use, say } = await start({})
  await use('custom', 'mock', 16_000, server.baseUrl)
  const notices = []
  for (let turn = 0; turn < 20; turn++) notices.push((await say(words(240))).state.notice)
  expect(notices).toContainEqual(expect.stringContaining('The server read only'))
  expect(server.requests.slice(-8).filter((request) => request.truncated)).toEqual([])
})

test('fault 21: a rate limit that speaks of prompt length folds nothing and teaches no window', async () => {
  await using server = await startModelServer()
  const { use, say, cuts } = await start({})
  await use('custom', 'mock', 8000, server.baseUrl)
  for (let turn = 0; turn < 4; turn++) await say(words(240))
  const message = 'Over the limit of 1,000 input tokens per minute. Reduce the prompt length.'
  server.enqueue({ error: { status: 429, message, headers: { 'retry-after': '0' } } })
  expect((await say('And now?')).state.meter.window).toBe(8000)
  expect(await cuts()).toBe(0)
})

test('an MCP tool runs once approved, and no secret is in an event, an export or the data folder', async () => {
  const dataDir = mkdtempSync(join(tmpdir(), 'pleat-'))
  onTestFinished(() => rmSync(dataDir, { recursive: true }))
  await using server = await startModelServer({ key: KEY })
  await using tools = await startToolServer({ token: KEY })
  const { service, thread, use, say } = await start({ dataDir })
  const seen: unknown[] = []
  let approvals = 0
  service.subscribe(({ event }) => {
    seen.push(event)
    const [call] = (event.type === 'state' && event.state.approvals) || []
    if (call && ++approvals)
      queueMicrotask(
        () => void service.call('answerApproval', { ...thread, callId: call.id, answer: 'always' }),
      )
  })
  await use('custom', 'mock', 8000, server.baseUrl)
  await service.call('addToolServers', {
    json: JSON.stringify({ sums: { url: tools.url, headers: { Authorization: `Bearer ${KEY}` } } }),
  })
  const add = { toolCalls: [{ name: 'sums__add', arguments: { a: 2, b: 3 } }] }
  server.enqueue(add, add, 'Five.', { error: { status: 401, message: `Unknown key ${KEY}` } })
  await say('Add them.')
  expect([approvals, server.requests.at(-1)?.messages.at(-1)?.content]).toEqual([1, '5'])

  await expect(say('Again.')).rejects.toThrow()
  seen.push(await service.call('hello', {}), await service.call('export', { ...thread, format: 'archive' }))
  expect(JSON.stringify(seen)).toContain('Unknown key [hidden]')
  const files = readdirSync(dataDir).map((name) => readFileSync(join(dataDir, name), 'latin1'))
  expect([JSON.stringify(seen), ...files].filter((text) => text.includes(KEY))).toEqual([])
})
