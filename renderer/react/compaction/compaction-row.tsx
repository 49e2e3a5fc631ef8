import { FoldVertical } from 'lucide-react'
import type { ReactNode } from 'react'
import type { CompactionItem, CompactionProgress } from '../../../src/history/item.ts'
import type { Trigger } from '../../../src/history/records.ts'
import { Button } from '../controls/button.tsx'
import { Disclosure } from '../controls/disclosure.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useChatStore, useThread } from '../hooks.ts'
import { PinList } from '../quotes/pin-list.tsx'
import { useAttempt } from '../use-attempt.ts'
import { AUTHORS, countOf, formatNumber } from '../wording.ts'
import { CutDetail } from './cut-detail.tsx'

const DONE: Record<Trigger, string> = {
  threshold: 'Compacted automatically',
  overflow: 'Compacted to make room',
  manual: 'Compacted',
  undo: 'Compaction undone',
  edit: 'Summary edited',
  redo: 'Summary redone',
  restore: 'Originals restored',
  pins: 'Pins changed',
  erase: 'Summary rebuilt after a deletion',
}

/** After any other failure, the quick summary can stand in for the model. */
const NOT_THE_MODELS_FAULT = new Set(['nothing-to-fold', 'system-too-large', 'stale', 'busy'])

function describe({
  tokensBefore,
  tokensAfter = tokensBefore,
  foldedItems,
  newCards,
  author,
  quickItems,
}: CompactionProgress): string {
  return [
    `${formatNumber(tokensBefore)} → ${formatNumber(tokensAfter)} tokens`,
    foldedItems && `${countOf(foldedItems, 'message')} folded`,
    newCards && countOf(newCards, 'card'),
    author && AUTHORS[author],
    author === 'model' && quickItems && `${formatNumber(quickItems)} read by the quick summary`,
  ]
    .filter(Boolean)
    .join(' · ')
}

/** One compaction in a thread: its progress by stage, then tokens before and after. It opens to the summary. */
export function CompactionRow({
  conversationId,
  item,
}: {
  conversationId: string
  item: CompactionItem
}): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()
  const isLast = useThread(conversationId, (thread) => thread.length === item.seq + 1)
  const { compaction } = item
  const { status, stage, trigger, cutId } = compaction

  if (status === 'completed') {
    const summary = (
      <>
        <FoldVertical size={15} />
        <strong>{DONE[trigger]}</strong> <span>{describe(compaction)}</span>
      </>
    )
    return (
      <div className="pleat-compaction">
        <Disclosure summary={summary}>
          <CutDetail conversationId={conversationId} cutId={cutId} />
        </Disclosure>
        {compaction.newPinIds && <PinList conversationId={conversationId} newIds={compaction.newPinIds} />}
      </div>
    )
  }

  const offersQuick =
    isLast && trigger === 'manual' && compaction.failure && !NOT_THE_MODELS_FAULT.has(compaction.failure.code)
  return (
    <div className="pleat-compaction" data-status={status}>
      <div className="pleat-compaction-line">
        <FoldVertical size={15} />
        <strong>
          {{ running: 'Compacting…', failed: 'Compaction failed', cancelled: 'Compaction cancelled' }[status]}
        </strong>
        {status === 'running' && (
          <>
            <span>
              {stage
                ? `Stage ${stage.index} of ${stage.final ? stage.index : `at most ${stage.maxStages}`}`
                : countOf(compaction.tokensBefore, 'token')}
            </span>
            <Button onClick={() => run(() => store.call('cancelCompaction', { conversationId }))}>
              Cancel
            </Button>
          </>
        )}
        {status === 'failed' && <span>{compaction.failure?.message}</span>}
        {status === 'failed' && offersQuick && (
          <Button
            disabled={pending}
            onClick={() =>
              run(() => store.call('compact', { conversationId, ...compaction.request, quick: true }))
            }
          >
            Use the quick summary
          </Button>
        )}
      </div>
      <FailureNotice failure={failure} />
    </div>
  )
}
