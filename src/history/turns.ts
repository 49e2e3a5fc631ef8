import type { History } from './history.ts'
import { isMessage, type Item, type Message, type UserItem } from './item.ts'
import type { Range } from './ranges.ts'

const BATCH = 64

type Reader = Pick<History, 'read'>

/** Items that fold or stay together: a turn, or one round of a turn that is too large. */
export interface Unit extends Range {
  items: Item[]
}

/** Reads a little at a time, so that a caller that stops early never reads the whole history. */
export function* batchesOf(history: Reader, ranges: readonly Range[], size = BATCH): Generator<Item[]> {
  for (const { from, to } of ranges) {
    for (let at = from; at < to; at += size) yield history.read(at, Math.min(to, at + size))
  }
}

export function* newestFirst(history: Reader, ranges: readonly Range[]): Generator<Item> {
  for (const { from, to } of ranges.toReversed()) {
    // Most callers want only the last few items.
    for (let at = to, size = 4; at > from; at -= size, size = Math.min(BATCH, size * 4)) {
      yield* history.read(Math.max(from, at - size), at).toReversed()
    }
  }
}

function unitOf(items: Item[]): Unit {
  return { from: items[0]!.seq, to: items.at(-1)!.seq + 1, items }
}

function startsUnit(item: Item, roundsAfter: number): boolean {
  return item.role === 'user' || (item.role === 'assistant' && item.seq > roundsAfter)
}

/** Turns, oldest first. Past `roundsAfter`, each round is a unit of its own. */
export function* unitsForward(
  history: Reader,
  ranges: readonly Range[],
  roundsAfter = Infinity,
): Generator<Unit> {
  const items: Item[] = []
  for (const batch of batchesOf(history, ranges)) {
    for (const item of batch) {
      if (items.length > 0 && startsUnit(item, roundsAfter)) yield unitOf(items.splice(0))
      items.push(item)
    }
  }
  if (items.length > 0) yield unitOf(items)
}

/** The same units, newest first. */
export function* unitsBackward(
  history: Reader,
  ranges: readonly Range[],
  roundsAfter = Infinity,
): Generator<Unit> {
  const items: Item[] = []
  for (const item of newestFirst(history, ranges)) {
    items.push(item)
    if (startsUnit(item, roundsAfter)) yield unitOf(items.splice(0).toReversed())
  }
  if (items.length > 0) yield unitOf(items.toReversed())
}

/** The newest user message before `end`. */
export function newestUserItem(history: Reader, end: number): UserItem | undefined {
  return newestFirst(history, [{ from: 0, to: end }]).find((item) => item.role === 'user')
}

export function newestMessage(history: Pick<History, 'read' | 'length'>): Message | undefined {
  return newestFirst(history, [{ from: 0, to: history.length }]).find(isMessage)
}

/** Whether the newest turn stops where the model should speak. */
export function awaitsReply(history: Pick<History, 'read' | 'length'>): boolean {
  const last = newestMessage(history)
  return last?.role === 'assistant'
    ? Boolean(last.toolCalls?.length)
    : last?.role === 'user' || last?.role === 'tool'
}
