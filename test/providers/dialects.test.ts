import { expect, test } from 'vitest'
import { callModel } from '../../src/ai-sdk/call-model.ts'
import type { Prompt } from '../../src/ai-sdk/model.ts'
import { classifyError } from '../../src/failures/classify.ts'
import { eventStream, refusal } from '../mocks/fake-fetch.ts'
import { completionsReply, openAiReply } from '../mocks/vendor-replies.ts'
import { connect, step } from './setup.ts'

const done = () => completionsReply([{ content: 'Done.' }])
const endingWith =
  (finish_reason: string, more = {}) =>
  () =>
    eventStream([
      { choices: [{ delta: { content: 'Half a' } }] },
      { choices: [{ delta: {}, finish_reason }], ...more },
    ])

/** How the call ended, or the code of its failure. */
function call({ model }: Awaited<ReturnType<typeof connect>>, texts = ['q1']) {
  const prompt: Prompt = [
    { role: 'system', content: 'Be brief.' },
    ...texts.map((text, at): Prompt[number] => ({
      role: at % 2 ? 'assistant' : 'user',
      content: [{ type: 'text', text }],
    })),
  ]
  const options = { prompt, maxOutputTokens: 500, abortSignal: new AbortController().signal }
  return callModel(model.languageModel, options, 60_000, () => {}).catch(
    (error) => classifyError(error).failure.code,
  )
}

test.each([
  ['deepseek', 'insufficient_system_resource', {}, 'stream-broken'],
  ['openrouter', 'error', {}, 'stream-broken'],
  ['mistral', 'model_length', {}, { reason: 'cut-off' }],
  ['groq', 'stop', { x_groq: { error: 'over_capacity' } }, 'server-error'],
])('half a reply that %s ends with "%s" is not complete', async (presetId, reason, more, expected) => {
  expect(await call(await connect(presetId, 'any', endingWith(reason, more)))).toEqual(expected)
})

test("Groq's usage is read from its own field", async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 64 } }
  expect(await call(await connect('groq', 'any', endingWith('stop', { x_groq: { usage } })))).toEqual({
    reason: 'complete',
    usage: { input: 100, output: 5, cacheRead: 64 },
  })
})

test.each([
  ['mistral', { max_tokens: 500 }],
  ['deepseek', { max_tokens: 500, stream_options: { include_usage: true } }],
  ['groq', { max_tokens: 500 }],
])('%s gets only the fields that it takes', async (presetId, fields) => {
  const server = await connect(presetId, 'any', done)
  await call(server)
  expect(server.sent().body).toEqual({ model: 'any', stream: true, messages: expect.any(Array), ...fields })
})

const FOUR_TURNS = ['q1', 'a1', 'q2', 'a2', 'q3', 'a3', 'recall and q4']

test.each([
  ['openai', 'gpt-5.6-sol', () => openAiReply({}), ['Be brief.', 'q2', 'q3']],
  ['openai', 'gpt-5.5', () => openAiReply({}), []],
  ['openrouter', 'openai/gpt-6-sol', done, ['Be brief.', 'q2', 'q3']],
])('R3: %s marks the cache of %s only before the recall', async (presetId, modelId, reply, expected) => {
  const server = await connect(presetId, modelId, reply)
  await call(server, FOUR_TURNS)
  const marks = JSON.stringify(server.sent().body).matchAll(
    /"([^"]+)","(?:prompt_cache_breakpoint|cache_control)"/g,
  )
  expect([...marks].map(([, text]) => text)).toEqual(expected)
})

test('a refused cache breakpoint is left out', async () => {
  const server = await connect('openai', 'gpt-6-sol', ({ body }) =>
    JSON.stringify(body).includes('prompt_cache_breakpoint')
      ? refusal(400, "Unknown parameter: 'input[0].content[0].prompt_cache_breakpoint'.")
      : openAiReply({}),
  )
  expect(await call(server)).toMatchObject({ reason: 'complete' })
})

test('OpenAI is asked for a summary of its reasoning, unless the account may not have one', async () => {
  const server = await connect('openai', 'gpt-5', ({ body }) =>
    body.reasoning?.summary
      ? refusal(400, 'Your organization must be verified to generate reasoning summaries.')
      : openAiReply({}),
  )
  for (let turn = 0; turn < 2; turn++) expect(await call(server)).toMatchObject({ reason: 'complete' })
  expect(server.requests.slice(1).map(({ body }) => body.reasoning?.summary)).toEqual([
    'auto',
    undefined,
    undefined,
  ])
})

test("OpenAI's remark and its answer do not run together", async () => {
  const message = (id: string, delta: string) => [
    { type: 'response.output_item.added', output_index: 0, item: { type: 'message', id } },
    { type: 'response.output_text.delta', output_index: 0, item_id: id, delta },
    { type: 'response.output_item.done', output_index: 0, item: { type: 'message', id } },
  ]
  const end = { type: 'response.completed', response: { usage: { input_tokens: 1, output_tokens: 1 } } }
  const { model } = await connect('openai', 'gpt-5', () =>
    eventStream([...message('a', 'Let me see.'), ...message('b', 'Yes.'), end]),
  )
  expect((await step(model)).text).toBe('Let me see.\n\nYes.')
})

test("xAI's routing id stays the same as a conversation grows", async () => {
  const server = await connect('xai', 'any', () => openAiReply({}))
  for (const texts of [['q1'], FOUR_TURNS, ['another']]) await call(server, texts)
  const [first, grown, other] = server.requests.slice(-3).map(({ body }) => body.prompt_cache_key)
  expect(grown).toBe(first)
  expect(other).not.toBe(first)
})
