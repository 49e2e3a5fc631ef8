import { readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { createCompactor, estimateTokens } from 'pleat-chat'
import { expect, onTestFinished, test, vi } from 'vitest'
import { loadTokenCounter } from '../../src/text/counter.ts'
import { httpError, quickCount, sized, until } from '../service/chat.ts'
import { afterRestart, chatOf, compactorFor, SHAPES, viaJson } from './shapes.ts'

const FORMAT = 'chat-completions'
const { user, reply } = SHAPES[FORMAT]
const sentText = (request) => request.messages.map(({ content }) => JSON.stringify(content)).join('\n')
const longChat = (turns = 120) => [...chatOf(FORMAT, turns), user('[qlast]')]
const overflow = (limit: number, tokens: number) =>
  httpError(
    400,
    `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${tokens} tokens.`,
  )

test('A3: after any edits, kept alive or rebuilt, a request stands for exactly the messages that were given', async () => {
  const change = fc.record({
    kind: fc.constantFrom('add', 'add', 'edit', 'mutate', 'remove', 'cut back'),
    at: fc.nat(),
    host: fc.constantFrom('same', 'rebuilt', 'restarted'),
  })
  const property = fc.asyncProperty(fc.array(change, { minLength: 6, maxLength: 10 }), async (changes) => {
    let messages = chatOf(FORMAT, 40)
    let compactor = await compactorFor(FORMAT, { recall: false })
    for (const [step, { kind, at, host }] of changes.entries()) {
      const turn = 2 * (at % (messages.length / 2))
      if (kind === 'add' || messages.length < 4)
        messages = [...messages, ...chatOf(FORMAT, 12, 50, 100 * (step + 1))]
      else if (kind === 'edit') messages = messages.with(turn, user(`[e${step}]`))
      else if (kind === 'mutate') messages[turn].content = `[e${step}]`
      else if (kind === 'remove') messages = messages.toSpliced(turn, 2)
      else messages = messages.slice(0, turn + 2)
      const state =
        host === 'restarted' && compactor.state() ? afterRestart(compactor.state()) : compactor.state()
      if (host !== 'same') compactor = await compactorFor(FORMAT, { recall: false, state })

      const asked = messages.slice(0, -1)
      const request = await compactor.prepare(host === 'same' ? asked : viaJson(asked))
      // The list of works may name a message a second time.
      const sent = sentText(request).replace(/Works and changed files:.*/, '')
      expect(sent.match(/\[[qe]\d+\]/g)).toEqual(JSON.stringify(asked).match(/\[[qe]\d+\]/g))
      expect(request.messages.at(-1)).toEqual(asked.at(-1))
      if (step % 2) await compactor.settled()
    }
  })
  await fc.assert(property, { seed: 3, numRuns: 25 })
})

test('A3: editing the newest folded message costs one call at most, and the state keeps eight checkpoints and no removed text', async () => {
  const first = await compactorFor(FORMAT, { recall: false })
  const messages = longChat(120)
  await first.prepare(messages)
  await first.settled()
  expect(first.folds.length).toBeGreaterThan(3)

  const { index } = first.status().lastFolded!
  const removed = messages[index - 1].content.split(' ')[0]
  messages[index - 1] = user('[edited]')
  const second = await compactorFor(FORMAT, { recall: false, state: afterRestart(first.state()) })
  expect(sentText(await second.prepare(messages))).toContain('[edited]')
  expect(second.folds.length).toBeLessThanOrEqual(1)
  expect(JSON.stringify(second.state())).not.toContain(removed)

  for (let more = 1; more < 4; more++)
    await second.prepare([...messages, reply('Ok.'), ...chatOf(FORMAT, 60 * more, 50, 200), user('Go.')])
  expect(second.state()!.checkpoints).toHaveLength(8)
})

test('a long history is read in slices, between which other work runs and the list may change', async () => {
  // Each count takes a millisecond of this clock.
  let now = 0
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now)
  onTestFinished(() => clock.mockRestore())
  const countTokens = (text: string) => (now++, quickCount(text))
  const compactor = await compactorFor(FORMAT, { window: 100_000, countTokens })
  const messages = chatOf(FORMAT, 300)
  const updating = compactor.update(messages)
  await new Promise((resolve) => setTimeout(resolve))
  expect(now).toBeLessThan(200)
  messages.length = 0
  await updating
  expect(compactor.status().meter.used).toBeGreaterThan(600 * 50)
})

