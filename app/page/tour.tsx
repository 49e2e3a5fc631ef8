import { X } from 'lucide-react'
import { Button, IconButton, useChatStore, useThread } from 'pleat-chat/react'
import type { ReactNode } from 'react'
import { SAMPLE_QUESTION } from './sample.ts'
import { focusComposer, useView } from './view.ts'

/** Two steps through the sample: compact, then see recall at work. */
export function Tour({ conversationId }: { conversationId: string }): ReactNode {
  const store = useChatStore()
  const folded = useThread(conversationId, (thread) => thread.context.folded.length > 0)

  function tryRecall(): void {
    store.setDraft(conversationId, SAMPLE_QUESTION)
    useView.setState({ panel: { name: 'inspector' }, tourId: undefined })
    focusComposer()
  }

  return (
    <div className="tour" role="status">
      {folded ? (
        <>
          <span>The older turns are folded, but not forgotten. Ask about one and watch it come back.</span>
          <Button kind="primary" onClick={tryRecall}>
            Try recall
          </Button>
        </>
      ) : (
        <span>
          This sample has outgrown its small window. Press <b>Compact</b> to fold the older turns.
        </span>
      )}
      <IconButton icon={X} label="End the tour" onClick={() => useView.setState({ tourId: undefined })} />
    </div>
  )
}
