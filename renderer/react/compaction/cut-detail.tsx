import { type ReactNode, useState } from 'react'
import { PleatError, toFailure } from '../../../src/failures/failure.ts'
import type { CompactionResult } from '../../../src/protocol/context-views.ts'
import { Button } from '../controls/button.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { TextEditor } from '../controls/text-editor.tsx'
import { useEdit } from '../controls/use-edit.ts'
import { useChatStore, useThread } from '../hooks.ts'
import { useAttempt } from '../use-attempt.ts'
import { useQuery } from '../use-query.ts'
import { countOf } from '../wording.ts'
import { LossReportView } from './loss-report.tsx'
import { Summary } from './summary.tsx'

/**
 * The summary and loss report of a cut or, without `cutId`, of the one in force. While its summary is in force it can
 * be edited, undone and redone, and each of those names the cut that the user saw.
 */
export function CutDetail({ conversationId, cutId }: { conversationId: string; cutId?: string }): ReactNode {
  const store = useChatStore()
  const context = useThread(conversationId, (thread) => thread.context)
  const hasModel = useThread(conversationId, (thread) => !!thread.meter.model)
  /** What an edit or a redo made here. It takes the old summary's place. */
  const [rewrittenId, setRewrittenId] = useState<string>()
  const shown = { conversationId, cutId: cutId ? (rewrittenId ?? cutId) : context?.cutId }
  const {
    result: detail,
    failure,
    stale,
  } = useQuery('getCompaction', context && shown, { version: context?.cutId })
  const attempt = useAttempt()
  // The view of the summary in force keeps its editor when another summary comes into force.
  const edit = useEdit(
    conversationId,
    { kind: 'summary', id: shown.cutId ?? '' },
    cutId ? undefined : ({ kind }) => kind === 'summary',
  )
  if (!detail || !context)
    return failure ? <FailureNotice failure={failure} /> : <p className="pleat-quiet">Loading…</p>

  const inForce = detail.summaryId === context.summaryId
  const blocked = attempt.pending || stale
  const showRewritten = (result: CompactionResult): void => setRewrittenId(result.cutId)
  const redo = (): Promise<void> => store.call('redoCompaction', shown).then(showRewritten)
  return (
    <div className="pleat-stack">
      {!inForce && !stale && (
        <p className="pleat-notice" role="status">
          This summary is no longer in force.
        </p>
      )}
      {edit.unsent ? (
        <TextEditor
          label="Summary"
          edit={edit}
          action="Save summary"
          onSave={(summary, baseId) =>
            store
              .call('editSummary', { conversationId, cutId: baseId, summary })
              .then(showRewritten, explainStale)
          }
        />
      ) : (
        <Summary detail={detail} />
      )}
      {inForce && !edit.unsent && (
        <div className="pleat-buttons">
          {detail.summary && (
            <Button disabled={blocked} onClick={() => edit.set(detail.summary)}>
              Edit summary
            </Button>
          )}
          {context.canUndo && (
            <Button
              disabled={blocked}
              singleClick
              onClick={({ currentTarget }) => {
                // The button may go, and would take the keyboard's focus with it.
                currentTarget.closest<HTMLElement>('[tabindex]')?.focus({ preventScroll: true })
                attempt.run(() => store.call('undoCompaction', shown))
              }}
            >
              Undo
            </Button>
          )}
          {detail.summary && hasModel && (
            <Button disabled={blocked} onClick={() => attempt.run(redo)}>
              Redo with the model{context.redoCalls ? ` (about ${countOf(context.redoCalls, 'call')})` : ''}
            </Button>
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

/** The usual advice, to try again, would fail again. */
function explainStale(error: unknown): never {
  if (toFailure(error).code !== 'stale') throw error
  const message =
    'A newer summary has replaced this one, so nothing was saved. Copy your changes, cancel, and edit the newer one.'
  throw new PleatError({ code: 'stale', message })
}
