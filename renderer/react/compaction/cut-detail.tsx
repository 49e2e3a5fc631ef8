import { type ReactNode, useState } from 'react'
import { FailureNotice } from '../controls/notice.tsx'
import { TextEditor } from '../controls/text-editor.tsx'
import { useChatStore, useThread } from '../hooks.ts'
import { useAttempt } from '../use-attempt.ts'
import { useQuery } from '../use-query.ts'
import { countOf } from '../wording.ts'
import { LossReportView } from './loss-report.tsx'
import { Summary } from './summary.tsx'

/** A compaction's summary and loss report. While its summary is the one in force, it can be edited, undone and redone. */
export function CutDetail({ conversationId, cutId }: { conversationId: string; cutId?: string }): ReactNode {
  const store = useChatStore()
  const context = useThread(conversationId, (thread) => thread.context)
  const hasModel = useThread(conversationId, (thread) => !!thread.meter.model)
  const version = context?.cutId
  const { result: detail, failure } = useQuery('getCompaction', { conversationId, cutId }, { version })
  // A pin writes a new cut over the same summary, so the ids alone do not tell.
  const { result: current } = useQuery(
    'getCompaction',
    cutId && version && cutId !== version ? { conversationId } : undefined,
    { version },
  )
  const attempt = useAttempt()
  const [editing, setEditing] = useState(false)
  if (!detail || !context)
    return failure ? <FailureNotice failure={failure} /> : <p className="pleat-quiet">Loading…</p>

  const inForce = !cutId || cutId === version || current?.summary === detail.summary
  const act = (command: 'undoCompaction' | 'redoCompaction') => () =>
    attempt.run(() => store.call(command, { conversationId }))
  return (
    <div className="pleat-stack">
      {!inForce && current && (
        <p className="pleat-notice" role="status">
          This summary is no longer in force.
        </p>
      )}
      {editing ? (
        <TextEditor
          label="Summary"
          initial={detail.summary}
          action="Save summary"
          onSave={(summary) => store.call('editSummary', { conversationId, summary })}
          onClose={() => setEditing(false)}
        />
      ) : (
        <Summary detail={detail} />
      )}
      {inForce && !editing && (
        <div className="pleat-buttons">
          {detail.summary && (
            <button type="button" className="pleat-button" onClick={() => setEditing(true)}>
              Edit summary
            </button>
          )}
          {context.canUndo && (
            <button
              type="button"
              className="pleat-button"
              disabled={attempt.pending}
              onClick={act('undoCompaction')}
            >
              Undo
            </button>
          )}
          {detail.summary && hasModel && (
            <button
              type="button"
              className="pleat-button"
              disabled={attempt.pending}
              onClick={act('redoCompaction')}
            >
              Redo with the model{context.redoCalls ? ` (about ${countOf(context.redoCalls, 'call')})` : ''}
            </button>
          )}
        </div>
      )}
      <FailureNotice failure={attempt.failure} onDismiss={attempt.dismiss} />
      {detail.sources.length > 0 && (
        <LossReportView conversationId={conversationId} report={detail.lossReport} />
      )}
    </div>
  )
}
