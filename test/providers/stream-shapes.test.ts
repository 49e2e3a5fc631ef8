import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { listen } from '../mocks/http-server.ts'
import { anthropicReply, googleReply, openAiReply } from '../mocks/vendor-replies.ts'
import { start } from './chat.ts'
import { connect, step } from './setup.ts'

const json = (value: unknown) => JSON.stringify(value)
const data = (value: unknown) => `data: ${json(value)}\n\n`
const text = (content: string, more = {}) => ({ choices: [{ delta: { content }, ...more }] })
const [HALF, REST] = [data(text('Grüß ')), data(text('dich.'))]
const STOP = data({ choices: [{ delta: {}, finish_reason: 'stop' }] })
const DONE = 'data: [DONE]\n\n'
const usage = { prompt_tokens: 70, completion_tokens: 3 }
const whole = {
  choices: [{ message: { role: 'assistant', content: 'Grüß dich.' }, finish_reason: 'stop' }],
  usage,
}
const TOO_LONG = 'The input exceeds the context window.'

async function answered(presetId: string, body: BodyInit, type = 'text/event-stream', status = 200) {
  const respond = () => new Response(body, { status, headers: { 'content-type': type } })
  return step((await connect(presetId, 'any', respond)).model)
}

describe.each(['custom', 'openrouter', 'groq'])('%s', (presetId) => {
  test.each([
    ['a ping', HALF + data({ type: 'ping' }) + 'data: ping\n\n: alive\n\ndata:\n\n' + REST + STOP],
    ['null choices', data({ choices: null, error: null }) + HALF + data({ choices: [{}] }) + REST + STOP],
    ['no finish reason', HALF + REST + DONE],
    ['empty finish reasons', data(text('Grüß ', { finish_reason: '' })) + REST + DONE],
    ['no blank lines', (HALF + REST + STOP).replaceAll('\n\n', '\n').trim()],
    ['other line ends and a BOM', `\uFEFF${(HALF + REST + STOP).replaceAll('\n', '\r\n')}`],
    [
      'an event over several lines',
      `data: {"choices":\ndata: ${json(text('Grüß ').choices)}}\n\n${REST}${DONE}`,
    ],
    ['one JSON value to a line', (HALF + REST + STOP).replaceAll('data: ', '')],
    [
      'an odd role and date',
      data({ created: 'now', choices: [{ delta: { role: 'model' } }] }) + HALF + REST + DONE,
    ],
    ['carriage returns alone', (HALF + REST + STOP).replaceAll('\n', '\r')],
    ['a note that all is well', HALF + data({ code: 200, message: 'Working' }) + REST + STOP],
    ['text in place of a delta', data({ choices: [{ text: 'Grüß dich.' }] }) + DONE],
    ['a message beside an empty delta', data({ choices: [{ ...whole.choices[0], delta: {} }] })],
    ['the whole message repeated', HALF + REST + data(whole)],
    ['a whole answer', `\n\n${JSON.stringify(whole, undefined, 2)}`],
  ])('a reply arrives with %s', async (_, body) => {
    const reply = await answered(presetId, body)
    expect([reply.text, reply.fault]).toEqual(['Grüß dich.', undefined])
  })

  test('usage is read from an event with no choices, and from a whole answer with its calls', async () => {
    expect((await answered(presetId, HALF + STOP + data({ usage }) + DONE)).usage?.inputTokens).toBe(70)
    const call = (id: string) => ({ id, function: { name: 'look', arguments: {} } })
    const message = { content: null, tool_calls: [call('a'), call('b')] }
    const reply = await answered(presetId, json({ choices: [{ message }], usage }), 'application/json')
    expect([reply.usage?.inputTokens, reply.next?.at(-1)?.content.length]).toEqual([70, 2])
  })

  test.each([
    ['a labelled event', `event: error\ndata: ${TOO_LONG}\n\n`],
    ['an error field', `error: ${json({ code: 400, message: TOO_LONG })}\n\n`],
    ['a choice', data({ choices: [{ delta: {}, finish_reason: 'error', error: { message: TOO_LONG } }] })],
    ['beside the choices', data({ choices: [], error: { message: TOO_LONG } })],
    ['an error object', data({ object: 'error', message: TOO_LONG })],
    ['a detail', data({ detail: TOO_LONG })],
    ['a code and a message', data({ code: 'InvalidParameter', message: TOO_LONG })],
    ['a status', data({ choices: [], base_resp: { status_code: 2013, status_msg: TOO_LONG } })],
    ['bare JSON', `${JSON.stringify([{ error: { message: TOO_LONG } }], undefined, 2)}\n`],
  ])('an error is read from %s', async (_, event) => {
    for (const before of ['', HALF]) {
      const { text: arrived, fault } = await answered(presetId, before + event + DONE)
      expect([arrived, fault?.failure.code]).toEqual([before && 'Grüß ', 'overflow'])
    }
  })

  test.each([HALF, HALF + data({ usage }), `${HALF}data: {"choices":[{"del\n\n${DONE}`])(
    'a stream that breaks off is reported: %j',
    async (body) => {
      expect(await answered(presetId, body)).toMatchObject({
        text: 'Grüß ',
        fault: { failure: { code: 'stream-broken' } },
      })
    },
  )
})

