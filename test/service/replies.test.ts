import { createService } from 'pleat-chat/main'
import { scriptedModel } from 'pleat-chat/testing'
import { expect, onTestFinished, test, vi } from 'vitest'
import { lookTool, quickCount, startChat, turns } from './chat.ts'

/** A service whose model streams the given parts, one list for each call. */
async function streaming(...replies: object[][]) {
  const calls = []
  const usage = { inputTokens: {}, outputTokens: {} }
  const finish = { type: 'finish', finishReason: { unified: 'stop', raw: 'stop' }, usage }
  const doStream = async (call) => ({
    stream: ReadableStream.from([...(replies[calls.push(call) - 1] ?? text('Done.')), finish]),
  })
  const { languageModel, ...profile } = scriptedModel({ window: 8000 })
  const model = { ...profile, languageModel: { ...languageModel, doStream } as never }
  const service = await createService({ model, countTokens: quickCount, tools: lookTool(() => 'seen') })
  onTestFinished(() => service.close())
  const { id: conversationId } = await service.call('createConversation', {})
  const say = () =>
    service.call('send', { conversationId, text: 'Go' }).then(() => service.settled(conversationId))
  return { service, conversationId, calls, say }
}
const text = (delta: string) => [{ type: 'text-delta', id: 't', delta }]
const thinking = (delta: string) => [
  { type: 'reasoning-delta', id: 'r', delta },
  { type: 'reasoning-end', id: 'r' },
]
const call = (toolCallId: string) => [{ type: 'tool-call', toolCallId, toolName: 'look', input: '{}' }]

test("R2: a reply's parts go back to the model in the order in which it wrote them", async () => {
  const { calls, say } = await streaming(
    [thinking('a'), text('b'), call('c'), thinking('d'), call('e')].flat(),
  )
  await say()
  const replayed = calls[1].prompt.find(({ role }) => role === 'assistant').content
  expect(replayed.map((part) => part.text ?? part.toolCallId)).toEqual(['a', 'b', 'c', 'd', 'e'])
})

test('reasoning that has only a closing tag is not kept or replayed as the reply', async () => {
  const { service, conversationId, calls, say } = await streaming(text('Let me see.\n</think>\n\nParis.'))
  await say().then(say)
  const { items } = await service.call('open', { conversationId })
  expect(items[1]).toMatchObject({ text: 'Paris.', reasoning: 'Let me see.' })
  expect(JSON.stringify(calls[1].prompt)).not.toContain('Let me see')
})

test("a conversation's temperature and effort reach the call, pass to a side conversation and can be cleared", async () => {
  const { service, conversationId, calls, say } = await streaming()
  await service.call('updateConversation', { conversationId, temperature: 0, reasoningEffort: 'high' })
  await say()
  expect(await service.call('startSide', { conversationId })).toMatchObject({
    temperature: 0,
    reasoningEffort: 'high',
  })
  await service.call('updateConversation', { conversationId, temperature: null })
  await say()
  expect(calls.map(({ temperature, reasoning }) => [temperature, reasoning])).toEqual([
    [0, 'high'],
    [undefined, 'high'],
  ])
})

test("R3: the model is told the user's local date, and a new day changes nothing before it", async () => {
  vi.stubEnv('TZ', 'Pacific/Auckland')
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2031-03-03T20:00:00Z') })
  onTestFinished(() => void vi.useRealTimers().unstubAllEnvs())
  const chat = await startChat()
  await chat.say('one')
  vi.setSystemTime(new Date('2031-03-04T20:00:00Z'))
  await chat.say('two')
  const [first, second] = chat.chats().map(({ texts }) => texts)
  expect(second).toEqual([first![0], 'Noted.', expect.stringContaining('2031-03-05')])
  expect(first![0]).toContain('2031-03-04')
})

test('a message that waited in the outbox is dated when it goes', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(2031, 2, 3, 12) })
  onTestFinished(() => void vi.useRealTimers())
  const reply = Promise.withResolvers<string>()
  const chat = await startChat({ model: { reply: () => reply.promise } })
  for (const text of ['one', 'two']) await chat.call('send', { text })
  vi.setSystemTime(new Date(2031, 2, 7, 12))
  reply.resolve('Noted.')
  await chat.settled()
  expect(chat.chats()[1]!.texts.at(-1)).toContain('2031-03-07')
})

test.each([
  [true, ['search_history', 'read_original']],
  [false, []],
])(
  'with toolCalling %s, a request on a small window names just the tools that it offers',
  async (toolCalling, names) => {
    const chat = await startChat({ history: turns(20), model: { toolCalling } })
    await chat.call('compact')
    await chat.say('Go')
    expect([chat.chats()[0]!.toolNames, chat.lastRequest().includes('search_history')]).toEqual([
      names,
      toolCalling,
    ])
  },
)

test("H5: deleting a message erases the history tools' copies of it, and the copies of those", async () => {
  const script = [
    { toolCalls: [{ name: 'search_history', input: { query: 'gate code' } }] },
    { toolCalls: [{ name: 'read_original', input: { handle: 'item-43' } }] },
    { toolCalls: [{ name: 'read_original', input: { handle: 'item-2' } }] },
  ]
  const chat = await startChat({
    history: [{ role: 'user', text: 'The gate code is xylophone.' }, ...turns(20).slice(1)],
    model: { window: 8000, toolCalling: true, reply: () => script.shift() ?? 'Found.' },
  })
  await chat.call('compact')
  await chat.say('Look it up')
  const results = async () => (await chat.items()).flatMap((item) => (item.role === 'tool' ? item.text : []))
  expect((await results()).map((result) => result.includes('xylophone'))).toEqual([true, true, false])
  await chat.call('deleteItem', { seq: 0 }).then(chat.settled)
  const archive = (await chat.call('export', { format: 'archive' })).text
  expect(`${await chat.next()}${archive}`).not.toContain('xylophone')
  expect([await chat.service.call('search', { query: 'xylophone' }), (await results())[2]]).toEqual([
    [],
    expect.stringContaining('[q1]'),
  ])
  await chat.expectSound()
})

const isTitleCall = ({ texts }) => texts[0].includes('only a title')

test('H5: the model writes the title once, after the first reply, and it is erased with its source', async () => {
  const chat = await startChat({
    generateTitles: true,
    model: { reply: (request) => (isTitleCall(request) ? '**"Office move"**' : 'Noted.') },
  })
  await chat.say('We have to be out by March')
  await expect.poll(chat.title).toBe('Office move')
  await chat.say('And then?')
  expect(chat.chats().map(isTitleCall)).toEqual([false, true, false])
  await chat.call('deleteItem', { seq: 0 })
  expect(await chat.title()).toBe('')
})

test('a title call delays no turn, and does not replace a title that the user set meanwhile', async () => {
  const title = Promise.withResolvers<string>()
  const chat = await startChat({
    generateTitles: true,
    model: { reply: (request) => (isTitleCall(request) ? title.promise : 'Noted.') },
  })
  await chat.say('one')
  await chat.say('two')
  await chat.call('updateConversation', { title: 'Mine' })
  title.resolve('Theirs')
  await chat.say('three')
  expect(await chat.title()).toBe('Mine')
})
