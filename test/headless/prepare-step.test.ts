import { experimental_createSteering, generateText, isStepCount, type ModelMessage, streamText } from 'ai'
import {
  createPrepareStep,
  type PrepareStep,
  type PrepareStepOptions,
  type PrepareStepState,
} from 'pleat-chat'
import { scriptedModel, type ScriptedModelOptions } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { httpError, lookTool, quickCount, sized, turns, until } from '../service/chat.ts'

const asMessages = (count: number) =>
  turns(count).map(({ role, text }) => ({ role, content: text }) as ModelMessage)

/** An app that keeps its own messages, and builds everything afresh from JSON for each turn, as a server would. */
function host(
  script: ScriptedModelOptions = {},
  options: Partial<PrepareStepOptions> = {},
  messages: ModelMessage[] = [],
) {
  const model = scriptedModel({
    window: 4096,
    countTokens: quickCount,
    reply: sized('reply', 100),
    ...script,
  })
  const app = {
    model,
    messages,
    saved: undefined as string | undefined,
    last: () => model.requests.findLast(({ kind }) => kind === 'chat')!,
    summaries: () => model.requests.filter(({ kind }) => kind === 'summary'),
    async say(content: Extract<ModelMessage, { role: 'user' }>['content']) {
      messages.push({ role: 'user', content })
      const state = app.saved === undefined ? undefined : (JSON.parse(app.saved) as PrepareStepState)
      const onState = (next: PrepareStepState) => void (app.saved = JSON.stringify(next))
      const prepareStep = createPrepareStep({
        window: 4096,
        countTokens: quickCount,
        state,
        onState,
        ...options,
      })
      const { tools } = options
      const call = {
        model: model.languageModel,
        instructions: 'Be brief.',
        tools,
        prepareStep,
        stopWhen: isStepCount(300),
        maxRetries: 0,
      }
      const result = await generateText({ ...call, messages: structuredClone(messages) })
      messages.push(...result.responseMessages)
      await prepareStep.settled()
      return result.text
    },
  }
  return app
}

test('a chat many windows long always fits, with pins and recall, and a bounded state', async () => {
  const app = host()
  await app.say('Always answer in French. The locker code is 8841.')
  for (let turn = 0; turn < 60; turn++) await app.say(sized(`[q${turn}]`, 100))
  await app.say('What was the locker code?')

  expect(app.model.requests.flatMap(({ refused }) => refused ?? [])).toEqual([])
  expect(app.last().texts.join('\n')).toMatch(
    /^Be brief\.\n<pinned>[^]*Always answer in French\.[^]*<summary>[^]*<recalled>[^]*8841[^]*locker code\?$/,
  )
  const folded = app.summaries().flatMap(({ texts }) => texts[1]!.match(/\[q\d+\]/g) ?? [])
  const sent = app
    .last()
    .texts.join()
    .replace(/<recalled>[^]*<\/recalled>/, '')
    .match(/\[q\d+\]/g)!
  expect([new Set([...folded, ...sent]).size, new Set(folded).size]).toEqual([60, folded.length])
  expect(app.messages).toHaveLength(124)
  expect(JSON.parse(app.saved!).checkpoints.length).toBeLessThanOrEqual(8)
})

test('a prepareStep made anew for each turn counts only what is new, and asks what a new process would', async () => {
  const counted: string[] = []
  const countTokens = (text: string) => (counted.push(text), quickCount(text))
  const app = host({}, { countTokens }, asMessages(200))
  await app.say('one')
  // Another counter shares nothing with the first.
  const restarted = host({}, {}, structuredClone(app.messages))
  restarted.saved = app.saved
  counted.length = 0
  await app.say('What was in a7?')
  expect(counted.filter((text) => /^\[q\d+\]/.test(text)).length).toBeLessThan(20)
  await restarted.say('What was in a7?')
  expect(app.last().texts).toEqual(restarted.last().texts)
})

test('two turns that start from one state, and the prepareStep that saved it, each send their own messages', async () => {
  const model = scriptedModel({ window: 4096, countTokens: quickCount })
  let state: PrepareStepState | undefined
  const make = () =>
    createPrepareStep({ window: 4096, countTokens: quickCount, state, onState: (next) => (state = next) })
  const ask = (prepareStep: PrepareStep, ...texts: string[]) => {
    const messages = [...asMessages(40), ...texts.map((content) => ({ role: 'user' as const, content }))]
    return generateText({ model: model.languageModel, messages, prepareStep })
  }
  const first = make()
  await ask(first, '[start]')
  await first.settled()
  await Promise.all([make(), make(), first].map((step, way) => ask(step, '[start]', `[way${way}]`)))
  const ways = model.requests
    .filter(({ kind }) => kind === 'chat')
    .map(({ texts }) =>
      texts
        .join()
        .match(/\[way\d\]/g)
        ?.join(),
    )
  expect(new Set(ways.slice(1))).toEqual(new Set(['[way0]', '[way1]', '[way2]']))
})

