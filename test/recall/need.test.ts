import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { ArrayHistory } from '../../src/history/array-history.ts'
import { Reach } from '../../src/memory/recall/reach.ts'
import { fitRecall, renderRecall } from '../../src/memory/recall/render-recall.ts'
import { quickCount, startChat } from '../service/chat.ts'
import { exchanges, folded, otherTalk, recallIn } from './folded.ts'

const FACTS = [
  'The loan number is TL-1184, and everything goes back on Tuesday.',
  'Noted. Take the loan list with you.',
  'My neighbour Okonkwo keeps the spare key.',
  'That is handy.',
]

test('R9: a message that needs nothing of the past recalls nothing', async () => {
  const chat = await folded(FACTS)
  for (const message of [
    'What is 17 times 23?',
    'Make it shorter.',
    'go on',
    'Write a haiku about the garden.',
    'I spent the whole weekend in the garden and my back hurts, but the weather was lovely.',
    '今天天气怎么样？',
  ])
    expect(recallIn(await chat.next(message)), message).toBe('')
})

test('R9: a question that the tail answers recalls nothing', async () => {
  const chat = await folded(FACTS)
  await chat.add(exchanges(['They gave me a new loan number, TL-2001.', 'Noted.']))
  expect(recallIn(await chat.next('What is the loan number?'))).toBe('')
})

test('R9: a question that one passage answers gets a few lines, with a handle', async () => {
  const chat = await folded(FACTS)
  for (const next of [
    'What was the loan number?',
    'whats the loan number',
    'I am at the desk. Remind me of the loan number.',
  ]) {
    const { recalled, parts } = await chat.call('inspect', { next })
    expect(recallIn(await chat.next(next)), next).toContain(
      'TL-1184, and everything goes back on Tuesday. (item-0)',
    )
    expect([recalled.length <= 3, parts.recall < 150], next).toEqual([true, true])
  }
})

test('R9: a name that comes up again brings the line that explains it', async () => {
  expect(recallIn(await (await folded(FACTS)).next('Write a thank-you note to Okonkwo.'))).toContain(
    'spare key',
  )
})

test('R9: the room for a question that ranges over the past grows with the window', async () => {
  const history = Array.from({ length: 250 }, (_, at) =>
    exchanges([
      `Roof visit ${at}: the builder found ${at + 2} cracked slates above window W${at}, and will come again.`,
      'Noted.',
    ]),
  ).flat()
  const sizes: number[] = []
  for (const window of [4000, 64_000]) {
    const chat = await startChat({ history: [...history, ...otherTalk(4)], model: { window } })
    await chat.call('compact', { upToSeq: history.length, quick: true })
    const { parts, tokens } = await chat.call('inspect', {
      next: 'Summarize everything I said about the roof',
    })
    expect(tokens).toBeLessThan(window)
    sizes.push(parts.recall)
  }
  expect([sizes[0]! > 1500, sizes[1]! > 6000]).toEqual([true, true])
})

test.each([
  [
    'My dentist appointment is on 3 March.',
    'Correction: the surgery just rang, and they moved me to 19 April.',
    'When is my dentist appointment?',
  ],
  [
    'The kitchen may cost 12,000 euros.',
    'Scratch that, we can go up to 15,500.',
    'What may the kitchen cost?',
  ],
  ['My flight to Oslo leaves at 7:40.', 'The airline wrote: pushed to 11:15.', 'When is my Oslo flight?'],
  ['The party is at the boathouse.', 'Change of plan: we meet in the old mill.', 'Where is the party?'],
  [
    'Mein Steuertermin ist am 5. Mai.',
    'Die Kanzlei rief an, jetzt doch erst am 22. Juni.',
    'Wann ist mein Steuertermin?',
  ],
  ['我的体检安排在3月8日。', '医院刚来电话，改到4月2日了。', '我什么时候体检？'],
])(
  'W3: "%s" comes with its correction, in order, and not with a change of another kind',
  async (statement, correction, question) => {
    const other = 'Actually my address is now jo@example.com.'
    const chat = await folded([
      statement,
      'Noted.',
      ...otherTalk(10),
      ...exchanges([other, 'Noted.']),
      ...otherTalk(10),
      ...exchanges([correction, 'Noted.']),
    ])
    const recalled = recallIn(await chat.next(question))
    expect(recalled.slice(recalled.indexOf(statement))).toContain(
      `[May correct what came before]\n${correction}`,
    )
    expect(recalled).toContain(statement)
    expect(recalled).not.toContain(other)
  },
)

test('P3: a history tool gives a rule with its withdrawal, though that is still in the tail', async () => {
  for (const call of [
    { name: 'search_history', input: { query: 'French' } },
    { name: 'read_original', input: { handle: 'item-0' } },
  ]) {
    const reply = ({ prompt }) => (prompt.at(-1).role === 'user' ? { toolCalls: [call] } : 'Found.')
    const chat = await folded(['Always answer in French.', 'Entendu.'], {
      model: { toolCalling: true, reply },
    })
    await chat.add(exchanges(['Stop answering in French.', 'Fine.']))
    const withdrawal = (await chat.items()).at(-2)!
    await chat.say('Look it up')
    const { text, sources } = (await chat.items()).findLast((item) => item.role === 'tool')!
    expect(text).toMatch(/(Always answer in French|Entendu)[^]*Stop answering in French/)
    expect(sources!.map(({ itemId }) => itemId)).toContain(withdrawal.id)
  }
})

