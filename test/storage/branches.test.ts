import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Store } from '../../main/storage/store.ts'
import type { Checkpoint } from '../../src/history/records.ts'
import { query, startChat, temporaryFolder, turns } from '../service/chat.ts'
import { onDisk } from './files.ts'

const say = (history) => history.append({ id: crypto.randomUUID(), role: 'user', text: '', tokens: 1 })

test('every stored message can be reached by the forks, which are the same whenever they were last asked for', async () => {
  const store = new Store()
  const { branches } = store
  const step = fc.record({
    action: fc.nat(2),
    which: fc.nat(),
    at: fc.nat(),
    added: fc.nat(3),
    looks: fc.boolean(),
  })
  await fc.assert(
    fc.property(fc.array(step, { maxLength: 16, size: 'max' }), (steps) => {
      const { id, branchId } = store.conversations.create()
      let shown = branches.history(branchId)
      const stored: string[] = []
      for (const { action, which, at, added, looks } of steps) {
        const all = branches.of(id)
        const left = shown.branchId
        shown = action
          ? branches.create(id, { from: shown, at: at % (shown.length + 1) })
          : branches.history(all[which % all.length]!.id)
        branches.markShown(id, left)
        if (looks) branches.forks.on(id, shown)
        for (let count = 0; count < added; count++) stored.push(say(shown).id)
      }
      const remembered = branches.forks.on(id, shown)
      store.db.forget()
      expect(remembered).toEqual(branches.forks.on(id, shown))

      const reached = new Set([shown.branchId])
      const seen = new Set<string>()
      for (const history of reached.values().map((each) => branches.history(each))) {
        for (const item of history.read(0, history.length)) seen.add(item.id)
        for (const { seq, count } of branches.forks.on(id, history)) {
          const ways = branches.forks.waysAt(id, history, seq)
          expect(ways).toHaveLength(count)
          for (const way of ways) reached.add(way)
        }
      }
      expect(seen).toEqual(new Set(stored))
    }),
    { seed: 5, numRuns: 150 },
  )
})

test('M6: a checkpoint is found from every branch that holds its sources, and from no other', () => {
  const { branches, conversations } = new Store()
  const main = branches.history(conversations.create().branchId)
  for (let count = 0; count < 4; count++) say(main)
  const [early, late] = [2, 4].map((at) => branches.create('other', { from: main, at }))
  for (let count = 0; count < 2; count++) say(early)
  const checkpoint = { id: 'c', folded: [{ from: 0, to: 3 }] } as Checkpoint
  late!.appendCheckpoint(checkpoint, late!.revision, false)
  expect([main, early!, late!].map((history) => history.successors(undefined))).toEqual([
    [checkpoint],
    [],
    [checkpoint],
  ])
  expect(main.successors('c')).toEqual([])
  main.appendCheckpoint(checkpoint, main.revision, true)
  expect(main.prepared()).toEqual(checkpoint)
})

test('pins placed and removed in a side conversation leave its parent as it was, and outlast its promotion', async () => {
  const chat = await startChat({ history: turns(20) })
  await chat.call('pin', { seq: 0 })
  await chat.call('compact')
  const side = chat.on((await chat.call('startSide')).id)
  const pinned = async (one) => (await one.state()).context.pins.map(({ seq }) => seq)
  const before = await chat.next()

  await side.call('unpin', { pinId: (await side.state()).context.pins[0]!.id })
  await side.call('pin', { seq: 2 })
  expect([await pinned(chat), await pinned(side), await chat.next()]).toEqual([[0], [2], before])
  await chat.say('More').then(() => chat.add(turns(10)))
  await chat.call('compact')
  expect(await pinned(chat)).toEqual([0])

  await side.call('promoteSide')
  expect(await pinned(side)).toEqual([2])
  expect(await pinned(chat.on((await side.call('startSide')).id))).toEqual([2])
})

test('H5: regenerations store no further copy of the pins, which go with their message', async () => {
  const dataDir = temporaryFolder()
  const rule = 'Always mention the quokka.'
  const chat = await startChat({ dataDir, history: [{ role: 'user', text: rule }, ...turns(12)] })
  await chat.call('compact')
  await chat.say('Go on.')
  for (let time = 0; time < 5; time++) {
    await chat.call('regenerate', { seq: (await chat.items()).length - 1 })
    await chat.settled()
  }
  expect(chat.lastRequest()).toContain(rule)
  const stored = 'SELECT data FROM cuts UNION ALL SELECT pins FROM cut_pins'
  expect(query(dataDir, `SELECT count(*) FROM (${stored}) WHERE data LIKE '%quokka%'`)).toBe(1)
  await chat.call('deleteItem', { seq: 0 })
  await chat.service.close()
  expect(onDisk(dataDir, 'quokka')).toBe(false)
})
