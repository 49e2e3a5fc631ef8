import { generateText, isStepCount, type ModelMessage, streamText } from 'ai'
import {
  createPrepareStep,
  type PrepareStep,
  type PrepareStepOptions,
  type PrepareStepState,
} from 'pleat-chat'
import { scriptedModel, type ScriptedModelOptions } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { lookTool, quickCount, sized, turns } from '../service/chat.ts'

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

test('H4: state that an edit of the history made wrong is not used', async () => {
  const app = host(
    { summary: ({ texts }) => (/\[edited\]|- new/.test(texts[1]!) ? '- new' : '- old') },
    {},
    asMessages(30),
  )
  await app.say('one')
  expect(app.last().texts[1]).toContain('- old')
  app.messages[0] = { role: 'user', content: '[edited]' }
  await app.say('two')
  expect(app.last().texts[1]).toContain('- new')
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

test("the host's files and provider options reach the model", async () => {
  const providerOptions = { vendor: { cache: true } }
  const app = host({}, {}, [...asMessages(30), { role: 'assistant', content: 'Send it.', providerOptions }])
  await app.say([
    { type: 'text', text: 'Here' },
    { type: 'file', mediaType: 'image/png', data: new Uint8Array([1, 2, 3]) },
  ])
  expect(app.last().prompt.slice(-2)).toMatchObject([
    { providerOptions },
    { content: [{ type: 'file', mediaType: 'image/png' }, { type: 'text' }] },
  ])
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
