import { expect, test } from 'vitest'
import { heldSummarizer, recordingSummarizer, sized, startChat, turns, until } from '../service/chat.ts'

/** With a 4,096-token window, this is just past the 70% at which a summary is prepared. */
const NEARLY_FULL = turns(20)

type Chat = Awaited<ReturnType<typeof startChat>>

const lastOf = async (chat: Chat, role: string) =>
  (await chat.items()).findLast((item) => item.role === role)!.seq

const ways: Record<string, (chat: Chat) => Promise<Omit<ReturnType<Chat['on']>, never>>> = {
  regenerations: async (chat) => (
    await chat.call('regenerate', { seq: await lastOf(chat, 'assistant') }),
    chat
  ),
  edits: async (chat) => (
    await chat.call('edit', { seq: await lastOf(chat, 'user'), text: 'Otherwise' }),
    chat
  ),
  async 'side conversations'(chat) {
    const side = chat.on((await chat.call('startSide')).id)
    await side.call('send', { text: 'By the way' })
    return side
  },
}

test.each(Object.keys(ways))('M6: ten %s reuse the summary that is stored', async (way) => {
  const { summarizer, tasks } = recordingSummarizer()
  const chat = await startChat({ summarizer, history: NEARLY_FULL })
  await chat.say('one')
  await chat.rest()
  let last
  for (let time = 0; time < 10; time++) await (last = await ways[way]!(chat)).rest()
  await last!.say(sized('a long one', 300))
  expect([tasks.length, chat.lastRequest().includes('- record 0')]).toEqual([1, true])
  await last!.expectSound()
})

test.each(Object.keys(ways))('M6: ten %s share the summary that is being written', async (way) => {
  const { summarizer, calls } = heldSummarizer()
  const chat = await startChat({ summarizer, history: NEARLY_FULL })
  await chat.say('one')
  let last
  for (let time = 0; time < 10; time++) await (last = await ways[way]!(chat)).settled()
  expect(calls.map(({ task }) => task.signal.aborted)).toEqual([false])
  calls[0]!.resolve('- written once')
  await last!.rest()
  await last!.say(sized('a long one', 300))
  expect([calls.length, chat.lastRequest().includes('- written once')]).toEqual([1, true])
})

test('M6: a shared call is cancelled when the last who waits for it leaves', async () => {
  const { summarizer, calls } = heldSummarizer()
  const chat = await startChat({ summarizer, history: NEARLY_FULL })
  await chat.say('one')
  const side = await ways['side conversations']!(chat)
  await side.settled()
  await chat.call('updateConversation', { autoCompact: false })
  expect(calls.map(({ task }) => task.signal.aborted)).toEqual([false])
  await side.call('updateConversation', { autoCompact: false })
  expect(calls.map(({ task }) => task.signal.aborted)).toEqual([true])
})

test('M6: an edit of a message that is being summarized cancels the call', async () => {
  const { summarizer, calls } = heldSummarizer()
  const chat = await startChat({ summarizer, history: NEARLY_FULL })
  await chat.say('one')
  await chat.call('edit', { seq: 2, text: 'Otherwise' })
  expect(calls[0]!.task.signal.aborted).toBe(true)
})

test('M3, M6: Compact takes over the call that the hidden task is making', async () => {
  const { summarizer, calls } = heldSummarizer()
  const chat = await startChat({ summarizer, history: NEARLY_FULL })
  await chat.say('one')
  const compacting = chat.call('compact')
  await until(async () => (await chat.rows()).length > 0)
  calls[0]!.resolve('- written once')
  await compacting
  expect([calls.length, (await chat.force()).head!.summary]).toEqual([1, '- written once'])
})

test('M6: Compact after a preview is free; another focus, a redo and Compact after an undo are written afresh', async () => {
  const { summarizer, tasks } = recordingSummarizer()
  const chat = await startChat({ summarizer, history: turns(15) })
  await chat.call('previewCompaction')
  await chat.call('previewCompaction', { focus: 'dates' })
  await chat.call('compact')
  expect([tasks.length, (await chat.force()).head!.summary]).toEqual([2, '- record 0'])
  await chat.call('redoCompaction')
  expect((await chat.force()).head!.summary).toBe('- record 2')
  await chat.call('undoCompaction')
  await chat.call('undoCompaction')
  await chat.call('compact')
  expect((await chat.force()).head!.summary).toBe('- record 3')
})

test('M6, H5: after a deletion, side conversations share one quick summary and one redo', async () => {
  const { summarizer, tasks } = recordingSummarizer()
  const chat = await startChat({ summarizer, history: turns(60) })
  await chat.call('compact')
  const callsForOne = tasks.length
  const all = [chat.on(chat.id)]
  for (let side = 0; side < 6; side++) all.push(chat.on((await chat.call('startSide')).id))
  await chat.call('deleteItem', { seq: 2 })
  for (const one of all) await one.call('open').then(one.settled)
  for (const one of all) await one.say('Go on')
  for (const one of all) await one.rest()
  expect(tasks.length).toBe(2 * callsForOne)
  expect(new Set(await Promise.all(all.map(async (one) => (await one.force()).head!.id))).size).toBe(1)
  expect((await chat.chain()).map(({ provenance }) => provenance.author)).not.toContain('quick')
})

test('M2, M6: work that keeps giving way to turns is started ever less often', async () => {
  const model = {
    window: 40_000,
    concurrency: 'serial' as const,
    summary: () => new Promise<never>(() => {}),
  }
  const chat = await startChat({ model, history: turns(200) })
  for (let turn = 0; turn < 15; turn++) {
    await chat.say('hi')
    await new Promise(setImmediate)
  }
  expect(chat.model.requests.filter(({ kind }) => kind === 'summary').length).toBeLessThanOrEqual(5)
})
