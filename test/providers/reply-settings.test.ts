import { expect, test } from 'vitest'
import { eventStream, type Fetched, fakeFetch, refusal } from '../mocks/fake-fetch.ts'
import { anthropicReply, completionsReply, googleReply, openAiReply } from '../mocks/vendor-replies.ts'
import { listsNothing, look, start } from './chat.ts'

const done = () => completionsReply([{ content: 'Done.' }])

async function chatWith(presetId: string, modelId: string, reply: (request: Fetched) => Response) {
  const network = fakeFetch({ ...listsNothing, '/key': {}, '': reply })
  const chat = await start({ fetch: network.fetch, tools: { look } })
  const model = await chat.use(presetId, modelId, 200_000)
  const update = (changes: object) => chat.service.call('updateConversation', { ...chat.thread, ...changes })
  return { ...chat, model, update, sent: () => network.requests.at(-1)!.body }
}

test("a conversation's temperature and effort come before the model's defaults", async () => {
  const { service, model, update, say, sent } = await chatWith('ollama', 'any', done)
  const settings = async () => (await say('Hello'), [sent().temperature, sent().reasoning_effort])
  expect(await settings()).toEqual([undefined, undefined])
  await service.call('setModelDefaults', { model, temperature: 0.7, reasoningEffort: 'low' })
  await service.call('setModelLimits', { model, window: 9000, maxOutput: null })
  await update({ temperature: 0 })
  expect(await settings()).toEqual([0, 'low'])
  await update({ temperature: null })
  await service.call('setModelDefaults', { model, reasoningEffort: null })
  expect(await settings()).toEqual([0.7, undefined])
})

test.each([
  ['openai', 'gpt-5', 'high', () => openAiReply({}), { reasoning: { effort: 'high' } }],
  [
    'google',
    'gemini-3-pro',
    'low',
    () => googleReply({}),
    { generationConfig: { thinkingConfig: { thinkingLevel: 'low', includeThoughts: true } } },
  ],
  ['anthropic', 'claude-opus-4-6', 'high', () => anthropicReply({}), { thinking: { type: 'adaptive' } }],
  [
    'anthropic',
    'claude-sonnet-4-5',
    'high',
    () => anthropicReply({}),
    { max_tokens: 32_000, thinking: { budget_tokens: 24_000 } },
  ],
  ['openrouter', 'some/model', 'medium', done, { reasoning: { effort: 'medium' } }],
  ['groq', 'openai/gpt-oss-20b', 'none', done, { reasoning_effort: 'low' }],
  ['deepseek', 'any', 'none', done, { thinking: { type: 'disabled' } }],
  ['llamacpp', 'any', 'none', done, { chat_template_kwargs: { enable_thinking: false } }],
])(
  '%s is asked for effort in its own way: %s, %s',
  async (presetId, modelId, reasoningEffort, reply, expected) => {
    const { update, say, sent } = await chatWith(presetId, modelId, reply)
    await update({ reasoningEffort })
    await say('Hello')
    expect(sent()).toMatchObject(expected)
  },
)

test('a temperature that the model does not take is left out, and the user is told', async () => {
  const { update, say } = await chatWith('mistral', 'any', ({ body }) =>
    'temperature' in body ? refusal(400, "Unsupported value: 'temperature' does not support 0.2") : done(),
  )
  await update({ temperature: 0.2 })
  expect((await say('Hello')).state.notice).toContain('takes no temperature')
})

test("R2: Claude's reply goes back in the order in which it came", async () => {
  const thinking = (signature: string) => [
    { type: 'thinking', thinking: '' },
    { type: 'thinking_delta', thinking: 'Hmm.' },
    { type: 'signature_delta', signature },
  ]
  const call = (id: string) => [{ type: 'tool_use', id, name: 'look', input: {} }]
  const text = [
    { type: 'text', text: '' },
    { type: 'text_delta', text: 'Looking.' },
  ]
  const interleaved = eventStream([
    { type: 'message_start', message: { id: 'msg', role: 'assistant', usage: { input_tokens: 1 } } },
    ...[thinking('A'), text, call('a'), thinking('B'), call('b')].flatMap(
      ([content_block, ...deltas], index) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ],
    ),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 9 } },
    { type: 'message_stop' },
  ])
  const { say, sent } = await chatWith('anthropic', 'claude-sonnet-4-5', ({ body }) =>
    body.messages.length === 1 ? interleaved : anthropicReply({}),
  )
  await say('Look twice.')
  const parts: Record<string, string>[] = sent().messages[1].content
  expect(parts.map((part) => part.signature ?? part.text ?? part.id)).toEqual([
    'A',
    'Looking.',
    'a',
    'B',
    'b',
  ])
})

test.each([
  ['Let me see.\n</th', 'ink>\n\nYes.'],
  ['<thin', 'king>Let me see.</thinking>Yes.'],
  ['[THINK]Let me see.[/TH', 'INK]Yes.'],
])('reasoning that is left in the text is neither the reply nor replayed: %j', async (...pieces) => {
  const { say, sent } = await chatWith('llamacpp', 'any', () =>
    completionsReply(pieces.map((content) => ({ content }))),
  )
  expect((await say('One?')).reply).toMatchObject({ text: 'Yes.', reasoning: 'Let me see.' })
  await say('Two?')
  expect(JSON.stringify(sent())).not.toContain('Let me see.')
})