test('P3: a rule that is no longer on the list of pins is recalled with its withdrawal', async () => {
  const rules = (from: number, length: number) =>
    Array.from({ length }, (_, at) => [`Never mention topic${from + at}.`, 'Noted.']).flat()
  const [rule, withdrawal] = ['Always quote prices in guineas.', 'Forget the rule about guineas.']
  const chat = await folded([...rules(0, 16), rule, 'Noted.', ...rules(16, 60), withdrawal, 'Noted.'])
  expect(await chat.next('Hello')).not.toContain(rule)
  expect(recallIn(await chat.next('What did I say about quoting prices?'))).toMatch(
    /quote prices[^]*Forget the rule/,
  )
})

test.each([
  ['My accountant is Helen Park.', 'Omar Diaz handles my books these days.', 'Who is my accountant?'],
  ['I am lending my brother 600.', 'He only needs 450.', 'How much am I lending my brother?'],
  ['The puppy is called Biscuit.', 'The kids outvoted me. Waffles wins.', 'What is the puppy called?'],
  ['新项目的负责人是王磊。', '李娜接手了。', '新项目的负责人是谁？'],
  [
    'My thesis supervisor is Ada Obi.',
    'Reassigned to Dr Novak today.',
    'Write an email to my thesis supervisor.',
  ],
])('W3: "%s" comes with "%s", which has no cue', async (statement, correction, message) => {
  const questions = Array.from({ length: 20 }, (_, at) => [`What is ${at} squared?`, `${at * at}.`]).flat()
  const chat = await folded([statement, 'Noted.', ...questions, correction, 'Noted.'])
  const recalled = recallIn(await chat.next(message))
  expect([recalled.includes(statement), recalled.includes(correction)]).toEqual([true, true])
})

test('W3: a correction is found past much other news, some of it with dates too', async () => {
  const correction = 'He cannot come and offered 6 November.'
  const dated = [
    'Bins go on 2 May.',
    'Term ends on 9 July.',
    'Rent is due on 1 June.',
    'Jo flies on 4 April.',
  ]
  const others = Array.from({ length: 12 }, (_, at) => `Shelf ${at} holds ${at + 20} jars.`)
  const said = ['The roofer comes on 23 October.', ...dated, ...others, correction]
  const chat = await folded(said.flatMap((text) => [text, 'Noted.']))
  expect(recallIn(await chat.next('When does the roofer come?'))).toContain(correction)
})

test('P3: a rule that comes back as a correction brings its own withdrawal', async () => {
  const [rule, withdrawal] = ['Always book the 9:15 train instead.', 'Forget the rule about the train.']
  const said = ['My commute starts at 8:40.', 'Noted.', rule, 'Noted.', ...otherTalk(30)]
  const chat = await folded([...said, ...exchanges([withdrawal, 'Noted.'])])
  expect(recallIn(await chat.next('When does my commute start?'))).toMatch(/9:15 train[^]*Forget the rule/)
})

test('P3: a withdrawal that is folded during the turn joins the rule that was recalled', async () => {
  const [rule, withdrawal] = ['Always answer in French.', 'Stop answering in French.']
  const chat = await folded([`My locker is 4471. ${rule}`, 'Noted.'])
  await chat.add([...exchanges([withdrawal, 'Fine.']), ...otherTalk(2)])
  await chat.say('Which locker did I say was mine?')
  await chat.call('compact', { upToSeq: (await chat.items()).length - 3 })
  expect(recallIn(await chat.next())).toMatch(new RegExp(`${rule}[^]*${withdrawal}`))
})

test('W3: a long paste that opens like a correction does not keep a statement out', async () => {
  const paste = `Correction of 9 May: ${'the yard is swept, '.repeat(24)}\n\n${'Nothing else to report. '.repeat(4000)}`
  const chat = await folded(['My dentist appointment is on 3 March.', 'Noted.', paste, 'Read.'])
  expect(recallIn(await chat.next('When is my dentist appointment?'))).toContain('3 March')
})

test('R1: whatever the passages, a recall is cut to its room in a few steps', async () => {
  const texts = ['', 'x'.repeat(32), 'word '.repeat(500), '😀'.repeat(400)]
  const branch = new ArrayHistory()
  for (const [at, text] of texts.entries()) branch.append({ id: `${at}`, role: 'user', text, tokens: 1 })
  const input = { history: new Reach(branch), count: quickCount }
  const passage = fc
    .record({ seq: fc.nat(3), note: fc.constantFrom(undefined, 'newest' as const, 'correction' as const) })
    .map(({ seq, note }) => ({ itemId: `${seq}`, seq, from: 0, to: texts[seq]!.length, note }))
  await fc.assert(
    fc.property(
      fc.array(fc.array(passage, { maxLength: 2 })),
      fc.integer({ min: -20, max: 900 }),
      (groups, room) => {
        const text = renderRecall(input.history, fitRecall({ ...input, room }, groups))
        expect([quickCount(text) <= Math.max(0, room), text.isWellFormed()]).toEqual([true, true])
      },
    ),
    {
      seed: 5,
      numRuns: 300,
      examples: [[[[{ itemId: '1', seq: 1, from: 0, to: 32, note: undefined }]], -2]],
    },
  )
})

test('P3: a pin on a rule that was said again later is sent with the withdrawal', async () => {
  const [rule, withdrawal] = ['Always answer in French.', 'Stop answering in French.']
  const chat = await folded([rule, 'Noted.', rule, 'Noted.', withdrawal, 'Fine.'])
  await chat.call('pin', { seq: 0 })
  expect(await chat.next('Hello')).toMatch(new RegExp(`<pinned>[^]*${rule}[^]*${withdrawal}[^]*</pinned>`))
})
