import { Ellipsis, FoldVertical } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Button } from '../controls/button.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useChatStore, useThread } from '../hooks.ts'
import { useAttempt } from '../use-attempt.ts'
import { CompactDialog } from './compact-dialog.tsx'
import { compactNow } from './compact-now.ts'

/** Compacts now. Its second half opens the dialog with focus and preview. */
export function CompactButton({ conversationId }: { conversationId: string }): ReactNode {
  const store = useChatStore()
  const ready = useThread(conversationId, (thread) => thread.length > 0 && thread.activity !== 'compacting')
  const { run, pending, failure, dismiss } = useAttempt()
  const [choosing, setChoosing] = useState(false)

  const blocked = !ready || pending
  return (
    <div className="pleat-compact">
      <Button disabled={blocked} onClick={() => run(() => compactNow(store, conversationId))}>
        <FoldVertical size={14} /> Compact
      </Button>
      <Button
        aria-label="Focus and preview"
        title="Focus and preview"
        disabled={blocked}
        onClick={() => setChoosing(true)}
      >
        <Ellipsis size={14} />
      </Button>
      <FailureNotice failure={failure} onDismiss={dismiss} />
      {choosing && <CompactDialog conversationId={conversationId} onClose={() => setChoosing(false)} />}
    </div>
  )
}
