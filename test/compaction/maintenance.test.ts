import { expect, onTestFinished, test, vi } from 'vitest'
import {
  heldSummarizer,
  lookTool,
  recordingSummarizer,
  sized,
  startChat,
  temporaryFolder,
  turns,
  until,
} from '../service/chat.ts'

/** With a 4,096-token window, this is just past the 70% at which a summary is prepared. */
const NEARLY_FULL = turns(20)

test('M1, M4: one hidden task prepares early, shows nothing, and is applied late', async () => {
  const { calls, summarizer } = heldSummarizer()
  const chat = await startChat({ summarizer, history: NEARLY_FULL })
  for (const text of ['one', 'two', 'three']) await chat.say(text)
  expect(calls.map(({ task }) => [task.trigger, task.deferred])).toEqual([['threshold', true]])

  calls[0]!.resolve('- prepared')
  await chat.rest()
  expect([calls.length, await chat.rows(), (await chat.state()).maintenance]).toEqual([
    1,
    [],
    { status: 'quiet' },
  ])
  expect(await chat.next()).toContain('[q0]')

  await chat.say(sized('a long one', 300))
  expect(chat.lastRequest()).toContain('- prepared')
  expect([calls.length, await chat.rows()]).toMatchObject([
    1,
    [{ status: 'completed', trigger: 'threshold' }],
  ])
})

test('M1: the task starts while tools run', async () => {
  const { calls, summarizer } = heldSummarizer()
  const tools = lookTool(async () => (await until(() => calls.length > 0), 'done'))
  const chat = await startChat({
    summarizer,
    tools,
    history: NEARLY_FULL,
    model: {
      reply: ({ prompt }) => (prompt.at(-1)!.role === 'user' ? { toolCalls: [{ name: 'look' }] } : 'Done.'),
    },
  })
  await chat.say('Go')
  expect(chat.chats().at(-1)!.texts.at(-1)).toBe('done')
})

test('M1: in a conversation that is over its window, typing starts the task, and opening it does not', async () => {
  const chat = await startChat({ history: turns(60) })
  await chat.call('open')
  await chat.rest()
  expect(chat.model.requests).toEqual([])
  await chat.call('saveDraft', { text: 'So, ab' })
  await chat.rest()
  const calls = chat.model.requests.length
  await chat.say('So, about that')
  expect([calls, chat.model.requests.length]).toEqual([3, 4])
})

test("M1: in the foreground, the same work is awaited at the turn's end", async () => {
  const { calls, summarizer } = heldSummarizer()
  const chat = await startChat({ summarizer, turnMaintenanceMode: 'foreground', history: NEARLY_FULL })
  await chat.call('send', { text: 'one' })
  await until(() => calls[0])
  expect([calls[0]!.task.deferred, (await chat.call('open')).conversation.busy]).toEqual([false, true])
  calls[0]!.resolve('- prepared')
  await chat.settled()
  expect((await chat.prepared())?.summary).toBe('- prepared')
})

test('M2, M3: a turn that fits never waits, even past 80%; one that does not waits for the same task', async () => {
  const { calls, summarizer } = heldSummarizer()
  const chat = await startChat({ summarizer, history: NEARLY_FULL })
  for (const text of ['one', sized('two', 400), sized('three', 300)]) await chat.say(text)
  const { meter } = await chat.state()
  expect([chat.chats().length, meter.used > meter.cutAt]).toEqual([3, true])

  await chat.call('send', { text: sized('four', 400) })
  await until(async () => (await chat.rows()).length > 0)
  expect([chat.chats().length, (await chat.rows())[0]!.status]).toEqual([3, 'running'])
  calls[0]!.resolve('- worth the wait')
  await chat.settled()
  expect(chat.lastRequest()).toContain('- worth the wait')
  expect((await chat.rows())[0]).toMatchObject({ status: 'completed', author: 'model', quickItems: 0 })
})

test("M2: on a server that runs one request at a time, the task yields to the user's turn", async () => {
  const chat = await startChat({
    model: { concurrency: 'serial', summary: () => new Promise(() => {}) },
    history: NEARLY_FULL,
  })
  await chat.say('one')
  await until(() => chat.model.requests[1])
  await chat.say('two')
  expect(chat.model.requests[1]).toMatchObject({ kind: 'summary', signal: { aborted: true } })
})

