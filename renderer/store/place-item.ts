import type { CompactionProgress } from '../../src/history/item.ts'
import { PAGE_SIZE } from '../../src/limits.ts'
import type { ItemView } from '../../src/protocol/views.ts'
import { itemAt, type OpenThread, pageOf } from './state.ts'

function movesForward(from: CompactionProgress, to: CompactionProgress): boolean {
  if (from.status !== 'running') return false
  return to.status !== 'running' || (to.stage?.index ?? 0) >= (from.stage?.index ?? 0)
}

/**
 * The one reducer for items, in main and side conversations alike. `knownSeq` is where the item's id was first seen.
 * A compaction row keeps that place and its first timestamp (E1), and its status only moves forward (E2).
 */
export function placeItem(thread: OpenThread, incoming: ItemView, knownSeq = incoming.seq): void {
  let item = incoming
  const before = itemAt(thread, knownSeq)
  if (before?.id === item.id && before.role === 'compaction' && item.role === 'compaction') {
    if (!movesForward(before.compaction, item.compaction)) return
    item = { ...item, seq: before.seq, createdAt: before.createdAt }
  }

  if (item.role === 'assistant' && item.status === 'streaming') thread.streaming = item
  else if (thread.streaming?.seq === item.seq) delete thread.streaming

  if (item.seq >= thread.length) {
    thread.length = item.seq + 1
    thread.pages[pageOf(item.seq)] ??= []
  }
  const page = thread.pages[pageOf(item.seq)]
  if (page) page[item.seq % PAGE_SIZE] = item
}
