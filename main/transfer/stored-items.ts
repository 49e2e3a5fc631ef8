import { PleatError } from '../../src/failures/failure.ts'
import type { Item } from '../../src/history/item.ts'
import type { Range } from '../../src/history/ranges.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'

const ITEMS_PER_READ = 64

/** The items of a range, read a few at a time. */
export function* itemsIn(history: SqliteHistory, { from, to }: Range): Generator<Item> {
  for (let seq = from; seq < to; seq += ITEMS_PER_READ) {
    const count = Math.min(ITEMS_PER_READ, to - seq)
    const items = history.read(seq, seq + count, true)
    stillThere(items[count - 1])
    yield* items
  }
}

/** The user can delete things between two steps of a long read, which must then fail rather than leave a hole. */
export function stillThere<Stored>(stored: Stored | undefined): Stored {
  if (stored === undefined) throw new PleatError('stale')
  return stored
}
