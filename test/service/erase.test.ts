import { cpSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { onDisk } from '../storage/files.ts'
import { png } from '../transfer/samples.ts'
import { query, recordingSummarizer, round, startChat, temporaryFolder, turns } from './chat.ts'

const SECRET = 'xylophonequartz'
/** Pleat scrubs its files when it closes. */
const onDiskAfterClose = async ({ service }, dataDir: string, text = SECRET) =>
  onDisk(dataDir, await service.close().then(() => text))
/** It repeats the secret whenever it sees it, as a good summarizer would. */
const faithful = () =>
  recordingSummarizer(({ prompt }) => (prompt.includes(SECRET) ? `- told of ${SECRET}` : '- nothing much'))

test('H5: a deleted message leaves no trace in items, title, pins, summaries, the index or the files', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({ dataDir, summarizer: faithful().summarizer })
  await chat.say(`Always call it ${SECRET}.`)
  await chat.call('pin', { seq: 0 })
  for (let fold = 0; fold < 2; fold++) {
    await chat.add(turns(15))
    await chat.call('compact')
  }
  const side = chat.on((await chat.call('startSide')).id)
  await side.say('What do we call it?')
  const folded = (await chat.force()).head!.folded
  expect([onDisk(dataDir, SECRET), (await side.next()).includes(SECRET)]).toEqual([true, true])

  await chat.call('deleteItem', { seq: 0 })
  await Promise.all([chat.settled(), side.settled()])
  expect([await chat.next('What do we call it?'), await side.next()].join()).not.toContain(SECRET)
  expect([await chat.service.call('search', { query: SECRET }), await chat.title()]).toEqual([[], ''])
  expect((await chat.force()).head).toMatchObject({ folded, provenance: { author: 'quick' } })

  await chat.say('Go on')
  await chat.rest()
  expect((await chat.force()).head!.provenance.author).toBe('model')
  await Promise.all([chat.expectSound(), side.expectSound()])
  expect(await onDiskAfterClose(chat, dataDir)).toBe(false)
})

test('H5: standing instructions outlast the deletion of another message, and return with that of their revocation', async () => {
  const said = ['Never use emoji.', 'Always answer in French.', 'You can use emoji again.', 'Nice weather.']
  const history = said.flatMap((text) => [{ role: 'user' as const, text }, turns(1)[1]!])
  const chat = await startChat({ model: null, history: [...history, ...turns(30)] })
  await chat.call('compact')
  const pinsWithout = async (seq: number) => {
    await chat.call('deleteItem', { seq }).then(chat.settled)
    return (await chat.force()).pins.map(({ text }) => text)
  }
  expect(await pinsWithout(6)).toEqual([said[1]])
  expect(await pinsWithout(4)).toEqual([said[0], said[1]])
  expect(await pinsWithout(2)).toEqual([said[0]])
})

test('H5: deleting a reply takes its tool results and their cards, and a file goes with its message', async () => {
  const dataDir = temporaryFolder()
  const [call, result] = round('r', [1])
  const chat = await startChat({
    dataDir,
    keepToolResults: 0,
    history: [turns(1)[0]!, call!, { ...result!, text: `${SECRET} `.repeat(99) }],
  })
  await chat.call('compact')
  expect((await chat.force()).cards[0]!.text).toContain(SECRET)
  await chat.call('deleteItem', { seq: 1 }).then(chat.settled)
  expect((await chat.items()).map(({ role }) => role)).toEqual(['user', 'erased', 'erased', 'compaction'])

  await chat.say('Look', [await chat.attach('a.png', Buffer.concat([png(), Buffer.from(SECRET)]))])
  await chat.call('deleteItem', { seq: 4 })
  expect(await onDiskAfterClose(chat, dataDir)).toBe(false)
})