test('a changed system message or a changed id keeps the summaries', async () => {
  const compactor = await compactorFor(FORMAT)
  const messages = longChat()
  await compactor.prepare([{ role: 'system', content: 'One.' }, ...messages])
  await compactor.settled()
  const calls = compactor.folds.length
  const system = [
    { role: 'developer', content: 'Two.' },
    { role: 'system', content: 'Three.' },
  ]
  const request = await compactor.prepare([...system, ...messages.map((message, id) => ({ ...message, id }))])
  expect([request.messages.slice(0, 2), compactor.folds.length]).toEqual([system, calls])
})

test('M6: overlapping requests summarize each range once', async () => {
  const folded: string[] = []
  const summarizer = async ({ source }) => {
    folded.push(...source.sourceItemIds)
    await new Promise((resolve) => setTimeout(resolve, 2))
    return '- Asked.'
  }
  const compactors = await Promise.all([1, 2].map(() => compactorFor(FORMAT, { summarizer })))
  await Promise.all([...compactors, compactors[0]].map((compactor) => compactor.prepare(longChat())))
  expect(folded.length).toBeGreaterThan(200)
  expect(new Set(folded).size).toBe(folded.length)
})

test('M6: a summary that came after the state was saved, or across an edit of the tail, is not written again', async () => {
  let release
  let calls = 0
  const summarizer = () =>
    calls++ ? Promise.resolve('- Second.') : new Promise((resolve) => (release = resolve))
  const first = await compactorFor(FORMAT, { summarizer, onState() {} })
  await first.prepare([...chatOf(FORMAT, 22), user('One.')])
  const state = viaJson(first.state())
  await until(() => release)
  await first.prepare([...chatOf(FORMAT, 22), user('Two.')])
  release('- First.')
  await first.settled()

  const second = await compactorFor(FORMAT, { summarizer, state })
  expect(sentText(await second.prepare([...chatOf(FORMAT, 29), user('Three.')]))).toContain('- First.')
  expect(calls).toBe(1)
})

test.each([
  ['that a request waits for', 120],
  ['in the background', 22],
])('M6: Stop reaches a summary %s', async (_, turns) => {
  let call
  const compactor = await compactorFor(FORMAT, { summarizer: (task) => new Promise(() => (call = task)) })
  const stop = new AbortController()
  const preparing = compactor.prepare(longChat(turns), { signal: stop.signal }).then(
    () => 'sent',
    () => 'stopped',
  )
  await until(() => call)
  stop.abort()
  expect([await preparing, call.signal.aborted]).toEqual([turns > 100 ? 'stopped' : 'sent', true])
  await compactor.settled()
})

