import type { ScriptedModelOptions } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { type ChatOptions, httpError, lookTool, sized, startChat, turns } from '../service/chat.ts'

/** Histories are this many turns of about 110 tokens to a window of 4,096. */
const WINDOW = 37
const chinese = (count: number) =>
  Array.from({ length: count }, (_, index) => ({
    role: index % 2 ? ('assistant' as const) : ('user' as const),
    text: `第${index}条：我们下周三在上海开会，预算是四万二千元，请把会议记录发给财务部门。`.repeat(2),
  }))
const withSummary = (summary: ScriptedModelOptions['summary']): ChatOptions => ({
  model: { summary },
  history: turns(WINDOW),
})
const numberless: ScriptedModelOptions['reply'] = ({ tokens, maxOutputTokens }) =>
  tokens + maxOutputTokens > 4096
    ? Promise.reject(httpError(400, 'Your input exceeds the context window of this model.'))
    : sized('- ok', 50)

const SCENARIOS: [string, ChatOptions][] = [
  ['a history of 1.25 windows', { history: turns(Math.ceil(WINDOW * 1.25)) }],
  ['a history of 10 windows', { history: turns(WINDOW * 10) }],
  ['a history of 100 windows', { history: turns(WINDOW * 100) }],
  ['a summarizer that returns 40,000 tokens', withSummary(`${sized('- a record', 40)}\n`.repeat(1000))],
  ['a summarizer that returns nothing', withSummary('')],
  ['a summarizer that is cut off', withSummary({ text: '- half', cutOff: true })],
  ['a summarizer that returns a 500', withSummary(() => Promise.reject(httpError(500, 'Down')))],
  [
    'a summarizer that never answers',
    { ...withSummary(() => new Promise(() => {})), compactionTimeoutMs: 50 },
  ],
  [
    'one old turn larger than the window',
    { history: [...turns(3), ...turns(1, 6000, 3), ...turns(3, 50, 4)] },
  ],
  ['Chinese text', { history: chinese(200), countTokens: undefined }],
  [
    'a real window half the configured one',
    { model: { window: 8192, realWindow: 4096 }, history: turns(WINDOW) },
  ],
  [
    'the same, with no numbers in the error',
    {
      model: { window: 8192, realWindow: Infinity, reply: numberless, summary: numberless },
      history: turns(WINDOW * 2),
    },
  ],
]

test.each(SCENARIOS)('S5: with %s, every turn is answered and nothing is lost', async (_name, options) => {
  const chat = await startChat({ ...options, model: { reply: sized('reply', 100), ...options.model } })
  const before = structuredClone(await chat.items())
  for (let turn = 0; turn < 25; turn++) {
    await chat.say(
      options.history![0]!.text.startsWith('第') ? chinese(1)[0]!.text : sized(`[new${turn}]`, 100),
    )
    await chat.expectAnswered()
  }
  await chat.rest()
  await chat.expectSound()
  expect((await chat.items()).slice(0, before.length)).toEqual(before)
  expect((await chat.rows()).filter(({ status }) => status === 'completed').length).toBeGreaterThan(1)
  expect(chat.refusals()).toHaveLength(options.model?.realWindow === 4096 ? 1 : 0)
  expect(chat.model.requests.length - chat.chats().length).toBeLessThan(30)
})

test('S5, faults 7 and 16: one turn of 200 tool rounds is folded inside, and goes on with no made-up user message', async () => {
  let rounds = 0
  const reply = () => (++rounds > 200 ? 'All done.' : { toolCalls: [{ name: 'look', input: { n: rounds } }] })
  const chat = await startChat({
    tools: lookTool(({ n }) => sized(`[result${n}]`, 200)),
    model: { window: 8192, reply },
    history: turns(5),
  })
  await chat.say('[task] Check all 200 files')
  await chat.expectAnswered()
  await chat.expectSound()

  expect([chat.refusals(), chat.chats().length]).toEqual([[], 201])
  for (const [index, { texts, prompt }] of chat.chats().entries()) {
    expect(texts.join().split('[task]')).toHaveLength(2)
    if (index > 0)
      expect([prompt.at(-1)!.role, texts.at(-1)]).toEqual(['tool', sized(`[result${index}]`, 200)])
  }
  expect(chat.lastRequest()).toMatch(/\[task\] Check all 200 files\n\n<summary>/)
  expect((await chat.force()).head!.folded).toMatchObject([{ from: 0, to: 10 }, { from: 11 }])
  const lastSummary = chat.model.requests.findLast(({ kind }) => kind === 'summary')!.texts[1]
  expect(lastSummary).toMatch(/<reference>\n.*\n\[task\][^]*<transcript>(?![^]*\[task\])/)

  await chat.say('Thanks')
  await chat.expectAnswered()
})
