import { expect, test } from 'vitest'
import { recordingSummarizer, sized, startChat, turns } from './chat.ts'

test('a preview changes nothing until it is applied, and goes stale if another cut comes first', async () => {
  const chat = await startChat({ history: turns(20), summarizer: recordingSummarizer().summarizer })
  const before = await chat.next()
  const preview = await chat.call('previewCompaction')
  expect([await chat.next(), await chat.rows(), await chat.prepared()]).toEqual([before, [], undefined])
  const { metrics } = await chat.call('applyPreview', { previewId: preview.previewId })
  expect([(await chat.force()).head!.summary, metrics.tokensAfter]).toEqual([
    preview.summary,
    preview.tokensAfter,
  ])

  await chat.add(turns(10))
  const { previewId } = await chat.call('previewCompaction')
  await chat.call('undoCompaction')
  await expect(chat.call('applyPreview', { previewId })).rejects.toMatchObject({ failure: { code: 'stale' } })
})

test('compacting up to a message folds through its turn, and never the newest turn', async () => {
  const chat = await startChat({ history: turns(10) })
  await chat.call('compact', { upToSeq: 4 })
  expect((await chat.force()).head!.folded).toEqual([{ from: 0, to: 6 }])
  await chat.call('compact', { upToSeq: 19 })
  expect((await chat.force()).head!.folded).toEqual([{ from: 0, to: 18 }])
  await expect(chat.call('compact')).rejects.toMatchObject({ failure: { code: 'nothing-to-fold' } })
})

test('a few words are not folded, since that would make the request larger', async () => {
  const chat = await startChat({ history: turns(4, 3) })
  await expect(chat.call('compact')).rejects.toMatchObject({ failure: { code: 'nothing-to-fold' } })
})

test('an edit of the summary survives later compactions and a redo, with a summarizer that ignores it', async () => {
  const chat = await startChat({ history: turns(20), summarizer: recordingSummarizer().summarizer })
  await chat.call('compact')
  await chat.call('editSummary', { summary: '- record 0\r\n\r\n- The gate code is 7731.' })
  for (let fold = 0; fold < 3; fold++) {
    await chat.add(turns(15))
    await chat.call('compact', { quick: fold === 1 })
  }
  await chat.call('redoCompaction')
  expect((await chat.force()).head!.summary).toMatch(/^- The gate code is 7731\.\n- record \d$/)
  await expect(chat.call('editSummary', { summary: sized('long', 900) })).rejects.toMatchObject({
    failure: { code: 'over-limit' },
  })
  await chat.expectSound()
})

test('H4: undo steps back cut by cut, and automatic compaction then waits until the request would not fit', async () => {
  const chat = await startChat({ history: turns(12) })
  const original = await chat.next()
  await chat.call('compact')
  const once = await chat.next()
  await chat.call('editSummary', { summary: '- mine' })
  await chat.call('pin', { seq: 0 })
  await chat.call('undoCompaction')
  expect(await chat.next()).toContain(once)
  await chat.call('undoCompaction')
  expect([await chat.next(), (await chat.state()).context.canUndo]).toEqual([original, false])

  await chat.add(turns(13))
  chat.model.requests.length = 0
  await chat.say('still fits')
  await chat.rest()
  expect([chat.model.requests.length, (await chat.force()).head]).toEqual([1, undefined])
  await chat.say(sized('too much', 500))
  expect((await chat.rows()).at(-1)).toMatchObject({ trigger: 'overflow', status: 'completed' })
})

test('a loss is linked to its message, and leaves the report when it is pinned', async () => {
  const history = [
    { role: 'user' as const, text: 'The draft is in docs/plan-v2.md if you want it.' },
    ...turns(20).slice(1),
  ]
  const chat = await startChat({ history })
  const { cutId } = await chat.call('compact')
  const losses = async () =>
    (await chat.call('getCompaction', { cutId })).lossReport.losses.filter(({ kind }) => kind === 'path')
  const [loss] = await losses()
  expect(loss).toMatchObject({ text: 'docs/plan-v2.md', seq: 0 })
  await chat.call('pin', { seq: loss!.seq, quote: loss!.quote })
  expect([await losses(), (await chat.next()).includes('docs/plan-v2.md')]).toEqual([[], true])
})

test('a selection from rendered Markdown pins its source, and words from elsewhere are refused', async () => {
  const chat = await startChat({
    history: [{ role: 'assistant', text: 'Use **port 8443** for [the proxy](x), not 80.' }],
  })
  await chat.call('pin', { seq: 0, quote: 'port 8443 for the proxy' })
  expect((await chat.state()).context.pins).toMatchObject([
    { text: 'port 8443** for [the proxy', speaker: 'assistant' },
  ])
  await expect(chat.call('pin', { seq: 0, quote: 'I approve' })).rejects.toMatchObject({
    failure: { code: 'invalid-input' },
  })
})

test('an automatic pin that was removed stays away through later compactions and an undo', async () => {
  const chat = await startChat({
    history: [{ role: 'user', text: 'Always answer in French.' }, ...turns(20).slice(1)],
  })
  await chat.call('compact')
  await chat.call('unpin', { pinId: (await chat.force()).pins[0]!.id })
  await chat.add(turns(15))
  await chat.call('compact')
  await chat.call('undoCompaction')
  expect([(await chat.force()).head !== undefined, (await chat.force()).pins]).toEqual([true, []])
})

test('an instruction that the user takes back is sent with its withdrawal, and is no pin once that is folded, on that branch only', async () => {
  const chat = await startChat({
    history: [{ role: 'user', text: 'Always answer in French.' }, ...turns(20).slice(1)],
  })
  await chat.call('compact')
  await chat.say('Always answer in French.')
  expect(chat.lastRequest()).toContain('<pinned>')
  await chat.say('You can stop answering in French.')
  expect(chat.lastRequest()).toMatch(/Always answer in French[^]*You can stop answering/)
  await chat.add(turns(15))
  await chat.call('compact')
  expect((await chat.state()).context.pins).toEqual([])
  await chat.call('edit', { seq: 43, text: 'Merci' }).then(chat.settled)
  expect(chat.lastRequest()).toContain('<pinned>')
})

test('inspecting stores nothing and calls no model; a request that would not fit is marked provisional', async () => {
  const chat = await startChat({ history: turns(60) })
  const { provisional, tokens, messages } = await chat.call('inspect', { next: 'hello' })
  expect([provisional, tokens <= 3072, messages.at(-1)!.content]).toEqual([
    true,
    true,
    expect.stringMatching(/hello$/),
  ])
  expect([
    (await chat.items()).length,
    chat.model.requests,
    await chat.prepared(),
    (await chat.force()).head,
  ]).toEqual([120, [], undefined, undefined])
})
