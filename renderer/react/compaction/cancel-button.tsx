import type { ReactNode } from 'react'
import { useChatStore } from '../hooks.ts'
import type { Attempt } from '../use-attempt.ts'

/** Cancels a compaction or preview, and never a reply. */
export function CancelButton({
  conversationId,
  jobId,
  run,
}: {
  conversationId: string
  jobId?: string
  run: Attempt['run']
}): ReactNode {
  const store = useChatStore()
  return (
    <button
      type="button"
      className="pleat-button"
      onClick={() => run(() => store.call('cancelCompaction', { conversationId, jobId }))}
    >
      Cancel
    </button>
  )
}
