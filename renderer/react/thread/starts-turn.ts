import type { OpenThread } from '../../store/index.ts'

/** Whether the change from `before` to `now` is a message being sent, edited or regenerated. */
export function startsTurn(before: OpenThread, now: OpenThread): boolean {
  if (now.unacknowledged.length > before.unacknowledged.length) return true
  if (now.branchId === before.branchId) return false
  if (now.activity !== 'idle') return true
  // A quick reply may have ended before its branch is seen. A move between versions adds none at the first fork that differs.
  const known = new Map(before.forks.map((fork) => [fork.seq, fork]))
  const changed = now.forks.find(({ seq, index }) => known.get(seq)?.index !== index)
  return !!changed && changed.count > (known.get(changed.seq)?.count ?? 1)
}
