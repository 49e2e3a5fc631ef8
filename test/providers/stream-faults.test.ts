import { describe, expect, test } from 'vitest'
import { openAiCompatibleModel } from '../../main/providers/openai-compatible-model.ts'
import { eventStream } from '../mocks/fake-fetch.ts'
import { listen } from '../mocks/http-server.ts'
import { type Reply, startModelServer } from '../mocks/model-server.ts'
import { connect, step } from './setup.ts'

const TOO_LONG = 'The input exceeds the context window.'
const at = (baseUrl: string, env = {}) => openAiCompatibleModel({ baseUrl, model: 'mock', window: 8192, env })

describe('fault 21: what the real clients throw is classified', () => {
  test.each<[string, Reply]>([
    ['stream-broken', { text: 'Half a', ending: 'broken' }],
    ['overflow', { ending: { error: { message: TOO_LONG } } }],
    ['overflow', { ending: { error: TOO_LONG } }],
    ['overflow', { error: { status: 200, message: TOO_LONG } }],
    ['server-error', { text: 'Half a', ending: { error: { message: 'Overloaded' } } }],
    ['rate-limited', { text: 'Half a', ending: { error: { message: 'No', code: 429 } } }],
    ['rate-limited', { error: { status: 429, body: '' } }],
    ['server-error', { error: { status: 502, body: '<html>Bad gateway</html>' } }],
  ])('%s from %j', async (code, reply) => {
    await using server = await startModelServer({ reply })
    expect(await step(await at(server.baseUrl))).toMatchObject({
      text: reply.text ?? '',
      fault: { failure: { code } },
    })
  })

  test('fault 13: a smaller window than configured, with its numbers', async () => {
    await using server = await startModelServer({ window: 512 })
    const { fault } = await step(await at(server.baseUrl))
    expect(fault).toMatchObject({ limit: 512, promptTokens: server.requests[0]?.promptTokens })
  })

  test('a server that is down', async () => {
    const server = await startModelServer()
    await server.close()
    expect((await step(await at(server.baseUrl))).fault?.failure.code).toBe('unreachable')
  })

  const failed = { error: { code: 'context_length_exceeded', message: TOO_LONG } }
  test.each([
    ['openai', 'overflow', { type: 'response.failed', sequence_number: 1, response: failed }],
    [
      'openai',
      'overflow',
      { type: 'error', sequence_number: 1, error: { type: 'invalid_request_error', ...failed.error } },
    ],
    [
      'anthropic',
      'server-error',
      { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
    ],
    ['google', 'rate-limited', { error: { code: 429, message: 'Slow down', status: 'RESOURCE_EXHAUSTED' } }],
  ])('%s: %s inside a 200 stream', async (presetId, code, event) => {
    const { model } = await connect(presetId, 'any', () => eventStream([event]))
    expect((await step(model)).fault?.failure.code).toBe(code)
  })
})

test('a key that the server repeats is not in the message', async () => {
  await using server = await startModelServer({
    reply: { error: { status: 401, message: 'Who is open-sesame?' } },
  })
  const { fault } = await step(await at(server.baseUrl, { PLEAT_API_KEY: 'open-sesame' }))
  expect(fault?.failure).toMatchObject({
    code: 'key-rejected',
    message: expect.stringContaining('Who is [hidden]?'),
  })
})

test('a redirect takes neither the key nor the conversation to another server', async () => {
  await using other = await startModelServer()
  await using server = await listen((_, response) =>
    response.writeHead(307, { location: `${other.baseUrl}/chat/completions` }).end(),
  )
  const { fault } = await step(await at(`${server.origin}/v1`, { PLEAT_API_KEY: 'open-sesame' }))
  expect(fault?.failure).toMatchObject({ code: 'unreachable', message: expect.stringContaining('redirect') })
  expect(other.requests).toEqual([])
})