test('H5: deleting a conversation erases it and its side conversations, and never harms one promoted from it', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({
    dataDir,
    summarizer: faithful().summarizer,
    history: [{ role: 'user', text: 'sharedwording' }, ...turns(20).slice(1)],
  })
  await chat.call('compact')
  const promoted = chat.on((await chat.call('startSide')).id)
  await promoted.say('kept')
  await promoted.call('promoteSide')
  const side = chat.on((await chat.call('startSide')).id)
  for (const doomed of [chat, side]) {
    await doomed.say(SECRET)
    await doomed.add(turns(15))
    await doomed.call('compact', { focus: SECRET })
    await doomed.call('saveDraft', { text: SECRET })
  }
  const before = [await promoted.items(), await promoted.next('Anything about sharedwording?')]

  await chat.call('deleteConversation')
  await expect(side.call('open')).rejects.toMatchObject({ failure: { code: 'not-found' } })
  expect(await chat.service.call('search', { query: SECRET })).toEqual([])
  expect(await onDiskAfterClose(chat, dataDir)).toBe(false)
  const again = await startChat({ dataDir }, promoted.id)
  expect([await again.items(), await again.next('Anything about sharedwording?')]).toEqual(before)
  expect(await again.service.call('search', { query: 'sharedwording' })).toMatchObject([
    { conversationId: promoted.id, seq: 0 },
  ])
  await again.expectSound()

  await again.call('deleteConversation').then(() => again.service.close())
  expect([onDisk(dataDir, 'sharedword'), onDisk(dataDir, 'nothing much')]).toEqual([false, false])
})

test('H5: no copy stays in the unused part of a page, where rebalancing can leave one', async () => {
  const dataDir = temporaryFolder()
  const first = await startChat({ dataDir, history: turns(60) })
  await first.service.close()
  const file = join(dataDir, 'pleat.db')
  const bytes = readFileSync(file)
  const lastPage = Math.floor(bytes.lastIndexOf('[a59]') / 4096) * 4096
  const gap = lastPage + 8 + 2 * bytes.readUInt16BE(lastPage + 3)
  expect(lastPage + bytes.readUInt16BE(lastPage + 5) - gap).toBeGreaterThan(SECRET.length)
  bytes.write(SECRET, gap)
  writeFileSync(file, bytes)

  const chat = await startChat({ dataDir }, first.id)
  await chat.call('deleteItem', { seq: 0 })
  expect(await onDiskAfterClose(chat, dataDir)).toBe(false)
})

test('H5: a scrub that a crash cut short is finished later, and gives the space back', async () => {
  const [dataDir, crashed] = [temporaryFolder(), temporaryFolder()]
  const chat = await startChat({ dataDir, history: [{ role: 'user', text: SECRET }, ...turns(500, 500)] })
  await chat.call('deleteConversation')
  cpSync(dataDir, crashed, { recursive: true })
  expect(onDisk(crashed, SECRET)).toBe(true)
  expect(await onDiskAfterClose(await startChat({ dataDir: crashed }), crashed)).toBe(false)
  expect(statSync(join(crashed, 'pleat.db')).size).toBeLessThan(300_000)
})

test('H5: a reader keeps its view through a deletion, whose text goes when the reader is done and Pleat is idle', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({ dataDir })
  await chat.say(SECRET)
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  onTestFinished(() => void vi.useRealTimers())
  const reader = await startChat({ dataDir, readOnly: true }, chat.id)
  await chat.call('deleteItem', { seq: 0 })
  expect((await reader.items())[0]!.text).toBe(SECRET)
  await reader.service.close()
  // Reading the files from this process would drop SQLite's locks on them.
  await vi.waitFor(() => {
    vi.advanceTimersByTime(2000)
    expect(query(dataDir, 'SELECT count(*) FROM scrubs')).toBe(0)
  }, 20_000)
  expect(onDisk(dataDir, SECRET)).toBe(false)
})

test('H3, H5: a long file is whole after a restart, is shared by an edit, and goes with its last message', async () => {
  const dataDir = temporaryFolder()
  // The odd start puts the edges of pieces inside surrogate pairs.
  const text = `x${'😀'.repeat(70_000)} ${SECRET} ${'and so on '.repeat(20_000)}`
  const original = Buffer.from(`\uFEFF${text}`)
  const first = await startChat({ dataDir })
  const attachmentId = await first.attach('a.txt', original)
  await first.say('Read this', [attachmentId])
  await first.call('edit', { seq: 0, text: 'Read that' }).then(first.settled)
  await first.service.close()

  const chat = await startChat({ dataDir }, first.id)
  await chat.call('deleteItem', { seq: 0 }).then(chat.settled)
  await chat.call('switchFork', { seq: 0, index: 0 })
  expect(await chat.call('readItem', { seq: 0 })).toBe(`Read this\n\n[Attachment: a.txt]\n${text}`)
  expect((await chat.service.call('downloadAttachment', { attachmentId })).base64).toBe(
    original.toString('base64'),
  )
  await chat.call('deleteItem', { seq: 0 })
  expect(await onDiskAfterClose(chat, dataDir)).toBe(false)
})
