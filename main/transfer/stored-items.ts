import type { Item } from '../../src/history/item.ts'
import type { Range } from '../../src/history/ranges.ts'
import type { History } from '../../src/history/history.ts'

const ITEMS_PER_READ = 32

/** The items of a range, read a few at a time. */
export function* itemsIn(history: History, { from, to }: Range): Generator<Item> {
  for (let seq = from; seq < to; seq += ITEMS_PER_READ)
    yield* history.read(seq, Math.min(to, seq + ITEMS_PER_READ))
}
