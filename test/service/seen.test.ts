import { expect, test } from 'vitest'
import { heldSummarizer, httpError, lookTool, recordingSummarizer, startChat, turns, until } from './chat.ts'

const refusal = (code: string) => ({ failure: { code } })

test('an action on a message is refused once another has taken its place', async () => {
  const chat = await startChat({ history: turns(2) })
  const seen = { seq: 2, itemId: (await chat.items())[2]!.id }
  await chat.call('edit', { ...seen, text: 'changed' }).then(chat.settled)
  const before = await chat.texts()
  for (const name of ['regenerate', 'deleteItem', 'previewDeletion', 'pin', 'startSide', 'readItem'] as const)
    await expect(chat.call(name, seen)).rejects.toMatchObject(refusal('stale'))
  await expect(chat.call('edit', { ...seen, text: 'again' })).rejects.toMatchObject(refusal('stale'))
  await expect(chat.call('retry', { itemId: seen.itemId })).rejects.toMatchObject(refusal('stale'))
  expect(await chat.texts()).toEqual(before)
})

test('an action on a summary is refused after a newer one, but not after a change of pins', async () => {
  const chat = await startChat({ history: turns(20), summarizer: recordingSummarizer().summarizer })
  const first = await chat.call('compact')
  await chat.call('pin', { seq: 0 })
  const { cutId } = await chat.call('editSummary', { cutId: first.cutId, summary: '- mine' })
  await chat.add(turns(15))
  await chat.call('compact')
  const { summary } = (await chat.force()).head!
  await expect(chat.call('editSummary', { cutId, summary: '- old' })).rejects.toMatchObject(refusal('stale'))
  await expect(chat.call('undoCompaction', { cutId })).rejects.toMatchObject(refusal('stale'))
  await expect(chat.call('redoCompaction', { cutId })).rejects.toMatchObject(refusal('stale'))
  expect((await chat.force()).head!.summary).toBe(summary)
})

test('a second answer to an approval does not reach the next call with the same id', async () => {
  let runs = 0
  const chat = await startChat({
    tools: lookTool(() => `run ${++runs}`, { needsApproval: true }),
    model: { reply: { toolCalls: [{ name: 'look', id: 'call_0' }] } },
  })
  const waiting = async () => (await chat.state()).approvals[0]
  await chat.call('send', { text: 'Go' })
  await expect.poll(waiting).toBeDefined()
  const answer = { callId: 'call_0', itemId: (await waiting())!.itemId, answer: 'once' as const }
  await chat.call('answerApproval', answer)
  await expect.poll(async () => runs === 1 && (await waiting())).toBeTruthy()
  await expect(chat.call('answerApproval', answer)).rejects.toMatchObject(refusal('stale'))
  expect(runs).toBe(1)
})

test('after a failed regeneration of an early reply, a retry answers that question', async () => {
  const script = [() => Promise.reject(httpError(401, 'Bad key')), () => 'better']
  const chat = await startChat({ history: turns(3, 2), model: { reply: () => script.shift()!() } })
  const before = await chat.texts()
  await chat.call('regenerate', { seq: 1 }).then(chat.settled)
  expect(await chat.texts()).toEqual(before)
  await chat.call('retry').then(chat.settled)
  expect([await chat.texts(), (await chat.state()).failure]).toEqual([[before[0], 'better'], null])
})

test('a reply whose question was deleted is not answered with the question before', async () => {
  const chat = await startChat({ history: turns(2) })
  await chat.call('deleteItem', { seq: 2 }).then(chat.settled)
  await expect(chat.call('regenerate', { seq: 3 })).rejects.toThrow('was deleted')
  await expect(chat.call('retry')).rejects.toThrow('was deleted')
  await chat.call('deleteItem', { seq: 3 }).then(chat.settled)
  await expect(chat.call('retry')).rejects.toThrow('was deleted')
  expect(chat.chats()).toEqual([])
})

test('cancelling a compaction that waits behind a reply fails it at once, and spares the reply', async () => {
  const reply = Promise.withResolvers<string>()
  const chat = await startChat({ history: turns(10), model: { reply: () => reply.promise } })
  await chat.call('send', { text: 'Go' })
  const compacting = chat.call('compact')
  await chat.call('cancelCompaction')
  await expect(compacting).rejects.toMatchObject(refusal('cancelled'))
  reply.resolve('Here.')
  await chat.settled()
  expect([(await chat.texts()).at(-1), await chat.rows()]).toEqual(['Here.', []])
})

test('M6: cancelling a preview reaches the model call, and leaves other jobs alone', async () => {
  const { calls, summarizer } = heldSummarizer()
  const chat = await startChat({ history: turns(10), summarizer })
  const preview = chat.call('previewCompaction', { jobId: 'mine', focus: 'prices' })
  const compacting = chat.call('compact', { jobId: 'theirs' })
  await until(() => calls.length === 1)
  await chat.call('cancelCompaction', { jobId: 'mine' })
  await expect(preview).rejects.toMatchObject(refusal('cancelled'))
  await until(() => calls.length === 2)
  expect(calls.map(({ task }) => task.signal.aborted)).toEqual([true, false])
  calls[1]!.resolve('- theirs')
  await compacting
  expect((await chat.force()).head!.summary).toBe('- theirs')
})

test('H5: deleting a message names the conversations that share it, and refuses to reach an unnamed one', async () => {
  const chat = await startChat({ history: turns(2) })
  await chat.call('updateConversation', { title: 'Original' })
  const promoted = chat.on((await chat.call('startSide')).id)
  await promoted.call('promoteSide')
  expect(await promoted.call('previewDeletion', { seq: 0 })).toEqual([{ id: chat.id, title: 'Original' }])
  await expect(promoted.call('deleteItem', { seq: 0, alsoIn: [] })).rejects.toMatchObject(refusal('stale'))
  await promoted.call('deleteItem', { seq: 0, alsoIn: [chat.id] })
  expect((await chat.items())[0]!.role).toBe('erased')
})

test('a field that a command does not have is refused by name', async () => {
  const chat = await startChat()
  await expect(chat.call('updateConversation', { topP: 1 } as never)).rejects.toThrow('no field "topP"')
  await expect(chat.call('updateConversation', { temperature: 3 })).rejects.toThrow('"temperature"')
})
