import type { Item } from '../item.ts'
import { entriesOf, type PassageIndex } from './passage-index.ts'
import { KEYS_PER_ITEM, type PassageKey } from './passage-key.ts'

export interface MemoryIndex extends PassageIndex {
  /** Adds the first of `items` that it lacks, and says whether there was one. */
  addNext(items: readonly Item[]): boolean
  /** Forgets the items from position `length` on, so that others can take their places. */
  truncate(length: number): void
}

/** An index for a history held in memory. */
export function createMemoryIndex(): MemoryIndex {
  const postings = new Map<string, PassageKey[]>()
  /** One for each item that was added. */
  const openings: (PassageKey | undefined)[] = []

  return {
    addNext(items) {
      const item = items[openings.length]
      if (!item) return false
      openings.push(undefined)
      for (const { key, terms } of entriesOf(item)) {
        openings[item.seq] ??= key
        for (const term of terms) {
          const keys = postings.get(term)
          if (!keys) postings.set(term, [key])
          else if (keys.at(-1) !== key) keys.push(key)
        }
      }
      return true
    },

    find(terms, range, limit) {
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

    opening: (seq) => openings[seq],

    truncate(length) {
      if (length >= openings.length) return
      openings.length = length
      for (const [term, keys] of postings) {
        keys.length = firstFrom(keys, length * KEYS_PER_ITEM)
        if (keys.length === 0) postings.delete(term)
      }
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
