import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { planStage } from '../../src/compaction/plan/step.ts'
import { includes } from '../../src/history/ranges.ts'
import {
  httpError,
  recordingSummarizer,
  round,
  sized,
  startChat,
  temporaryFolder,
  turns,
} from '../service/chat.ts'
import { anyLog } from './logs.ts'

test('H1, H2, F1, F4, F6, R1, R2: hold for any log, through repeated compactions', async () => {
  await fc.assert(
    fc.asyncProperty(anyLog, anyLog, fc.boolean(), async (first, second, quick) => {
      const { summarizer, folds } = recordingSummarizer()
      const chat = await startChat({ model: { window: 2048 }, summarizer, history: first })
      const before = structuredClone(await chat.items())
      await chat.say('[newest] one')
      await chat.rest()
      await chat.add(second)
      await chat.call('compact', { quick }).catch(() => {})
      await chat.say('[newest] two')
      await chat.rest()

      await chat.expectAnswered()
      await chat.expectSound()
      expect(chat.refusals()).toEqual([])
      expect((await chat.items()).slice(0, before.length)).toEqual(before)
      expect(chat.lastRequest().split('[newest] two')).toHaveLength(2)
      for (const { source, prompt } of folds()) {
        const allowed = new Set(
          [
            ...source.messages.map(({ text }) => text),
            source.previousSummary,
            source.reference,
            ...source.pins.map(({ text }) => text),
          ]
            .join()
            .match(/\[m\d+\]/g),
        )
        expect((prompt.match(/\[m\d+\]/g) ?? []).filter((label) => !allowed.has(label))).toEqual([])
        expect(source.messages.some(({ text }) => text === '[newest] two')).toBe(false)
      }
      await chat.service.close()
    }),
    { seed: 11, numRuns: 40 },
  )
})

test('F1: a summarizer gets the previous summary, its sources, folded pins and the focus, and nothing from the tail', async () => {
  const { summarizer, folds } = recordingSummarizer()
  const chat = await startChat({ summarizer, history: turns(15) })
  await chat.call('pin', { seq: 0, quote: '[q0]' })
  await chat.call('compact')
  await chat.add(turns(10, 50, 15))
  await chat.call('pin', { seq: (await chat.items()).length - 1, quote: '[a24]' })
  await chat.call('compact', { focus: 'the budget' })

  const { source, prompt } = folds()[1]!
  const { sources, folded } = (await chat.force()).head!
  const messages = (await chat.items()).filter((item) => item.role !== 'compaction')
  expect(source.sourceItemIds).toEqual(
    messages.filter(({ seq }) => includes(sources, seq)).map(({ id }) => id),
  )
  expect([source.previousSummary, source.focus, source.pins.map(({ text }) => text)]).toEqual([
    '- record 0',
    'the budget',
    ['[q0]'],
  ])
  const tail = messages.filter(({ seq }) => !includes(folded, seq))
  expect(tail.length).toBeGreaterThan(3)
  for (const { text } of tail) expect(prompt).not.toContain(text.split(' ')[0])
})

test('F2: a pinned item appears once: in the tail until it is folded, then as a pin', async () => {
  const chat = await startChat({ history: turns(15), recall: false })
  await chat.call('pin', { seq: 28 })
  await chat.call('compact')
  expect([(await chat.next()).split('[q14]').length, (await chat.force()).pins]).toEqual([2, []])
  await chat.add(turns(15, 50, 15))
  await chat.call('compact')
  expect((await chat.next()).split('[q14]')).toHaveLength(2)
  expect((await chat.force()).pins.map(({ seq }) => seq)).toEqual([28])
})

test("F2: a host's pin comes from a folded item, and a later one of the same name replaces it", async () => {
  const skills: Record<string, string> = { '[q1]': 'Skill: tidy tables', '[q20]': 'Skill: draw charts' }
  const pins = ({ text }: { text: string }) => {
    const skill = skills[text.split(' ')[0]!]
    return skill ? { name: 'skill', text: skill } : undefined
  }
  const chat = await startChat({ pins, history: turns(21) })
  await chat.call('compact')
  expect((await chat.force()).pins.map(({ text }) => text)).toEqual(['Skill: tidy tables'])
  await chat.add(turns(15, 50, 21))
  await chat.call('compact')
  expect((await chat.force()).pins.map(({ text }) => text)).toEqual(['Skill: draw charts'])
})

test('F3: sources that do not resolve go to the quick summary, never to a model', async () => {
  const { summarizer, tasks } = recordingSummarizer()
  const dataDir = temporaryFolder()
  const before = await startChat({ dataDir, history: turns(10) })
  await before.service.close()
  // As a damaged file would lack it.
  const file = new DatabaseSync(join(dataDir, 'pleat.db'))
  file.exec(`DELETE FROM items WHERE data ->> 'seq' = 3`)
  file.close()

  const chat = await startChat({ dataDir, summarizer }, before.id)
  const { cutId } = await chat.call('compact', { upToSeq: 6 })
  expect(tasks).toEqual([])
  expect(await chat.call('getCompaction', { cutId })).toMatchObject({
    sources: [{ from: 0, to: 8 }],
    provenance: { author: 'quick', reason: 'unresolved' },
  })
})

