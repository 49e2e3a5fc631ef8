import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { sized, startChat, temporaryFolder } from '../service/chat.ts'

const said = (text: string) => ({ role: 'user' as const, text })

test('a search finds exactly the messages that have every word, however far apart, a page at a time', async () => {
  const words = fc.subarray(['alder', 'birch', 'cedar'])
  await fc.assert(
    fc.asyncProperty(fc.array(words, { maxLength: 500, size: 'max' }), words, async (messages, wanted) => {
      const gap = `\n\n${sized('gap', 300)}\n\n`
      const chat = await startChat({ history: messages.map((each) => said(each.join(gap))) })
      const seqs: number[] = []
      for (let more: boolean | undefined = true; more;) {
        const page = await chat.service.call('search', { query: wanted.join(' '), offset: seqs.length })
        more = page.at(-1)?.more
        expect(page.length > 0 || seqs.length === 0).toBe(true)
        seqs.push(...page.map(({ seq }) => seq))
      }
      const matching = [...messages.keys()].filter((seq) =>
        wanted.every((word) => messages[seq]!.includes(word)),
      )
      expect(seqs).toEqual(wanted.length > 0 ? matching.toReversed() : [])
    }),
    { seed: 6, numRuns: 10 },
  )
})

test('a hit names the words as they stand in the message', async () => {
  const chat = await startChat({ history: [said('We were Running to the Café by the 北墙边.')] })
  const [hit] = await chat.service.call('search', { query: 'runs 北墙 cafe' })
  expect(hit!.marks).toEqual(['Running', '北墙', 'Café'])
})

test('titles are found in any letter case, also in the archive', async () => {
  const chat = await startChat()
  await chat.call('updateConversation', { title: 'Été: roof repairs', archived: true })
  const found = async (query: string) =>
    (await chat.service.call('searchTitles', { query })).map(({ id }) => id)
  expect([await found('ROOF ete rep'), await found('roof tiles'), await found('%')]).toEqual([
    [chat.id],
    [],
    [],
  ])
})

test('the title that was typed comes before newer ones that only have its words', async () => {
  const { service } = await startChat()
  for (let at = 0; at < 600; at += 10) await service.call('createConversation', { title: `Chat ${at}` })
  expect((await service.call('searchTitles', { query: 'chat 0' }))[0]!.title).toBe('Chat 0')
})

test('find takes a literal text, and only in the branch on show', async () => {
  const history = [said('Call foo(3.5), then FOO(4)'), said('food'), said('foo(old)')]
  const chat = await startChat({ dataDir: temporaryFolder(), history })
  await chat.call('edit', { seq: 2, text: 'new' }).then(chat.settled)
  expect(await chat.call('find', { query: 'foo(' })).toEqual({ matches: [{ seq: 0, count: 2 }] })
  await chat.add(Array(1001).fill(said('墙')))
  const { matches, more } = await chat.call('find', { query: '墙' })
  expect([matches.length, matches.at(-1)!.seq, more]).toEqual([1000, (await chat.items()).length - 1, true])
})

test('a short word is marked only where it stands alone', async () => {
  const { service } = await startChat({ history: [{ role: 'user', text: 'An apple and a cat' }] })
  expect(await service.call('search', { query: 'a cat' })).toMatchObject([{ marks: ['a', 'cat'] }])
})
