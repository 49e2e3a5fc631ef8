import * as fc from 'fast-check'
import type { CutMetrics } from 'pleat-chat'
import { scriptedModel } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { newestThatFit } from '../../src/memory/summary/records.ts'
import { quickCount, recordingSummarizer, sized, startChat, turns } from '../service/chat.ts'

const LONG = Array.from({ length: 30 }, (_, index) => sized(`- [2024-05-01] r${index}`, 25)).join('\n')

test('B1: a summary within budget is stored unchanged', async () => {
  const chat = await startChat({ model: { summary: '- one\n\n-  two' }, history: turns(20) })
  await chat.call('compact')
  expect((await chat.force()).head).toMatchObject({
    summary: '- one\n\n-  two',
    provenance: { bound: { outcome: 'within' } },
  })
})

test('B1, B3: one over budget gets one compression call, and the checkpoint records it', async () => {
  const { summarizer, tasks } = recordingSummarizer((task) => (task.kind === 'fold' ? LONG : '- short'))
  const chat = await startChat({ summarizer, history: turns(20) })
  await chat.call('compact')
  expect(tasks.map(({ kind }) => kind)).toEqual(['fold', 'compress'])
  expect(tasks[1]!.prompt).not.toContain('[q0]')
  const bound = { outcome: 'compressed', before: quickCount(LONG), after: 2, budget: 460 }
  expect((await chat.force()).head).toMatchObject({
    summary: '- short',
    provenance: { author: 'model', bound },
  })
})

test.each([
  ['fails', () => Promise.reject(new Error('Down'))],
  ['hits its output limit', () => ({ text: '- short', cutOff: true })],
  ['overshoots', () => LONG],
])('B2: if compression %s, the newest records that fit are kept', async (_name, summary) => {
  const compressionModel = scriptedModel({
    name: 'compressor',
    window: 4096,
    summary,
    countTokens: quickCount,
  })
  const chat = await startChat({ model: { summary: LONG }, compressionModel, history: turns(20) })
  await chat.call('compact')
  expect([chat.model.requests.length, compressionModel.requests.length]).toEqual([1, 1])
  expect((await chat.force()).head!.summary).toBe(LONG.split('\n').slice(-17).join('\n'))
})

test('B2: one option turns the compression call off', async () => {
  const chat = await startChat({ model: { summary: LONG }, compressSummaries: false, history: turns(20) })
  await chat.call('compact')
  expect([chat.model.requests.length, (await chat.force()).head!.provenance.bound.outcome]).toEqual([
    1,
    'truncated',
  ])
})

test('B2: what is kept always fits, and is the end of the summary', async () => {
  const record = fc
    .string({ unit: 'grapheme', minLength: 1, maxLength: 90 })
    .map((text) => `- ${text.replace(/\s/g, '_')}`)
  await fc.assert(
    fc.property(fc.array(record, { minLength: 1 }), fc.integer({ min: 2, max: 60 }), (records, budget) => {
      const kept = newestThatFit(records.join('\n'), budget, quickCount)
      expect(quickCount(kept)).toBeLessThanOrEqual(budget)
      expect([kept !== '', kept.isWellFormed(), records.join('\n').endsWith(kept)]).toEqual([
        true,
        true,
        true,
      ])
    }),
    { seed: 21 },
  )
})

test('B3: when the budget shrinks, the summary is bounded again and automatic pins are suspended first', async () => {
  const rules = ['metric units', 'British spelling', 'short paragraphs'].map((rule) => ({
    role: 'user' as const,
    text: `Always use ${rule} in your answers to me, in every case that comes up.`,
  }))
  const chat = await startChat({
    model: { window: 32_000, summary: `${LONG}\n${LONG}` },
    history: [...rules, ...turns(100)],
  })
  await chat.call('pin', { seq: 3 })
  await chat.call('compact')
  await chat.call('compact')
  expect((await chat.force()).pins.map(({ suspended }) => suspended)).toEqual([
    undefined,
    undefined,
    undefined,
    undefined,
  ])

  await chat.call('updateConversation', { window: 2048 })
  await chat.say('And now?')
  await chat.expectAnswered()
  expect((await chat.chain()).find(({ sources }) => sources.length === 0)!.provenance.bound).toMatchObject({
    outcome: 'truncated',
    budget: 229,
  })
  const suspended = (await chat.state()).context.pins.filter((pin) => pin.suspended)
  expect(new Set(suspended.map(({ source }) => source))).toEqual(new Set(['automatic']))
})

