import { scriptedModel } from 'pleat-chat/testing'
import { expect, onTestFinished, test, vi } from 'vitest'
import {
  heldSummarizer,
  httpError,
  recordingSummarizer,
  round,
  sized,
  startChat,
  temporaryFolder,
  turns,
  until,
} from '../service/chat.ts'

const stagesOf = ({ frames }: Awaited<ReturnType<typeof startChat>>) =>
  frames.flatMap(({ event }) =>
    event.type === 'item' && event.item.role === 'compaction' && event.item.compaction.status === 'running'
      ? (event.item.compaction.stage ?? [])
      : [],
  )

test('S1: one call is made when it fits, with no stages', async () => {
  const chat = await startChat({ history: turns(20) })
  await chat.call('compact')
  expect([chat.model.requests.length, stagesOf(chat)]).toEqual([1, []])
})

test('S1: a call that the server finds too large goes to stages, not to trimming', async () => {
  const chat = await startChat({ model: { window: 16_000, realWindow: 4096 }, history: turns(70) })
  await chat.call('compact')
  expect(chat.refusals()).toHaveLength(1)
  expect(stagesOf(chat).length).toBeGreaterThan(1)
  expect((await chat.chain()).every(({ provenance }) => provenance.author === 'model')).toBe(true)
  await chat.expectSound()
})

test('S3, fault 2: each stage is a checkpoint whose summary feeds the next, and the last is marked final', async () => {
  const { summarizer, folds } = recordingSummarizer()
  const chat = await startChat({ summarizer, history: turns(60) })
  await chat.call('compact')
  expect(folds().map(({ source }) => source.previousSummary)).toEqual(['', '- record 0', '- record 1'])
  expect(stagesOf(chat)).toEqual([1, 2, 3].map((index) => ({ index, maxStages: 8, final: index === 3 })))
  expect(await chat.chain()).toHaveLength(3)
  await chat.expectSound()
})

test('S3, fault 17: a cancel or a restart keeps finished stages, and the next run continues from them', async () => {
  const dataDir = temporaryFolder()
  const { calls, summarizer } = heldSummarizer()
  const chat = await startChat({ dataDir, summarizer, history: turns(60) })
  const compacting = chat.call('compact')
  await until(() => calls[0])
  calls[0]!.resolve('- first stage')
  await until(() => calls[1])
  await chat.call('stop')
  await expect(compacting).rejects.toMatchObject({ failure: { code: 'cancelled' } })
  expect([(await chat.rows())[0]!.status, calls[1]!.task.signal.aborted, (await chat.force()).head]).toEqual([
    'cancelled',
    true,
    undefined,
  ])
  await chat.service.close()

  const resumed = recordingSummarizer()
  const again = await startChat({ dataDir, summarizer: resumed.summarizer }, chat.id)
  await again.call('compact')
  expect(resumed.folds().map(({ source }) => source.previousSummary)).toEqual(['- first stage', '- record 0'])
  await again.expectSound()
})

test('S4, S5: when eight stages cannot suffice, the quick summary takes the oldest part and the model the newest', async () => {
  const chat = await startChat({ history: turns(400) })
  await chat.say('And now?')
  expect((await chat.chain()).map(({ provenance }) => provenance.reason ?? provenance.author)).toEqual([
    'too-long',
    ...Array(8).fill('model'),
  ])
  expect(chat.model.requests.map(({ kind }) => kind)).toEqual([...Array(8).fill('summary'), 'chat'])
  const [row] = await chat.rows()
  expect(row!.quickItems).toBeGreaterThan(300)
  expect(row!.foldedItems! - row!.quickItems!).toBeGreaterThan(250)
})

test('S4, fault 17: a run ends at its deadline even if the summarizer ignores its signal', async () => {
  const chat = await startChat({
    summarizer: heldSummarizer().summarizer,
    compactionTimeoutMs: 30,
    history: turns(20),
  })
  await expect(chat.call('compact')).rejects.toMatchObject({ failure: { code: 'timed-out' } })
  expect((await chat.rows()).map(({ status }) => status)).toEqual(['failed'])
})

test('S4, fault 1: a summary that is no smaller than its sources fails by name', async () => {
  const chat = await startChat({ model: { summary: sized('-', 200) }, history: turns(3, 60) })
  await expect(chat.call('compact')).rejects.toMatchObject({ failure: { code: 'no-progress' } })
  expect((await chat.force()).head).toBeUndefined()
})

test('S5: a message too large for any stage is folded alone by the quick summary, and the model goes on', async () => {
  const chat = await startChat({ history: [...turns(5), ...turns(1, 3000, 5), ...turns(20, 50, 6)] })
  await chat.say('And now?')
  expect(
    (await chat.chain()).map(({ provenance, messageCount }) => [
      provenance.reason ?? 'model',
      messageCount > 2,
    ]),
  ).toEqual([
    ['model', true],
    ['turn-too-large', false],
    ['turn-too-large', false],
    ['model', true],
  ])
  expect((await chat.state()).context.redoCalls).toBeUndefined()
})

test('S5: while the request fits, a failed run is tried again later, ever more rarely', async () => {
  const tried: number[] = []
  const summary = () => (tried.push(chat.chats().length), Promise.reject(httpError(500, 'Down')))
  const chat = await startChat({ model: { window: 40_000, summary }, history: turns(200) })
  for (let turn = 0; turn < 16; turn++) {
    await chat.say('hi')
    await chat.rest()
    await chat.expectAnswered()
  }
  expect(tried).toEqual([1, 2, 4, 8, 16])
  expect([await chat.rows(), (await chat.state()).maintenance.status]).toEqual([[], 'failed'])
})

