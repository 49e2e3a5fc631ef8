import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { startChat } from '../service/chat.ts'
import { prose, user, withFile } from './items.ts'

async function searcher() {
  const { service } = await startChat({
    history: [
      user('We were running to the Café Müller.'),
      user('The organization of foo-bar.ts'),
      user('我们下个月搬到杭州去住'),
      withFile('See the file', `${prose(500)} The turbine hums. ${prose(500)} The turbine stops.`),
      user('To be or not to be'),
    ],
  })
  return (query: string) => service.call('search', { query })
}

test.each([
  ['run', 0],
  ['runni', 0],
  ['cafe MULL', 0],
  ['organiza', 1],
  ['foo-bar.ts', 1],
  ['杭州', 2],
  ['州', 2],
  ['turbine', 3],
  ['notes.txt', 3],
  ['not to be', 4],
])('search finds "%s", once', async (query, seq) => {
  expect(await (await searcher())(query)).toMatchObject([{ seq }])
})

test('search needs every word, and only the last may be unfinished', async () => {
  const search = await searcher()
  for (const query of ['running turbine', 'mul cafe', '州杭', '', '*'])
    expect(await search(query)).toEqual([])
})

test('a snippet is one short line around the words', async () => {
  const [hit] = await (await searcher())('turbines stop')
  expect(hit!.snippet).toMatch(/^….{0,160}The turbine stops\.$/)
})

test('no query text raises an error', async () => {
  const search = await searcher()
  await fc.assert(
    fc.asyncProperty(fc.oneof(fc.string(), fc.string({ unit: 'binary' })), async (query) => {
      for (const { snippet } of await search(query)) expect(snippet.length).toBeLessThan(170)
    }),
    { seed: 2, examples: [['" OR "'], ['a AND'], ['NEAR('], ['turbine '.repeat(20)]] },
  )
})