test('B4: each cut emits one record of figures, with no text', async () => {
  const records: CutMetrics[] = []
  const chat = await startChat({
    model: { summary: '- secret' },
    onMetrics: (metrics) => records.push(metrics),
    history: turns(40),
  })
  await chat.say('hello')
  await chat.call('inspect', { next: sized('large', 2000) })
  await chat.call('undoCompaction')
  expect(records).toEqual(await chat.call('stats'))
  expect(records).toMatchObject([
    {
      forced: true,
      outcome: 'model',
      window: 4096,
      windowSource: 'user',
      overBudget: false,
      summaryTokens: 2,
      thresholds: { source: 'default' },
    },
    { forced: false, outcome: 'unfolded', trigger: 'undo' },
  ])
  expect(JSON.stringify(records)).not.toMatch(/secret|lorem|hello/)
})

test.each([
  [
    'My passport number is X4419023 and it expires soon.',
    '- [2024-05-01] Passport X4419023 must be renewed.',
  ],
  ['The project codename is zebrafish.', '- Remember that the project codename zebrafish is confidential.'],
  ['我的银行卡密码是蓝色海豚。', '- 银行卡密码是蓝色海豚'],
])(
  'H5: deleting "%s" keeps the corrections to the summary that do not repeat it',
  async (text, repeating) => {
    const history = [
      { role: 'user' as const, text: `Hello, Anna here. ${text}` },
      { role: 'assistant' as const, text: 'Hello Anna.' },
    ]
    const chat = await startChat({ history: [...history, ...turns(20)] })
    await chat.call('compact')
    const unrelated = ['- The gate code is 7731.', "- The birthday of Anna's project lead is 4 May."]
    await chat.call('editSummary', { summary: [unrelated[0], repeating, unrelated[1]].join('\n') })
    await chat.call('deleteItem', { seq: 0 }).then(chat.settled)
    const { userRecords, provenance, summary } = (await chat.force()).head!
    expect([userRecords, provenance.reason, summary.includes(repeating)]).toEqual([
      unrelated,
      'erased',
      false,
    ])
  },
)

test('H4: a change of pins between two cuts costs no extra undo', async () => {
  const chat = await startChat({ history: turns(20) })
  await chat.call('compact')
  await chat.call('pin', { seq: 0 })
  await chat.call('editSummary', { summary: '- mine' })
  await chat.call('undoCompaction')
  await chat.call('undoCompaction')
  expect((await chat.force()).head).toBeUndefined()
})

test('H5, P3: a deletion keeps the pins, and deleting a withdrawal brings its rule back', async () => {
  const said = ['Always cite your sources.', 'Always answer in French.', 'Remove the rule about French.']
  const history = said.flatMap((text) => [
    { role: 'user' as const, text },
    { role: 'assistant' as const, text: 'Understood.' },
  ])
  const chat = await startChat({ history: [...history, ...turns(20)] })
  await chat.call('compact')
  const pinsAfterDeleting = async (seq: number) => {
    await chat.call('deleteItem', { seq }).then(chat.settled)
    return (await chat.force()).pins.map(({ text }) => text)
  }
  expect(await pinsAfterDeleting(1)).toEqual([said[0]])
  expect(await pinsAfterDeleting(4)).toEqual([said[0], said[1]])
  expect(await pinsAfterDeleting(0)).toEqual([said[1]])
})