test('a long tool loop is carded and folded inside its turn, through streamText', async () => {
  let rounds = 0
  const model = scriptedModel({
    window: 4096,
    countTokens: quickCount,
    reply: () => (++rounds > 60 ? 'Done.' : { toolCalls: [{ name: 'look' }] }),
  })
  const tools = lookTool(() => sized('result', 250))
  const prepareStep = createPrepareStep({
    window: 4096,
    countTokens: quickCount,
    tools,
    recoveryFooter: (handle) => `See ${handle}.`,
  })
  const result = streamText({
    model: model.languageModel,
    prompt: '[task]',
    tools,
    prepareStep,
    stopWhen: isStepCount(99),
  })
  expect(await result.text).toBe('Done.')
  expect(model.requests.flatMap(({ refused }) => refused ?? [])).toEqual([])
  expect(model.requests.some(({ texts }) => /See item-\d+\.$/m.test(texts.join('\n')))).toBe(true)
  expect(model.requests.at(-1)!.texts.join('\n')).toMatch(/^\[task\]\nNoted\.\n<summary>/)
})

test('R4: a window that is set too large corrects itself within the turn', async () => {
  const app = host({ window: 4096 }, { window: 16_000 }, asMessages(60))
  expect(await app.say('one')).toContain('reply')
  await app.say('two')
  expect(app.model.requests.flatMap(({ refused }) => refused ?? [])).toHaveLength(1)
})

const cache = { anthropic: { cacheControl: { type: 'ephemeral' } } }
const image = (byte: number) => ({ type: 'file', mediaType: 'image/png', data: new Uint8Array([byte]) })
const richChat = [
  {
    role: 'user',
    content: [
      { type: 'text', text: 'A', providerOptions: cache },
      image(1),
      { type: 'text', text: 'B' },
      image(2),
    ],
  },
  {
    role: 'assistant',
    providerOptions: cache,
    content: [
      { type: 'custom', kind: 'vendor.thing', providerOptions: { vendor: { id: 1 } } },
      { type: 'tool-call', toolCallId: 'c', toolName: 'mcp', input: {}, providerExecuted: true },
      { type: 'tool-approval-request', approvalId: 'a', toolCallId: 'c' },
    ],
  },
  {
    role: 'tool',
    content: [{ type: 'tool-approval-response', approvalId: 'a', approved: true, providerExecuted: true }],
  },
] as ModelMessage[]

/** The prompt of each call to a model that accepts anything that `refuse` lets through. */
async function promptsOf(call, refuse = (_prompt): Error | false => false) {
  const { languageModel } = scriptedModel({ countTokens: quickCount })
  const prompts: unknown[][] = []
  const doGenerate = async (options) => {
    prompts.push(options.prompt)
    const error = refuse(options.prompt)
    if (error) throw error
    return languageModel.doGenerate({ ...options, prompt: options.prompt.slice(0, 1) })
  }
  await generateText({ model: { ...languageModel, doGenerate }, maxRetries: 0, ...call })
  return prompts
}

test('A1: a chat that needs no compaction reaches the model as it would without Pleat', async () => {
  const call = { messages: [{ role: 'user', content: 'One.' }, ...richChat] }
  const prepareStep = createPrepareStep({ window: 16_000, countTokens: quickCount })
  expect(await promptsOf({ ...call, prepareStep })).toEqual(await promptsOf(call))
})

test('A1, R4: so does the tail of a request that is sent again after a refusal', async () => {
  const [plain] = await promptsOf({ messages: richChat })
  const prepareStep = createPrepareStep({
    window: 64_000,
    countTokens: quickCount,
    recall: false,
    summarizer: async () => '- Old.',
  })
  const prompts = await promptsOf(
    { messages: [...asMessages(200), ...richChat], prepareStep },
    (prompt) => prompt.length > 400 && httpError(400, "This model's maximum context length is 16000 tokens."),
  )
  expect(prompts).toHaveLength(2)
  expect(prompts[1]!.slice(-plain!.length)).toEqual(plain)
})

