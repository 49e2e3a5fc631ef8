import { expect, onTestFinished, test, vi } from 'vitest'
import { recordingSummarizer, startChat, turns, until } from './chat.ts'

test('M6: regenerations, edits and side conversations past the threshold pay for one summary', async () => {
  const { folds, summarizer } = recordingSummarizer()
  const chat = await startChat({ summarizer, history: turns(20) })
  await chat.say('Go').then(chat.rest)
  const question = (await chat.items()).findLast(({ role }) => role === 'user')!.seq
  for (let again = 0; again < 3; again++) {
    await chat.call('regenerate', { seq: question }).then(chat.rest)
    await chat.call('edit', { seq: question, text: 'Go on' }).then(chat.rest)
    const side = chat.on((await chat.call('startSide')).id)
    await side.say('Aside').then(side.rest)
  }
  expect(folds()).toHaveLength(1)
})

test('M6: deleting a folded message is made good once for all side conversations', async () => {
  const { folds, summarizer } = recordingSummarizer()
  const chat = await startChat({ summarizer, history: turns(20) })
  await chat.call('compact')
  const all = [chat]
  for (let side = 0; side < 6; side++) all.push(chat.on((await chat.call('startSide')).id) as never)
  await chat.call('deleteItem', { seq: 2 })
  for (const one of all) await one.settled()
  expect(new Set(await Promise.all(all.map(async (one) => (await one.force()).head!.id))).size).toBe(1)
  for (const one of all) await one.say('Go').then(one.rest)
  expect(folds()).toHaveLength(2)
})

/** A chat past its threshold on a server of unknown kind, whose replies wait for `firstWord` and whose summaries never end. */
async function onUnknownServer(firstWord: (isSummarizing: () => boolean) => Promise<unknown>) {
  const signals: AbortSignal[] = []
  const summary = ({ signal }) => new Promise<string>(() => signals.push(signal))
  const isSummarizing = () => signals.some(({ aborted }) => !aborted)
  const reply = () => firstWord(isSummarizing).then(() => 'Noted.')
  const chat = await startChat({ history: turns(20), model: { concurrency: undefined, reply, summary } })
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] })
  onTestFinished(() => void vi.useRealTimers())
  /** Returns how long the reply took. */
  async function turn() {
    await chat.call('saveDraft', { text: 'typing' })
    const [asked, start] = [chat.chats().length, performance.now()]
    await chat.call('send', { text: 'Go' })
    await until(() => chat.chats().length > asked)
    while ((await chat.state()).activity !== 'idle') await vi.advanceTimersByTimeAsync(50)
    return performance.now() - start
  }
  return { signals, turn }
}
const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms))

test.each([1800, 12_000])(
  'M6: a parallel server whose replies take %i ms to start loses one summary at most',
  async (ms) => {
    const { signals, turn } = await onUnknownServer(() => sleep(ms))
    for (let count = 0; count < 8; count++) await turn()
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, false])
  },
)

test('M2: on a server that turns out to be serial, no turn waits long for a summary', async () => {
  const { turn } = await onUnknownServer(async (isSummarizing) => {
    while (isSummarizing()) await sleep(10)
  })
  for (let count = 0; count < 8; count++) expect(await turn()).toBeLessThan(1800)
})