test('compact, pin, edit and undo each outlast a restart', async () => {
  const messages = [user('The gate opens at 06:45.'), reply('Ok.'), ...longChat(12)].map((message, at) => ({
    ...message,
    id: `m${at}`,
  }))
  const events: string[] = []
  let compactor = await compactorFor(FORMAT, {
    recall: false,
    onEvent: (event) => events.push(event.progress?.status ?? []),
  })
  const restart = async () => {
    compactor = await compactorFor(FORMAT, { recall: false, state: afterRestart(compactor.state()) })
    return sentText(await compactor.prepare(messages))
  }
  await compactor.update(messages)
  const before = compactor.status().meter.used
  expect(await compactor.describe()).toBeUndefined()
  await compactor.compact({ focus: 'the gate' })
  expect(compactor.folds[0]).toContain('the gate')
  expect([events.flat().at(0), events.flat().at(-1)]).toEqual(['running', 'completed'])
  expect(compactor.status().meter.used).toBeLessThan(before)
  const { index, id } = compactor.status().lastFolded!
  expect(id).toBe(`m${index}`)
  expect(JSON.stringify((await compactor.describe())!.lossReport)).toContain('06:45')

  await compactor.editSummary('- In my own words.')
  await compactor.pin('m0', 'opens at 06:45')
  expect(await restart()).toMatch(/<pinned>.*opens at 06:45.*In my own words/)
  await compactor.unpin(compactor.status().pins[0].id)
  await compactor.undo()
  expect(await restart()).toMatch(/^"<summary>.*Asked/)
  await compactor.undo()
  expect(await restart()).toMatch(/^"The gate opens/)
  await expect(compactor.pin('nobody')).rejects.toThrow('no message "nobody"')
})

test('R4: usage and a refusal correct the next request, and any other error is thrown again', async () => {
  const compactor = await compactorFor(FORMAT, { window: 16_000 })
  const request = await compactor.prepare(longChat(60))
  const smaller = await request.retry(overflow(4096, request.tokens))
  expect(smaller.tokens + smaller.maxOutputTokens).toBeLessThanOrEqual(4096)
  smaller.finish(smaller.tokens)
  expect(compactor.status().meter).toMatchObject({ window: 4096, estimated: false })
  const refused = httpError(401, 'Incorrect API key provided.')
  await expect((await compactor.prepare(longChat(60))).retry(refused)).rejects.toBe(refused)
})

test('R8: a refusal that a file of unknown size may have caused sets the file aside and teaches no window', async () => {
  const compactor = await compactorFor(FORMAT, { window: 8192 })
  const file = { type: 'file', file: { file_id: 'file-1', filename: 'report.pdf' } }
  let request = await compactor.prepare([{ role: 'user', content: [{ type: 'text', text: 'Read.' }, file] }])
  while (request.messages[0].content.includes(file)) request = await request.retry(overflow(8192, 12_000))
  request.finish(request.tokens)
  expect(sentText(request)).toContain('report.pdf')
  const next = await compactorFor(FORMAT, { window: 8192, state: compactor.state() })
  await next.update([user('Hello.')])
  expect(next.status().meter.window).toBe(8192)
})

test("room is left for the host's own output limit", async () => {
  const compactor = await compactorFor(FORMAT, { recall: false })
  const request = await compactor.prepare(longChat(20), {
    maxOutputTokens: 2500,
    system: sized('system', 200),
  })
  expect(request.tokens + 2500).toBeLessThanOrEqual(4096)
})

test.each(['plain', 'afterSystem'])('the state that 0.1 saved opens whole (%s)', async (name) => {
  const { messages, states } = JSON.parse(readFileSync(new URL('state-0.1.json', import.meta.url), 'utf8'))
  const given = name === 'plain' ? messages : [{ role: 'system', content: 'Be brief.' }, ...messages]
  const open = () => compactorFor('ai-sdk', { window: 2048, state: states[name] })
  const compactor = await open()
  const sent = sentText(await compactor.prepare(given))
  expect(sent).toMatch(/<pinned>.*in French.*The released summary[^]*item-\d+[^]*8841.*locker code\?/)
  expect([compactor.folds, compactor.state()!.version]).toEqual([[], 2])
  if (name === 'plain') expect(sent).toContain(JSON.stringify(states.plain.cut.cards[0].text))

  const edited = given.map((message) => (message.content === 'Seen.' ? reply('Edited.') : message))
  expect(sentText(await (await open()).prepare(edited))).not.toContain('The released summary')
})

test.each([reply('It was'), { role: 'system', content: 'Stay in character.' }])(
  'a question that a $role message follows still gets its recall',
  async (last) => {
    const chat = [user('The locker code is 8841.'), reply('Ok.'), ...chatOf(FORMAT, 40)]
    const { messages } = await (
      await compactorFor(FORMAT)
    ).prepare([...chat, user('What was the locker code?'), last])
    expect([messages.at(-2).content.includes('8841'), messages.at(-1)]).toEqual([true, last])
  },
)

test('F8: the reply of a function that stands for the summary model is checked', async () => {
  const summaryModel = async () => 'I am sorry, but I cannot help with that request.'
  const compactor = await compactorFor(FORMAT, { summarizer: undefined, summaryModel })
  await compactor.update(longChat(12))
  await expect(compactor.compact()).rejects.toMatchObject({ failure: { code: 'not-a-summary' } })
})

test('a bad option or state is named', async () => {
  const options = { format: FORMAT, window: 4096, countTokens: quickCount } as const
  await expect(createCompactor({ ...options, format: 'xml' as never })).rejects.toThrow(
    '"format" must be one of',
  )
  await expect(createCompactor({ ...options, timeZone: 'Mars' })).rejects.toThrow('"timeZone" must name')
  const compactor = await compactorFor(FORMAT)
  await compactor.prepare(longChat())
  const state = viaJson(compactor.state())
  state.checkpoints[0].summary = null
  await expect(createCompactor({ ...options, state })).rejects.toThrow('"checkpoints.0.summary"')
})

test.each([
  'The committee met on Tuesday and agreed, after a long discussion, to postpone the vote until 14 March.',
  'export function sum(values: number[]): number {\n  return values.reduce((total, value) => total + value, 0)\n}',
  '委员会于周二开会，经过长时间的讨论，同意将投票推迟到三月十四日。',
  'Комитет собрался во вторник и после долгого обсуждения решил отложить голосование.',
  Buffer.from('The committee met on Tuesday and agreed to postpone the vote.').toString('base64'),
])('the estimate stays near the tokenizer (%#)', async (text) => {
  const ratio = estimateTokens(text) / (await loadTokenCounter())(text)
  expect(ratio).toBeGreaterThan(0.8)
  expect(ratio).toBeLessThan(1.5)
})