test('A1: steering messages stay where they were added', async () => {
  const steering = experimental_createSteering()
  let rounds = 0
  const model = scriptedModel({
    countTokens: quickCount,
    reply: () => (++rounds > 3 ? 'Done.' : { toolCalls: [{ name: 'look' }] }),
  })
  const tools = lookTool(() => (rounds < 3 && void steering.steer(`[steer${rounds}]`), `[result${rounds}]`))
  const prepareStep = createPrepareStep({ window: 4096, countTokens: quickCount, tools })
  const call = { model: model.languageModel, prompt: '[task]', tools, prepareStep, stopWhen: isStepCount(9) }
  await generateText({ ...call, experimental_steering: steering })
  expect(
    model.requests
      .at(-1)!
      .texts.join()
      .match(/\[\w+\]/g)!
      .join(''),
  ).toBe('[task][result1][steer1][result2][steer2][result3]')
})

test('R2: what a failed or stopped turn left behind is mended for a strict server', async () => {
  const stopped = {
    role: 'assistant',
    content: [{ type: 'tool-call', toolCallId: 'c', toolName: 'look', input: {} }],
  }
  const left = [
    { role: 'user', content: 'One.' },
    stopped,
    { role: 'user', content: 'Two.' },
    stopped,
    { role: 'user', content: 'Again.' },
    { role: 'assistant', content: '' },
  ]
  expect(await host({}, {}, left as ModelMessage[]).say('Three.')).toContain('reply')
})

test('a text file that is larger than the window is cut down, and the model can read the rest', async () => {
  const read = { toolCalls: [{ name: 'read_original', input: { handle: 'item-0', offset: 24_000 } }] }
  const model = scriptedModel({
    window: 8192,
    countTokens: quickCount,
    reply: ({ prompt }) => (prompt.length > 1 ? 'Done.' : read),
  })
  const prepareStep = createPrepareStep({ window: 8192, countTokens: quickCount, historyTools: true })
  const data = new TextEncoder().encode(
    Array.from({ length: 4000 }, (_, line) => `Line ${line}.`.padEnd(11)).join('\n'),
  )
  const messages: ModelMessage[] = [
    { role: 'user', content: [{ type: 'file', mediaType: 'text/plain', data }] },
  ]
  const { tools } = prepareStep
  await generateText({ model: model.languageModel, messages, tools, prepareStep, stopWhen: isStepCount(2) })
  expect(model.requests.flatMap(({ refused }) => refused ?? [])).toEqual([])
  expect(model.requests[1]!.texts.at(-1)).toContain('Line 2001.')
})

test.each([
  ['that the call waits for', 100, true],
  ['in the background', 22, false],
])('M6: Stop reaches a summary %s', async (_, count, givesSignal) => {
  const never = ({ signal }) =>
    new Promise<never>((_resolve, reject) => signal.addEventListener('abort', reject))
  const model = scriptedModel({ window: 4096, countTokens: quickCount, summary: never, reply: never })
  const stop = new AbortController()
  const abortSignal = stop.signal
  const prepareStep = createPrepareStep({
    window: 4096,
    countTokens: quickCount,
    ...(givesSignal && { abortSignal }),
  })
  const messages = [...asMessages(count), { role: 'user' as const, content: 'Go.' }]
  const call = generateText({ model: model.languageModel, messages, prepareStep, abortSignal })
  await until(() => model.requests.length === (givesSignal ? 1 : 2))
  stop.abort()
  await expect(call).rejects.toBeDefined()
  await prepareStep.settled()
  expect(model.requests.filter(({ signal }) => !signal!.aborted)).toEqual([])
})

test('M2: the turn is sent before the summary that it makes due, for a server that answers in order', async () => {
  const app = host({}, {}, asMessages(22))
  await app.say('Go.')
  expect(app.model.requests.map(({ kind }) => kind)).toEqual(['chat', 'summary'])
})

test('a message that can never fit is a typed failure, and no model is called', async () => {
  const app = host({}, {}, asMessages(10))
  await expect(app.say(sized('huge', 5000))).rejects.toMatchObject({ failure: { code: 'message-too-large' } })
  expect(app.model.requests).toEqual([])
})

test('wrong options are named', () => {
  expect(() => createPrepareStep({} as never)).toThrow('"window" must be given')
  expect(() => createPrepareStep({ window: 4096, state: '{}' as never })).toThrow('"state"')
})
