import { expect, test } from 'vitest'
import { countMessage } from '../../src/history/count-message.ts'
import { loadTokenCounter } from '../../src/text/counter.ts'
import {
  lookTool,
  recordingSummarizer,
  round,
  sized,
  startChat,
  temporaryFolder,
  turns,
} from '../service/chat.ts'
import { png } from '../transfer/samples.ts'

test('fault 1a: when what must stay is itself past the threshold, "hi" five times causes no loop', async () => {
  const chat = await startChat({ systemPrompt: sized('rules', 2400), history: turns(2, 130) })
  for (let turn = 0; turn < 5; turn++) {
    await chat.say('hi')
    await chat.rest()
    await chat.expectAnswered()
  }
  expect(chat.model.requests.length - 5).toBeLessThanOrEqual(2)
})

test('fault 1b: a summarizer that only appends stays within its budget over ten rounds', async () => {
  const { summarizer } = recordingSummarizer((task, index) =>
    task.kind === 'fold' ? `${task.source.previousSummary}\n${sized(`- r${index}`, 150)}` : task.summary,
  )
  const chat = await startChat({ summarizer })
  for (let fold = 0; fold < 10; fold++) {
    await chat.add(turns(15))
    const { metrics } = await chat.call('compact')
    expect(metrics.summaryTokens).toBeLessThanOrEqual(metrics.summaryBudget)
  }
})

test('fault 1c: a system prompt that leaves no room is named before any paid call', async () => {
  const chat = await startChat({ systemPrompt: sized('rules', 3500), history: turns(9) })
  await expect(chat.say('hi')).rejects.toMatchObject({ failure: { code: 'system-too-large' } })
  await expect(chat.call('compact')).rejects.toMatchObject({ failure: { code: 'system-too-large' } })
  expect(chat.model.requests).toEqual([])
})

test('F6, fault 5: a parallel batch moves as one, and no row lands inside a round', async () => {
  const release = Promise.withResolvers<string>()
  const history = [...turns(8), turns(1)[0]!, ...round('batch', [90, 90, 90]), ...turns(4).slice(1)]
  const reply = ({ prompt }: { prompt: { role: string }[] }) =>
    prompt.at(-1)!.role === 'user' ? { toolCalls: [{ name: 'look' }, { name: 'look' }] } : 'Done.'
  const chat = await startChat({ history, tools: lookTool(() => release.promise), model: { reply } })
  await chat.call('compact', { upToSeq: 18 })
  expect((await chat.force()).head!.folded).toEqual([{ from: 0, to: 22 }])

  await chat.call('send', { text: 'Go' })
  await expect.poll(async () => (await chat.state()).activity).toBe('running-tools')
  const compacting = chat.call('compact')
  release.resolve('ok')
  await compacting
  expect((await chat.items()).slice(-6).map(({ role }) => role)).toEqual([
    'user',
    'assistant',
    'tool',
    'tool',
    'assistant',
    'compaction',
  ])
  await chat.say('Again')
  expect(chat.refusals()).toEqual([])
  await chat.expectSound()
})

test('fault 8: usage from before a compaction or a restart does not trigger another', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({
    dataDir,
    history: turns(26),
    model: { summary: '- done' },
  })
  await chat.say('hello')
  const full = (await chat.state()).meter
  await chat.call('compact')
  const after = (await chat.state()).meter
  expect([full.used / full.limit > 0.9, after.used / after.limit < 0.35]).toEqual([true, true])
  await chat.service.close()

  const again = await startChat({ dataDir }, chat.id)
  expect((await again.state()).meter).toEqual(after)
  await again.say('hello')
  await again.rest()
  expect(again.model.requests.map(({ kind }) => kind)).toEqual(['chat'])
})

test('fault 12: Chinese and base64 are counted as dense text, and images by their dimensions', async () => {
  const count = await loadTokenCounter()
  const image = (width: number, height: number, bytes: number) =>
    countMessage(
      {
        role: 'user',
        text: '',
        attachments: [{ id: 'i', kind: 'image', name: '', mediaType: 'image/png', width, height, bytes }],
      },
      count,
    )
  const base64 = Buffer.from(
    Uint8Array.from({ length: 30_000 }, (_, index) => Math.imul(index, index * 2654435761) >>> 24),
  ).toString('base64')
  expect(count('我们下周三在上海开会。'.repeat(1000))).toBeGreaterThan(6000)
  expect(count(base64)).toBeGreaterThan(base64.length / 2)
  expect([image(1120, 840, 3_000_000), image(1120, 840, 10)]).toEqual([1216, 1216])
  expect(count('<|endoftext|>')).toBeGreaterThan(1)
})

