import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Store } from '../../main/storage/store.ts'
import { ArrayHistory } from '../../src/history/array-history.ts'
import type { History } from '../../src/history/history.ts'
import { clip, includes, subtract, union } from '../../src/history/ranges.ts'
import type { Checkpoint, Cut } from '../../src/history/records.ts'
import { unitsBackward, unitsForward } from '../../src/history/turns.ts'

const store = new Store()
const fresh = () => store.branches.history(store.conversations.create().branchId)
const implementations: [string, () => History][] = [
  ['array', () => new ArrayHistory()],
  ['SQLite', fresh],
]

const checkpoint = (to: number) => ({ id: crypto.randomUUID(), folded: [{ from: 0, to }] }) as Checkpoint
const cutTo = (head?: Checkpoint) =>
  ({
    id: crypto.randomUUID(),
    pins: [],
    headId: head?.id,
    foldedEnd: head?.folded[0]?.to ?? 0,
    cards: [],
  }) as unknown as Cut

function fill(history: History, sizes: number[]) {
  return sizes.map((tokens) =>
    history.append({
      id: crypto.randomUUID(),
      role: tokens % 3 ? 'assistant' : 'user',
      text: 'the same words',
      tokens,
    }),
  )
}

describe.each(implementations)('the %s history', (_name, create) => {
  test('H1, F5: reads back every item of any range, with its tokens', async () => {
    await fc.assert(
      fc.property(
        fc.array(fc.nat(500), { maxLength: 150, size: 'max' }),
        fc.nat(160),
        fc.nat(160),
        (sizes, from, to) => {
          const history = create()
          const items = fill(history, sizes)
          expect(history.length).toBe(sizes.length)
          expect(history.read(from, to)).toEqual(items.slice(from, to))
          expect(history.tokens(from, to)).toBe(sizes.slice(from, to).reduce((sum, size) => sum + size, 0))
          const all = [{ from: 0, to: history.length }]
          expect([...unitsBackward(history, all)].toReversed()).toEqual([...unitsForward(history, all)])
        },
      ),
      { seed: 1, numRuns: 30 },
    )
  })

  test('H4: work is stale after another head comes into force, but not after an append', () => {
    const history = create()
    fill(history, [3, 4, 3, 4])
    const { revision } = history
    const [first, second, other] = [checkpoint(2), checkpoint(4), checkpoint(2)]
    fill(history, [3])
    expect(history.appendCheckpoint(first, revision, true)).toBe('saved')
    expect([history.cut(), history.prepared()?.id]).toEqual([undefined, first.id])

    history.appendCut(cutTo(first))
    expect(history.prepared()).toBeUndefined()
    expect(history.appendCheckpoint(second, revision, true)).toBe('saved')
    history.appendCheckpoint(other, revision, false)
    history.appendCut(cutTo(other))
    expect(history.prepared()).toBeUndefined()
    expect(history.appendCheckpoint(checkpoint(4), revision, true)).toBe('stale')
  })

  test('keeps pin marks and the recall of the turn', () => {
    const history = create()
    const [item] = fill(history, [3])
    const mark = { id: 'p', itemId: item!.id, seq: 0, source: 'user', speaker: 'user', text: 'the' } as const
    history.setPinMark('p', mark)
    history.setPinMark('p', { ...mark, dismissed: true })
    history.setRecall({ userItemId: 'u', passages: [] })
    expect([history.pinMarks(), history.recall()?.userItemId]).toEqual([[{ ...mark, dismissed: true }], 'u'])
    history.setPinMark('p', undefined)
    expect(history.pinMarks()).toEqual([])
  })
})

test('a branch reads through any line of forks', async () => {
  await fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(4)), { maxLength: 12 }), (forks) => {
      const root = fresh()
      const lines = [{ history: root, items: fill(root, [1, 2, 3]) }]
      for (const [which, where, added] of forks) {
        const from = lines[which % lines.length]!
        const at = where % (from.items.length + 1)
        const history = store.branches.create('any', { from: from.history, at })
        lines.push({ history, items: [...from.items.slice(0, at), ...fill(history, Array(added).fill(7))] })
      }
      for (const { history, items } of lines) expect(history.read(0, history.length)).toEqual(items)
    }),
    { seed: 2, numRuns: 40 },
  )
})

test('the tokens of a long range follow appends and erasures', () => {
  const history = fresh()
  const items = store.transaction(() => fill(history, Array(2500).fill(3)))
  expect([history.tokens(0, 3000), history.tokens(1000, 2100)]).toEqual([7500, 3300])
  store.eraser.eraseItems(history, [items[1500]!])
  store.transaction(() => fill(history, Array(1000).fill(1)))
  expect([history.tokens(0, 3500), history.tokens(1000, 2100)]).toEqual([8497, 3297])
})

test('R6: through any line of forks, the index finds what an array of the same items would', async () => {
  const fork = fc.tuple(fc.nat(), fc.nat(), fc.oneof(fc.nat(3), fc.nat(3), fc.nat(200)))
  await fc.assert(
    fc.property(
      fc.array(fork, { maxLength: 14, size: 'max' }),
      fc.nat(300),
      fc.nat(20),
      (forks, limit, from) => {
        const lines = [fresh()]
        store.transaction(() => {
          for (const [which, where, added] of forks) {
            const parent = lines.at(which % 3 ? -1 : which % lines.length)!
            lines.push(
              store.branches.create('any', {
                from: parent,
                at: Math.max(0, parent.length - (where % (where % 2 ? 3 : 150))),
              }),
            )
            fill(lines.at(-1)!, Array(added).fill(lines.length * 5))
          }
        })
        for (const line of lines.slice(-3)) {
          const array = new ArrayHistory()
          for (const item of line.read(0, line.length)) array.append(item)
          const find = ({ index }: History) => index.find(['word'], { from, to: line.length }, limit + 1)
          expect(find(line)).toEqual(find(array))
          expect(line.index.opening(limit)).toBe(array.index.opening(limit))
          expect(find(line)).toHaveLength(Math.min(limit + 1, Math.max(0, line.length - from)))
        }
      },
    ),
    { seed: 4, numRuns: 40 },
  )
})

test('ranges behave as sets of positions', async () => {
  const ranges = fc.array(fc.record({ from: fc.nat(30), to: fc.nat(30) })).map((list) => union(list, []))
  await fc.assert(
    fc.property(ranges, ranges, fc.nat(30), (a, b, seq) => {
      expect(includes(union(a, b), seq)).toBe(includes(a, seq) || includes(b, seq))
      expect(includes(subtract(a, b), seq)).toBe(includes(a, seq) && !includes(b, seq))
      expect(includes(clip(a, 5, 20), seq)).toBe(includes(a, seq) && seq >= 5 && seq < 20)
    }),
    { seed: 3, numRuns: 300 },
  )
})
