import type { History } from '../history.ts'
import { entriesOf, type PassageIndex } from './passage-index.ts'
import { KEYS_PER_ITEM, type PassageKey } from './passage-key.ts'

export interface MemoryIndex extends PassageIndex {
  /** Forgets the items from position `length` on, so that others can take their places. */
  truncate(length: number): void
}

/** An index for a history held in memory. It reads an item once, when a search first reaches it. */
export function createMemoryIndex(history: Pick<History, 'length' | 'read'>): MemoryIndex {
  const postings = new Map<string, PassageKey[]>()
  const openings = new Map<number, PassageKey>()
  let indexed = 0

  function indexUpTo(end: number): void {
    if (end <= indexed) return
    for (const item of history.read(indexed, end)) {
      for (const { key, terms } of entriesOf(item)) {
        if (!openings.has(item.seq)) openings.set(item.seq, key)
        for (const term of terms) {
          const keys = postings.get(term)
          if (!keys) postings.set(term, [key])
          else if (keys.at(-1) !== key) keys.push(key)
        }
      }
    }
    indexed = end
  }

  return {
    find(terms, range, limit) {
      indexUpTo(Math.min(range.to, history.length))
      const [rarest = [], ...others] = terms
        .map((term) => postings.get(term) ?? [])
        .toSorted((a, b) => a.length - b.length)
      const found: PassageKey[] = []
      for (let at = firstFrom(rarest, range.to * KEYS_PER_ITEM) - 1; found.length < limit; at--) {
        const key = rarest[at]
        if (key === undefined || key < range.from * KEYS_PER_ITEM) break
        if (others.every((keys) => keys[firstFrom(keys, key)] === key)) found.push(key)
      }
      return found
    },

    opening(seq) {
      indexUpTo(Math.min(seq + 1, history.length))
      return openings.get(seq)
    },

    truncate(length) {
      if (length >= indexed) return
      for (const [term, keys] of postings) {
        keys.length = firstFrom(keys, length * KEYS_PER_ITEM)
        if (keys.length === 0) postings.delete(term)
      }
      for (; indexed > length; indexed--) openings.delete(indexed - 1)
    },
  }
}

/** The position of the first of the sorted `keys` that is at least `key`. */
function firstFrom(keys: readonly PassageKey[], key: PassageKey): number {
  let low = 0
  let high = keys.length
  while (low < high) {
    const middle = (low + high) >>> 1
    if ((keys[middle] ?? key) < key) low = middle + 1
    else high = middle
  }
  return low
}