test('H1, fault 14: scrolling, search and export stay whole, and the off switch really is off', async () => {
  const chat = await startChat({ history: turns(100) })
  const exported = async () => (await chat.call('export', { format: 'messages' })).text
  const before = await exported()
  await chat.call('compact')
  expect(await exported()).toBe(before)
  expect((await chat.call('loadPage', { page: 0 })).items[0]!.text).toBe(sized('[q0]', 50))
  expect(await chat.service.call('search', { query: 'a7 lorem' })).toContainEqual(
    expect.objectContaining({ seq: 15 }),
  )

  await chat.call('updateConversation', { autoCompact: false })
  chat.model.requests.length = 0
  for (let turn = 0; turn < 8; turn++) await chat.say(sized('more', 400))
  expect([(await chat.rows()).length, chat.chats().length, (await chat.state()).failure?.code]).toEqual([
    1,
    chat.model.requests.length,
    'context-full',
  ])
  await chat.call('compact')
  await chat.call('retry')
  await chat.settled()
  await chat.expectAnswered()
})

test('fault 16: a compaction after the model has asked a question starts no turn', async () => {
  const chat = await startChat({ history: turns(15), model: { reply: 'Which one do you mean?' } })
  await chat.say('Book it')
  await chat.call('compact')
  await chat.rest()
  expect([chat.chats().length, (await chat.next()).endsWith('Which one do you mean?')]).toEqual([1, true])
})

test('fault 19: images have their own budget of bytes, and a summarizer gets none of them', async () => {
  const chat = await startChat({ model: { window: 200_000 } })
  for (let shot = 0; shot < 40; shot++) {
    const id = await chat.attach(`shot${shot}.png`, Buffer.concat([png(800, 600)], 850_000))
    await chat.say(`Screen ${shot}`, [id])
    await chat.expectAnswered()
  }
  await chat.call('compact')
  const images = ({ prompt }) =>
    prompt.flatMap(({ content }) => content).filter(({ type }) => type === 'file').length
  expect(Math.max(...chat.chats().map(images))).toBe(17)
  expect(chat.chats().every((request) => images(request) > 0)).toBe(true)
  expect(chat.lastRequest()).toContain('Set aside: the image shot0.png')
  expect(images(chat.model.requests.at(-1)!)).toBe(0)
})

test('fault 22: a much smaller model just works, and switching back uses the originals again', async () => {
  const dataDir = temporaryFolder()
  const large = await startChat({
    dataDir,
    model: { name: 'large', window: 1_000_000 },
    history: turns(250, 1000),
  })
  await large.say('one')
  await large.service.close()

  const small = await startChat({ dataDir, model: { name: 'small', window: 32_000 } }, large.id)
  const { meter } = await small.state()
  expect(meter.used).toBeGreaterThan(meter.limit)
  await small.say('two')
  await small.expectAnswered()
  expect([small.refusals(), (await small.chain()).length > 2]).toEqual([[], true])
  await small.service.close()

  const back = await startChat({ dataDir, model: { name: 'large', window: 1_000_000 } }, large.id)
  await back.say('three')
  expect([
    back.model.requests.length,
    (await back.force()).head,
    (await back.rows()).at(-1)!.trigger,
  ]).toEqual([1, undefined, 'restore'])
  expect(back.chats()[0]!.texts[0]).toBe(sized('[q0]', 1000))
})

test('H3, H4, fault 23: after two compactions and a restart the request is the same, and an early edit leaves them behind', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({ dataDir, history: turns(20), summarizer: recordingSummarizer().summarizer })
  await chat.call('compact')
  await chat.add(turns(20, 50, 20))
  await chat.call('compact')
  const before = await chat.call('inspect', { next: 'What about q3?' })
  await chat.service.close()

  const again = await startChat({ dataDir }, chat.id)
  expect(await again.call('inspect', { next: 'What about q3?' })).toEqual(before)
  await again.call('edit', { seq: 45, text: 'Between the two' })
  await again.settled()
  expect(again.chats()[0]!.texts[0]).toContain('- record 0\n')
  await again.call('edit', { seq: 4, text: 'Before both' })
  await again.settled()
  expect(again.lastRequest().replace(/\[Today is .*\n\n/, '')).toBe(
    [...turns(2).map(({ text }) => text), 'Before both'].join('\n'),
  )
  await again.expectSound()
})

test("fault 25: a summary is asked for in the conversation's language, and a stated preference is kept as a rule", async () => {
  const history = [{ role: 'user' as const, text: 'Responda sempre em português.' }, ...turns(20).slice(1)]
  const chat = await startChat({
    history,
    model: { summary: '- Resumo.\nRULE: "Responda sempre em português."' },
  })
  await chat.call('compact')
  expect(chat.model.requests[0]!.texts[0]).toMatch(/its own language|language of the conversation/)
  expect(await chat.next('Continue')).toMatch(/<pinned>[^]*Responda sempre em português\.[^]*<\/pinned>/)
})
