import { expect, onTestFinished, test, vi } from 'vitest'
import { startChat, turns, until } from './chat.ts'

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
