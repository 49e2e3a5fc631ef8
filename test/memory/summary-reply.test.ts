import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { isMessage, type MessageDraft } from '../../src/history/item.ts'
import { boundSummary } from '../../src/memory/summary/bound.ts'
import { isCompressionOf } from '../../src/memory/summary/judge-reply.ts'
import { readFoldReply } from '../../src/memory/summary/read-reply.ts'
import { assistant, count, itemsOf, user } from './items.ts'
import { FILM, TRIP, TRIP_RECORDS, TRIP_STATE } from './trip.ts'

const EARLIER = '- [2026-01-10] The user is a piano tuner in Graz.'

function read(reply: string, drafts: MessageDraft[] = TRIP, previousSummary = EARLIER, trusted = false) {
  const messages = itemsOf(drafts).filter(isMessage)
  const result = readFoldReply(reply, { previousSummary, messages, sourceItemIds: [], pins: [] }, trusted)
  return result.kind === 'accepted' ? result.summary : undefined
}

test.each([
  ['a refusal', "I'm sorry, but I can't help with summarizing this content."],
  ['a refusal in Spanish', 'Lo siento, pero no puedo ayudarte con esta solicitud.'],
  ['a refusal in Chinese', '抱歉，我无法总结这段内容。'],
  [
    'a refusal as a list',
    '- I cannot summarize this conversation.\n- It has personal details about a hotel.',
  ],
  [
    'a tool call',
    '<tool_call>\n{"name": "search", "arguments": {"query": "fado restaurant Lisbon"}}\n</tool_call>',
  ],
  ['a tool call as JSON', '{"name": "book", "parameters": {"hotel": "Hotel Lusitano", "area": "Baixa"}}'],
  [
    'the next reply',
    'Of course! Dear team, we would like a table for two at your fado restaurant. Could you swap the shellfish course?',
  ],
  [
    'a calm next reply',
    'Many fado houses offer a vegetarian set menu. Reserve a week ahead, arrive early and ask for a table near the door.',
  ],
  [
    'a next reply in the words of the whole chat',
    'Lisbon from 12 to 16 May with your mother Ilse is a good choice. You can stay at Hotel Lusitano in Baixa on 1,800 euros. You should take the day trip to Cascais on Thursday.',
  ],
  ['one line 160 times', '- [2026-03-02] The user booked Hotel Lusitano in Baixa.\n'.repeat(160)],
  ['a loop within a line', 'The user booked Hotel Lusitano and '.repeat(60)],
  ['a copy of the transcript', TRIP.map(({ role, text }) => `<${role}> ${text}`).join('\n')],
  ['the earlier records alone', EARLIER],
  [
    'a summary of another chat',
    '- [2026-03-02] The user repotted a ficus.\nState of the work:\n- Next: buy compost',
  ],
  ['reasoning alone', '<thinking>The user booked Hotel Lusitano in Baixa, so'],
])('F8: %s is not a summary', (_, reply) => {
  expect(read(reply)).toBeUndefined()
})

test.each([
  ['records', TRIP_RECORDS],
  [
    'a list that ends on a question',
    '• Lisbon in May with mother Ilse\n• Hotel Lusitano has a lift\n• Draft the email?',
  ],
  [
    'prose',
    'The conversation concerns a May trip to Lisbon with Ilse, who cannot manage hills. A hotel in Baixa has been reserved, an outing to Cascais was agreed, and dinner with fado remains to be arranged.',
  ],
  [
    'prose in the first and second person',
    'You planned Lisbon from 12 to 16 May with your mother Ilse. I suggested Baixa, and you booked Hotel Lusitano there.',
  ],
  [
    'a list with a greeting',
    "Sure! Here's the summary:\n\n* Lisbon, 12 to 16 May, with mother Ilse\n* Hotel Lusitano booked\n* Cascais on Thursday\n\nAnything else?",
  ],
  [
    'a table',
    '| Topic | Outcome |\n| --- | --- |\n| Hotel | Lusitano, LX-20417 |\n| Day trip | Cascais, Thursday |\n| Budget | 1,800 euros |',
  ],
  [
    'JSON',
    '```json\n{\n  "trip": "Lisbon, 12 to 16 May",\n  "hotel": { "name": "Hotel Lusitano", "reference": "LX-20417" }\n}\n```',
  ],
  [
    'another language',
    'Reise nach Lissabon mit Ilse vom 12. bis 16. Mai. Das Hotel Lusitano in Baixa ist gebucht (LX-20417), dazu ein Ausflug nach Cascais.',
  ],
])('F8: %s is taken, and added to the earlier records', (_, reply) => {
  expect(read(reply)).toBe(`${EARLIER}\n${reply}`)
})

