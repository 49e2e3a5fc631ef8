import { type ReactNode, useEffect, useState } from 'react'
import { sizeOf } from '../../../src/history/ranges.ts'
import type { CommandInput } from '../../../src/protocol/commands.ts'
import type { CompactionPreview } from '../../../src/protocol/context-views.ts'
import { newId } from '../../store/client.ts'
import { Button } from '../controls/button.tsx'
import { Dialog } from '../controls/dialog.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useChatStore, useThread } from '../hooks.ts'
import { useAttempt } from '../use-attempt.ts'
import { countOf, formatNumber } from '../wording.ts'
import { LossReportView } from './loss-report.tsx'
import { Summary } from './summary.tsx'

/** Compacts with a focus, or up to the turn at `upToSeq`, and shows the result first if the user wants. */
export function CompactDialog({
  conversationId,
  upToSeq,
  onClose,
}: {
  conversationId: string
  upToSeq?: number
  onClose: () => void
}): ReactNode {
  const store = useChatStore()
  const hasModel = useThread(conversationId, (thread) => !!thread.meter.model)
  const { run, pending, failure } = useAttempt()
  const [focus, setFocus] = useState('')
  const [quick, setQuick] = useState(false)
  const [preview, setPreview] = useState<CompactionPreview>()
  const [job, setJob] = useState<{ id: string; isPreview: boolean }>()
  const replying = useThread(
    conversationId,
    ({ activity }) => activity === 'replying' || activity === 'running-tools',
  )

  // A preview has nowhere to show once the dialog is closed. A compaction goes on in its row.
  const previewJobId = pending && job?.isPreview ? job.id : undefined
  useEffect(() => {
    if (previewJobId)
      return () =>
        void store.call('cancelCompaction', { conversationId, jobId: previewJobId }).catch(() => {})
    return undefined
  }, [store, conversationId, previewJobId])

  function newJob(isPreview: boolean): CommandInput<'compact'> {
    const jobId = newId()
    setJob({ id: jobId, isPreview })
    return { conversationId, jobId, upToSeq, quick, focus: focus.trim() || undefined }
  }

  async function apply(): Promise<void> {
    setPreview(undefined)
    setJob(undefined)
    if (preview) await store.call('applyPreview', { conversationId, previewId: preview.previewId })
    else await store.call('compact', newJob(false))
    onClose()
  }

  return (
    <Dialog
      title={upToSeq === undefined ? 'Compact' : 'Compact up to here'}
      className="pleat-wide"
      onClose={onClose}
    >
      <form
        className="pleat-stack"
        onChange={() => setPreview(undefined)}
        onSubmit={(event) => {
          event.preventDefault()
          run(apply)
        }}
      >
        <p className="pleat-quiet">
          Older turns are folded into a summary for the model. The transcript stays whole, and you can undo
          it.
        </p>
        <label className="pleat-field">
          Focus (optional)
          <input
            className="pleat-input"
            data-autofocus
            maxLength={2000}
            readOnly={pending}
            placeholder="What the summary should take most care of"
            value={focus}
            onChange={(event) => setFocus(event.target.value)}
          />
        </label>
        {hasModel && (
          <label className="pleat-check">
            <input
              type="checkbox"
              checked={quick}
              disabled={pending}
              onChange={(event) => setQuick(event.target.checked)}
            />
            Use the quick summary, which calls no model
          </label>
        )}
        {preview && (
          <>
            <strong role="status">
              Would fold {countOf(sizeOf(preview.sources), 'message')}: {formatNumber(preview.tokensBefore)} →{' '}
              {formatNumber(preview.tokensAfter)} tokens
            </strong>
            <Summary detail={preview} />
            <LossReportView conversationId={conversationId} report={preview.lossReport} links={false} />
          </>
        )}
        <FailureNotice failure={failure} />
        <div className="pleat-buttons" data-end data-sticky>
          {pending && (
            <>
              <span className="pleat-quiet" role="status">
                {replying ? 'Waiting for the reply to end…' : 'Summarising…'}
              </span>
              <Button
                onClick={() => run(() => store.call('cancelCompaction', { conversationId, jobId: job?.id }))}
              >
                Cancel
              </Button>
            </>
          )}
          <Button
            disabled={pending}
            onClick={() => run(async () => setPreview(await store.call('previewCompaction', newJob(true))))}
          >
            Preview
          </Button>
          <Button type="submit" kind="primary" disabled={pending}>
            {preview ? 'Apply' : 'Compact'}
          </Button>
        </div>
      </form>
    </Dialog>
  )
}