const counts = { input_tokens: 70, output_tokens: 3 }
const said = (type: string) => [{ type, text: 'Grüß dich.', annotations: [] }]

test.each([
  ['anthropic', { type: 'message', content: said('text'), stop_reason: 'end_turn', usage: counts }],
  [
    'openai',
    {
      output: [{ type: 'message', role: 'assistant', id: 'm', content: said('output_text') }],
      usage: counts,
    },
  ],
  [
    'google',
    {
      candidates: [{ content: { parts: [{ text: 'Grüß dich.' }] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 70 },
    },
  ],
])(
  'a whole answer in the format of %s is taken from one request, and so is an error',
  async (presetId, body) => {
    const { model, requests } = await connect(presetId, 'any', body)
    const reply = await step(model)
    expect([reply.text, reply.usage?.inputTokens, requests.filter((each) => each.body).length]).toEqual([
      'Grüß dich.',
      70,
      1,
    ])
    const refused = await answered(presetId, json({ type: 'error', error: { message: TOO_LONG } }))
    expect(refused.fault?.failure.code).toBe('overflow')
  },
)

test.each(['custom', 'anthropic', 'openai'])(
  'an answer to %s in another format is not called a broken connection',
  async (presetId) => {
    expect((await answered(presetId, json({ result: 'Hi' }), 'application/json')).fault?.failure.code).toBe(
      'not-an-api',
    )
  },
)

test.each([
  ['openai', openAiReply],
  ['anthropic', anthropicReply],
  ['google', googleReply],
])('%s passes over an event that it does not know', async (presetId, reply) => {
  const events = await reply({}).text()
  const { text: arrived, fault } = await answered(
    presetId,
    events.replace('\n\n', `\n\n${data({ type: 'keepalive' })}`) + DONE,
  )
  expect([arrived, fault]).toEqual(['Done.', undefined])
})

test('a stream reads the same however its bytes are split', async () => {
  const bytes = new TextEncoder().encode(
    `${HALF}: alive\r\n\r\ndata: {"choices":\r\ndata: ${json(text('dich.').choices)}}\r\n\r\n${DONE}`,
  )
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: bytes.length - 1 }), { maxLength: 40 })
  const property = fc.asyncProperty(cuts, async (at) => {
    const pieces = [0, ...at.sort((a, b) => a - b)].map((from, index) => bytes.slice(from, at[index]))
    expect((await answered('custom', ReadableStream.from(pieces))).text).toBe('Grüß dich.')
  })
  await fc.assert(property, { seed: 1, numRuns: 20 })
})

test.each([
  ['custom', 200],
  ['anthropic', 200],
  ['custom', 403],
])('an HTML page from %s with status %i is named as one', async (presetId, status) => {
  const page = '\n<!DOCTYPE html><title>Sign in</title><a href="/billing">Billing</a>'
  expect((await answered(presetId, page, 'text/plain', status)).fault?.failure).toEqual({
    code: 'not-an-api',
    message: expect.stringContaining('an HTML web page, "Sign in"'),
  })
})

test.each([
  ['[DONE] on a connection that stays open', HALF + DONE, false],
  ['a finish reason and then a dropped connection', HALF + STOP, true],
])('a reply is whole after %s', async (_, body, drops) => {
  await using server = await listen((request, response) => {
    if (request.method === 'GET') return response.end('{"data":[]}')
    return response.write(body, () => drops && response.socket?.end())
  })
  const { use, say } = await start()
  await use('custom', 'any', 8000, `${server.origin}/v1`)
  expect((await say('Hello')).reply).toMatchObject({ text: 'Grüß ' })
})