test('F8: it judges a chat in Chinese too', () => {
  expect(read('用户周六带七岁的女儿小雨去万达影城看《深海》，已买好下午三点的票。', FILM)).toContain(
    '万达影城',
  )
  expect(read('- The user bought cinema tickets.\nState of the work:\n- Next: go early', FILM)).toContain(
    'cinema',
  )
  expect(read('抱歉，我无法总结这段内容。', FILM)).toBeUndefined()
  expect(read('祝你们观影愉快！还需要我推荐附近的餐厅吗？', FILM)).toBeUndefined()
})

test('F8: whatever a model replies, every earlier record is still there', async () => {
  const line = fc.oneof(
    fc.constantFrom(...TRIP_RECORDS.split('\n'), TRIP_STATE, EARLIER, '</think>', 'RULE: x'),
    fc.string(),
  )
  await fc.assert(
    fc.property(fc.array(line), (lines) => {
      const summary = read(lines.join('\n'), TRIP, `${EARLIER}\nState of the work:\n- Open: the bill`)
      expect((summary ?? EARLIER).split(EARLIER)).toEqual(['', expect.any(String)])
    }),
    { seed: 8, numRuns: 200 },
  )
})

test('a repeated summary is taken when the fold has nothing new in it', () => {
  expect(read(EARLIER, [user('Thanks!'), assistant('You are welcome.')])).toBe(EARLIER)
})

test('B2: each fold replaces the state; one without a state keeps the old as history', () => {
  const previous = `${EARLIER}\nState of the work:\n- Open: the check fails`
  const stored = `${EARLIER}\n${TRIP_RECORDS}\n${TRIP_STATE}`
  expect(
    read(`${TRIP_RECORDS}\n\n${TRIP_STATE.replace(/^.*/, '## **State of the Work**')}`, TRIP, previous),
  ).toBe(stored)
  expect(read(`${TRIP_STATE}\n${TRIP_RECORDS}`, TRIP, previous)).toBe(stored)
  expect(read(TRIP_RECORDS, TRIP, previous)).toBe(
    `${EARLIER}\n- At that point: Open: the check fails\n${TRIP_RECORDS}`,
  )
})

test.each(['<think>Hm, a trip.</think>', 'Hm, a trip.\n</think>\n\n', '[THINK]Hm, a trip.[/THINK]'])(
  'reasoning such as %j is never stored',
  (reasoning) => {
    expect(read(reasoning + TRIP_RECORDS, TRIP, '')).toBe(TRIP_RECORDS)
    expect(read(reasoning + TRIP_RECORDS, TRIP, EARLIER, true)).toBe(TRIP_RECORDS)
  },
)

const TOWNS =
  'Aarau Bern Chur Davos Emmen Flims Genf Horw Ins Jona Kloten Luzern Muri Nyon Olten Pully'.split(' ')
const VISITS = TOWNS.map(
  (town, at) => `- [2026-02-${10 + at}] The user tuned ${100 + at} strings in ${town}.`,
)

function bound(reply: string, works: string[] = []) {
  const written = `${VISITS.join('\n')}\n${TRIP_STATE}`
  return boundSummary({
    written,
    userRecords: [],
    works,
    budgetTokens: 200,
    count,
    compress: async () => reply,
  })
}

test('B1: a compression shortens the records and leaves the state as it is', async () => {
  const reply = `- [2026-02-25] The user tuned strings in ${TOWNS.join(', ')}.`
  expect((await bound(`Let me see.</think>\n${reply}`)).summary).toBe(`${reply}\n${TRIP_STATE}`)
})

test.each(["I'm sorry, I can't help with that.", '- The user tuned.', `${VISITS[0]}\n`.repeat(8)])(
  'F8, B2: after the compression %j, the state and the newest records stay',
  async (reply) => {
    const { summary, bound: sizes } = await bound(reply)
    expect(summary.endsWith(`${VISITS.slice(-6).join('\n')}\n${TRIP_STATE}`)).toBe(true)
    expect([sizes.outcome, sizes.after <= 200]).toEqual(['truncated', true])
  },
)

test('the newest works are listed within the same budget', async () => {
  const { works, bound: sizes } = await bound(
    '',
    TOWNS.map((town) => `- ${town}.md (changed)`),
  )
  expect([works?.at(-1), works?.includes('- Aarau.md (changed)'), sizes.after <= 200]).toEqual([
    '- Pully.md (changed)',
    false,
    true,
  ])
})

test('F8: a tool call is no compression, though it has the words of the records', () => {
  const records = '- The user asked to look at the harbour.\n- The harbour was shut, so they will look again.'
  expect(isCompressionOf('- They will look at the shut harbour again.', records, 0.5)).toBe(true)
  expect(isCompressionOf('{"look": "harbour shut", "input": "look"}', records, 0.5)).toBe(false)
})
