import type { Item } from '../../src/history/item.ts'
import type { Range } from '../../src/history/ranges.ts'

export const POSITIONS_PER_BRANCH = 2 ** 26

/** Where an item is stored: under the branch that owns it. */
export interface Place {
  branchId: number
  seq: number
}

export interface Placed {
  branchId: number
  item: Item
}

/** A stretch of a branch, with the branch that owns its items. Lists of them are in the order of their keys. */
export interface Segment extends Range {
  branchId: number
}

/** Packs the owner and the position, so that a segment is a range of keys. */
export function itemKey(branchId: number, seq: number): number {
  return branchId * POSITIONS_PER_BRANCH + seq
}

export function placeOf(key: number): Place {
  return { branchId: Math.floor(key / POSITIONS_PER_BRANCH), seq: key % POSITIONS_PER_BRANCH }
}

/** The first key of a segment, and the one after its last. */
export function keysOf({ branchId, from, to }: Segment): [number, number] {
  return [itemKey(branchId, from), itemKey(branchId, to)]
}

/** The index of the last segment that `hasStarted`, or -1. Regenerating on every turn makes thousands, so it bisects. */
export function lastStarted(segments: readonly Segment[], hasStarted: (segment: Segment) => boolean): number {
  let low = 0
  let high = segments.length
  while (low < high) {
    const middle = (low + high) >>> 1
    if (hasStarted(segments[middle]!)) low = middle + 1
    else high = middle
  }
  return low - 1
}

/** The last segment that starts at or before a key. It holds the key unless it ends sooner. */
export function segmentUpTo(segments: readonly Segment[], key: number): Segment | undefined {
  return segments[lastStarted(segments, ({ branchId, from }) => itemKey(branchId, from) <= key)]
}
