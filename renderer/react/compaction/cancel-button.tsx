import type { ReactNode } from 'react'
import { useChatStore } from '../hooks.ts'
import type { Attempt } from '../use-attempt.ts'

/** Stops the compaction, or the preview, that is running. */
export function CancelButton({
  conversationId,
  run,
}: {
  conversationId: string
  run: Attempt['run']
}): ReactNode {
  const store = useChatStore()
  return (
    <button
      type="button"
      className="pleat-button"
      onClick={() => run(() => store.call('stop', { conversationId }))}
    >
      Cancel
    </button>
  )
}