test('F5: the same words in two turns are two items', async () => {
  const { summarizer, folds } = recordingSummarizer()
  const chat = await startChat({
    summarizer,
    recall: false,
    history: [{ role: 'user', text: 'Say it again' }, ...turns(20).slice(1)],
  })
  await chat.say('Say it again')
  await chat.call('compact')
  expect(
    folds().flatMap(({ source }) => source.messages.filter(({ text }) => text === 'Say it again')),
  ).toHaveLength(1)
  expect((await chat.next()).split('Say it again')).toHaveLength(2)
})

test.each([
  ['an error', () => Promise.reject(httpError(500, 'Upstream exploded')), 'server-error'],
  ['a rate limit', () => Promise.reject(httpError(429, 'Slow down')), 'rate-limited'],
  ['an empty reply', () => ' \n', 'empty-reply'],
  ['reasoning alone', () => ({ reasoning: 'Let me think' }), 'empty-reply'],
  ['thinking left in the text', () => '<think>Let me think</think>', 'empty-reply'],
  ['a reply that is cut off', () => ({ text: '- half a', cutOff: true }), 'summary-cut-off'],
  ['a broken stream', () => ({ text: '- half a', error: new Error('terminated') }), 'stream-broken'],
])(
  'F7, fault 10: %s is never stored as a summary, and the quick summary is on offer',
  async (_name, summary, code) => {
    const chat = await startChat({ model: { summary }, history: turns(20) })
    const before = await chat.next()
    await expect(chat.call('compact')).rejects.toMatchObject({ failure: { code } })
    expect([await chat.next(), await chat.prepared()]).toEqual([before, undefined])
    expect(await chat.rows()).toMatchObject([{ status: 'failed', failure: { code } }])
    expect(chat.model.requests).toHaveLength(1)

    await chat.call('compact', { quick: true })
    expect((await chat.rows())[1]).toMatchObject({ status: 'completed', author: 'quick' })
    expect((await chat.state()).context.redoCalls).toBe(1)
  },
)

test('F7: a summarizer sees each source whole, or as the card that the chat model saw', async () => {
  const { summarizer, folds } = recordingSummarizer()
  const history = [turns(1)[0]!, ...round('old', [600]), ...round('new', [600]), ...turns(1).slice(1)]
  const chat = await startChat({ summarizer, keepToolResults: 1, history })
  await chat.call('compact')
  const [card] = (await chat.force()).cards
  await chat.add(turns(12, 50, 1))
  await chat.call('compact')
  const results = folds().flatMap(({ source }) => source.messages.filter(({ role }) => role === 'tool'))
  expect(results.map(({ text }) => text)).toEqual([card!.text, sized('[new_0]', 600)])
})

test('S2: a stage is the longest prefix of whole turns that fits, and only a turn too large for any stage is split', async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.boolean(), fc.nat(300)), { minLength: 1, maxLength: 80, size: 'max' }),
      fc.nat(3000),
      (shapes, roomTokens) => {
        const items = shapes.map(([user, tokens], seq) => ({
          id: String(seq),
          seq,
          role: user ? ('user' as const) : ('assistant' as const),
          text: 'x',
          tokens,
        }))
        const history = { read: (from: number, to: number) => items.slice(from, to) }
        const plan = planStage({
          history,
          pending: [{ from: 0, to: items.length }],
          cards: new Map(),
          roomTokens,
        })
        const sizeOf = (from: number, to: number) =>
          items.slice(from, to).reduce((sum, { tokens }) => sum + tokens + 2, 0)
        const turnEnds = items.flatMap(({ seq }) =>
          (items[seq + 1]?.role ?? 'user') === 'user' ? seq + 1 : [],
        )
        // Every item here is a round of its own, so a turn that no stage could hold may end anywhere.
        const ends = turnEnds.flatMap((end, turn) => {
          const from = turnEnds[turn - 1] ?? 0
          return sizeOf(from, end) <= roomTokens ? end : items.slice(from, end).map(({ seq }) => seq + 1)
        })
        const longest = ends.findLast((end) => sizeOf(0, end) <= roomTokens)
        if (longest === undefined)
          expect(plan).toEqual({ kind: 'quick', reason: 'turn-too-large', sources: [{ from: 0, to: 1 }] })
        else
          expect(plan).toMatchObject({
            kind: 'model',
            final: longest === items.length,
            sources: [{ from: 0, to: longest }],
          })
      },
    ),
    { seed: 12, numRuns: 200 },
  )
})
