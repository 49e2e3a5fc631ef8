import { scriptedModel } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { httpError, quickCount, recordingSummarizer, sized, startChat, turns } from '../service/chat.ts'

test('a summary that was prepared ahead leaves a quarter of the room word for word at its cut', async () => {
  const shares: number[] = []
  const chat = await startChat({
    summarizer: recordingSummarizer().summarizer,
    model: { window: 8192 },
    onMetrics: ({ retainedTokens, thresholds }) => shares.push(retainedTokens / (thresholds.cut / 0.8)),
  })
  for (let turn = 0; shares.length < 2; turn++) {
    await chat.say(sized(`[q${turn}]`, 80))
    await chat.rest()
  }
  for (const share of shares) expect(share).toBeCloseTo(0.25, 1)
})

test('S5: a summary model far smaller than the chat model still reads every folded message', async () => {
  const authors: string[] = []
  const chat = await startChat({
    model: { window: 200_000 },
    summaryModel: scriptedModel({ name: 'small', window: 2048, countTokens: quickCount }),
    onMetrics: ({ foldedByQuick, foldedByModel }) => authors.push(`${foldedByQuick} ${foldedByModel > 0}`),
  })
  for (let turn = 0; turn < 30; turn++) {
    await chat.say(sized(`[q${turn}]`, 600))
    await chat.rest()
  }
  await chat.call('compact')
  expect(authors).toEqual(['0 true'])
})

test('S3, S5: while the request fits, what eight stages cannot reach is left for the next run', async () => {
  const summaryModel = scriptedModel({ name: 'small', window: 2048, countTokens: quickCount })
  const chat = await startChat({ model: { window: 64_000 }, summaryModel, history: turns(40, 300) })
  const callsByTurn = []
  for (let turn = 0; turn < 3; turn++) {
    await chat.say('Go on.')
    await chat.rest()
    callsByTurn.push(summaryModel.requests.length)
  }
  expect(callsByTurn.slice(0, 2)).toEqual([8, 16])
  const read = summaryModel.requests.flatMap(({ texts }) => texts.join().match(/\[q\d+\]/g))
  expect(read).toEqual(read.map((_, turn) => `[q${turn}]`))
})

test('once credit has refused a summary call, the next asks for no more than it covers', async () => {
  const { summarizer, tasks } = recordingSummarizer(({ maxOutputTokens }) => {
    if (maxOutputTokens > 9000) throw httpError(402, 'You can only afford 9000.')
    return '- A record.'
  })
  const chat = await startChat({ summarizer, model: { window: 32_000 }, history: turns(20, 200) })
  await chat.call('compact')
  await chat.call('redoCompaction')
  expect(tasks.map(({ maxOutputTokens }) => maxOutputTokens > 9000)).toEqual([true, false, false])
})
