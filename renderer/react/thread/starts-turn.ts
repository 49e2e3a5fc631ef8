import type { Fork } from '../../../src/protocol/views.ts'
import type { OpenThread } from '../../store/index.ts'

/** The first fork at which `now` takes another way than `before`. */
export function changedFork(before: OpenThread, now: OpenThread): Fork | undefined {
  if (now.branchId === before.branchId) return undefined
  return now.forks.find(({ seq, index }) => before.forks.find((fork) => fork.seq === seq)?.index !== index)
}

/** Whether the change from `before` to `now` is a message being sent, edited or regenerated. */
export function startsTurn(before: OpenThread, now: OpenThread): boolean {
  if (now.unacknowledged.length > before.unacknowledged.length) return true
  if (now.branchId === before.branchId) return false
  if (now.activity !== 'idle') return true
  // A quick reply may have ended before its branch is seen. A move between versions adds none.
  const changed = changedFork(before, now)
  return !!changed && changed.count > (before.forks.find(({ seq }) => seq === changed.seq)?.count ?? 1)
}