test('S6: a quick summary from an outage is redone from the originals once the model answers', async () => {
  let down = true
  const summary = () => (down ? Promise.reject(httpError(503, 'Down')) : '- by the model')
  const chat = await startChat({ model: { summary }, history: turns(32) })
  await chat.say('first')
  await chat.rest()
  expect((await chat.force()).head!.provenance).toMatchObject({ author: 'quick', reason: 'outage' })

  down = false
  await chat.say('second')
  await chat.rest()
  expect((await chat.chain()).map(({ provenance }) => provenance.author)).not.toContain('quick')
  expect((await chat.rows()).at(-1)).toMatchObject({ trigger: 'redo', status: 'completed', author: 'model' })
  expect(chat.model.requests.findLast(({ texts }) => texts[1]!.includes('[q0]'))!.kind).toBe('summary')
  await chat.expectSound()
})

test("S6: a redo longer than one run is the user's choice, shown with its number of calls", async () => {
  let down = true
  const chat = await startChat({
    model: { summary: () => (down ? '' : '- by the model') },
    history: turns(300),
  })
  await chat.say('first')
  down = false
  for (const text of ['second', 'third']) await chat.say(text)
  await chat.rest()
  const { redoCalls } = (await chat.state()).context
  expect(redoCalls).toBeGreaterThan(8)

  const { metrics } = await chat.call('redoCompaction')
  expect(Math.abs(metrics.summaryCalls - redoCalls!)).toBeLessThan(redoCalls! / 3)
  expect((await chat.chain()).map(({ provenance }) => provenance.author)).not.toContain('quick')
  await chat.expectSound()
})

test('a small summary model has its own window, and work is prepared sooner for it', async () => {
  const summaryModel = scriptedModel({ name: 'small', window: 2048, countTokens: (text) => text.length / 4 })
  const chat = await startChat({ model: { window: 32_000, reply: sized('reply', 200) }, summaryModel })
  for (let turn = 0; turn < 60; turn++) {
    await chat.say(sized(`[q${turn}]`, 200))
    await chat.rest()
  }
  expect(summaryModel.requests.flatMap(({ refused }) => refused ?? [])).toEqual([])
  expect(chat.chats()).toHaveLength(chat.model.requests.length)
  expect((await chat.call('stats'))[0]).toMatchObject({
    forced: false,
    foldedByQuick: 0,
    thresholds: { source: 'summary-model' },
  })
})

test('S2: a turn too large for any stage is staged by rounds, with its user message as reference', async () => {
  const { summarizer, folds } = recordingSummarizer()
  const rounds = Array.from({ length: 30 }, (_, index) => round(`r${index}`, [150])).flat()
  const history = [{ role: 'user' as const, text: 'Migrate the billing tables.' }, ...rounds, ...turns(12)]
  const chat = await startChat({ summarizer, history })
  const { metrics } = await chat.call('compact')
  expect([metrics.foldedByQuick, folds().length > 2]).toEqual([0, true])
  const [first, second] = folds().map(({ source }) => source)
  expect([first!.messages[0]!.text, first!.reference]).toEqual(['Migrate the billing tables.', undefined])
  expect([second!.messages[0]!.role, second!.reference]).toEqual(['assistant', 'Migrate the billing tables.'])
  await chat.expectSound()
})

test('S4: five minutes end a run that a turn waits on, and no other', async () => {
  const deadlines: AbortController[] = []
  const timeout = vi.spyOn(AbortSignal, 'timeout').mockImplementation((ms) => {
    if (ms === 5 * 60_000) deadlines.push(new AbortController())
    return deadlines.at(-1)?.signal ?? new AbortController().signal
  })
  onTestFinished(() => timeout.mockRestore())
  const { calls, summarizer } = heldSummarizer()
  const chat = await startChat({ summarizer, history: turns(20) })
  const previewing = chat.call('previewCompaction', { focus: 'dates' })
  await until(() => calls[0])
  calls[0]!.resolve('- slow')
  await previewing
  await chat.say('one')
  expect([calls.length, deadlines]).toEqual([2, []])

  await chat.call('send', { text: sized('too much', 1200) })
  await until(() => deadlines[0])
  deadlines[0]!.abort(new DOMException('Timed out', 'TimeoutError'))
  await chat.settled()
  await chat.expectAnswered()
  expect([calls[1]!.task.signal.aborted, (await chat.rows())[0]!.author]).toEqual([true, 'quick'])
})

test('a summary call may use the free room, for a model that thinks before it writes', async () => {
  const chat = await startChat({ model: { window: 8192 }, history: turns(25) })
  await chat.call('compact')
  const [{ tokens, maxOutputTokens }] = chat.model.requests
  expect([tokens + maxOutputTokens > 0.95 * 8192, chat.refusals()]).toEqual([true, []])
})

test('a redo keeps the focus, and a failed row says what was asked', async () => {
  let down = true
  const { summarizer, folds } = recordingSummarizer(() => {
    if (down) throw httpError(500, 'Down')
    return '- by the model'
  })
  const chat = await startChat({ summarizer, history: turns(20) })
  await expect(chat.call('compact', { focus: 'dates', upToSeq: 20 })).rejects.toThrow('server failed')
  expect((await chat.rows())[0]!.request).toEqual({ focus: 'dates', upToSeq: 20 })
  down = false
  await chat.call('compact', { ...(await chat.rows())[0]!.request, quick: true })
  await chat.call('editSummary', { summary: '- mine' })
  await chat.call('redoCompaction')
  expect([folds().at(-1)!.source.focus, (await chat.force()).head!.folded]).toEqual([
    'dates',
    [{ from: 0, to: 22 }],
  ])
})