test('M2: a server of unknown kind is taken to be one when a reply does not begin', async () => {
  let summarizing: AbortSignal | undefined
  const summary = ({ signal }: { signal?: AbortSignal }) => (
    (summarizing = signal),
    new Promise<never>(() => {})
  )
  const reply = async () => (await until(() => !summarizing || summarizing.aborted), 'At last.')
  const chat = await startChat({ model: { concurrency: undefined, summary, reply }, history: NEARLY_FULL })
  await chat.say('one')
  await until(() => summarizing)
  await chat.say('two')
  await chat.expectAnswered()
})

test('M3: a manual compaction cancels the task, whose late answer is ignored', async () => {
  const { calls, summarizer } = heldSummarizer()
  const chat = await startChat({ summarizer, history: NEARLY_FULL })
  await chat.say('one')
  const compacting = chat.call('compact', { focus: 'dates' })
  await until(() => calls[1])
  expect([calls[0]!.task.signal.aborted, calls[1]!.task.deferred, calls[1]!.task.trigger]).toEqual([
    true,
    false,
    'manual',
  ])
  calls[0]!.resolve('- late')
  calls[1]!.resolve('- manual')
  await compacting
  await chat.rest()
  expect([(await chat.chain()).map(({ summary }) => summary), await chat.prepared()]).toEqual([
    ['- manual'],
    undefined,
  ])
})

test('M4: slow maintenance shows a quiet status, and adds no item', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'], shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
  const chat = await startChat({ summarizer: heldSummarizer().summarizer, history: NEARLY_FULL })
  await chat.say('one')
  await vi.advanceTimersByTimeAsync(3000)
  expect([(await chat.state()).maintenance, (await chat.items()).length]).toEqual([{ status: 'slow' }, 42])
})

test.each(['succeeds', 'fails', 'is cancelled'])(
  'M5, fault 15: messages sent during a compaction that %s join once each, in order',
  async (ending) => {
    const { calls, summarizer } = heldSummarizer()
    const chat = await startChat({ summarizer, history: turns(12) })
    const compacting = chat.call('compact').catch(() => {})
    await until(() => calls[0])
    for (const text of ['first', 'withdrawn', 'second']) await chat.call('send', { text })
    await chat.call('saveDraft', { text: 'still typing' })
    const { outbox } = await chat.state()
    expect(outbox.map(({ text }) => text)).toEqual(['first', 'withdrawn', 'second'])
    await chat.call('withdraw', { queuedId: outbox[1]!.id })

    if (ending === 'succeeds') calls[0]!.resolve('- done')
    else if (ending === 'fails') calls[0]!.reject(new Error('Down'))
    else await chat.call('stop')
    await compacting
    await chat.settled()
    expect((await chat.items()).slice(25).map(({ text }) => text)).toEqual([
      'first',
      'Noted.',
      'second',
      'Noted.',
    ])
    expect(await chat.state()).toMatchObject({ outbox: [], draft: 'still typing' })
  },
)

test('M5: the outbox outlasts a restart', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({ dataDir, model: { reply: () => new Promise(() => {}) } })
  for (const text of ['first', 'second', 'third']) await chat.call('send', { text })
  await chat.service.close()
  const again = await startChat({ dataDir }, chat.id)
  await again.call('open')
  await again.settled()
  expect((await again.items()).map(({ text }) => text)).toEqual([
    'first',
    'second',
    'Noted.',
    'third',
    'Noted.',
  ])
})

test('automatic summary calls are capped for each user message, and the turn still ends well', async () => {
  const { summarizer, tasks } = recordingSummarizer()
  let rounds = 0
  const reply = () =>
    ++rounds > 120 ? 'Done.' : { text: sized('thinking aloud', 500), toolCalls: [{ name: 'look' }] }
  const chat = await startChat({ summarizer, tools: lookTool(() => 'ok'), model: { window: 2048, reply } })
  await chat.say('Go')
  await chat.expectAnswered()
  const byModel = (await chat.rows()).filter(({ author }) => author === 'model')
  expect([byModel.length, (await chat.rows()).length > 30]).toEqual([24, true])
  expect(tasks.length).toBeLessThanOrEqual(24 * 8)
})
