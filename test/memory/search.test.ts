import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { SearchIndex } from '../../main/search/search-index.ts'
import { snippetOf } from '../../main/search/snippet.ts'
import { itemsOf, openIndex, prose, tool, user, withFile } from './items.ts'

const items = itemsOf([
  user('We were running to the Café Müller.'),
  user('The organization of foo-bar.ts'),
  user('我们下个月搬到杭州去住'),
  withFile('See the file', `${prose(500)} The turbine hums. ${prose(500)} The turbine stops.`),
  user('To be or not to be'),
])
const shared = openIndex().index
for (const item of items) shared.add(3, item)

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
])('search finds "%s", once', (query, seq) => {
  expect([...shared.search(query)]).toEqual([{ branchId: 3, seq }])
})

test('search needs every word, and only the last may be unfinished', () => {
  for (const query of ['running turbine', 'mul cafe', '州杭', '', '*'])
    expect([...shared.search(query)]).toEqual([])
})

test('hits are bounded, and the newest come first', () => {
  const { index } = openIndex()
  for (let branchId = 1; branchId <= 300; branchId++) index.add(branchId, items[0]!)
  const found = [...index.search('running')].map(({ branchId }) => branchId)
  expect(found).toEqual(Array.from({ length: 200 }, (_, at) => 300 - at))
})

test('a snippet is one short line around the words', () => {
  expect(snippetOf(items[3]!, 'turbines stop')).toMatch(/^….{0,160}The turbine stops\.$/)
  expect(snippetOf(itemsOf([tool(`${prose(50)}\nCafé\nMüller ${prose(50)}`)])[0]!, 'cafe muller')).toContain(
    'Café Müller',
  )
})

test('no query text raises an error', async () => {
  await fc.assert(
    fc.property(fc.oneof(fc.string(), fc.string({ unit: 'binary' })), (query) => {
      expect([...shared.search(query)].length).toBeLessThanOrEqual(items.length)
      expect(snippetOf(items[3]!, query).length).toBeLessThan(170)
    }),
    { seed: 2, examples: [['" OR "'], ['a AND'], ['NEAR('], ['x '.repeat(1e5)]] },
  )
})

test.each([
  ['a few items', 40, 44],
  ['nearly all of a long branch', 10, 6000],
])('H5: the words of %s leave the file, despite writes and a restart between steps', (_, from, to) => {
  const folder = mkdtempSync(join(tmpdir(), 'pleat-search-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const path = join(folder, 'index.db')
  const { db, index } = openIndex(path)
  // FTS5 stores only how a term differs from the one before it, so the telling part comes last.
  const wordOf = (seq: number) => `w${seq}${seq >= from && seq < to ? 'zqsecretq' : 'zqkeptq'}`
  const itemAt = (seq: number) => ({ ...items[0]!, seq, text: `common ${wordOf(seq)}` })
  db.exec('BEGIN')
  for (let seq = 0; seq < 6000; seq++) {
    index.add(1, itemAt(seq))
    if (seq % 500 === 0) db.exec('COMMIT; BEGIN')
  }
  index.add(1, itemAt(from))
  db.exec('COMMIT')
  expect(readFileSync(path).includes('zqsecretq')).toBe(true)

  let written = 0
  const write = () => index.add(17, { ...items[0]!, seq: written++ })
  index.removeInSteps([{ branchId: 1, from, to }]).forEach(write)
  index.purgeInSteps().take(1).forEach(write)
  new SearchIndex(db).purgeInSteps().forEach(write)

  expect(readFileSync(path).includes('zqsecretq')).toBe(false)
  expect([...index.search(wordOf(from))]).toEqual([])
  expect([...index.search(wordOf(from - 1))]).toEqual([{ branchId: 1, seq: from - 1 }])
  expect([...index.search('running')]).toHaveLength(written)
  db.close()
})
