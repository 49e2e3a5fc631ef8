import { PleatError } from '../failures/failure.ts'
import type { UserItem } from '../history/item.ts'
import type { Cut } from '../history/records.ts'
import { textOf } from '../memory/works/drafts.ts'
import { worksWithPins } from '../memory/works/work-pins.ts'
import type { Handlers } from '../protocol/commands.ts'
import type { CompactionResult } from '../protocol/context-views.ts'
import { messageAt } from '../protocol/message-at.ts'
import type { RequestImage } from '../request/request.ts'
import type { Lane } from '../rpc/lane.ts'
import type { Compactor } from './compactor.ts'
import { describeCut } from './describe.ts'
import { inspect } from './inspect.ts'

/** What the compaction commands need of one conversation. */
export interface CompactionTarget {
  compactor: Compactor
  /** Compactions wait in it behind a running reply, so that no row lands inside a round. */
  lane: Lane
  /** The message that typing `text` would send. */
  compose(text: string): Omit<UserItem, 'seq'>
  toolNames(): string[]
  imageUrl(image: RequestImage): string
}

export type CompactionCommandName =
  | 'compact'
  | 'previewCompaction'
  | 'applyPreview'
  | 'cancelCompaction'
  | 'undoCompaction'
  | 'redoCompaction'
  | 'editSummary'
  | 'getCompaction'
  | 'pin'
  | 'unpin'
  | 'listWorks'
  | 'readWork'
  | 'pinWork'
  | 'inspect'

interface Job {
  conversationId: string
  jobId?: string
  cutId?: string
}
type Work<Result> = (compactor: Compactor, signal: AbortSignal) => Result | Promise<Result>

/** The user's control over what the model sees, for any host that has a compactor. */
export function compactionCommands(
  find: (conversationId: string) => CompactionTarget,
): Handlers<CompactionCommandName> {
  function inLane<Result>({ conversationId, jobId, cutId }: Job, work: Work<Result>): Promise<Result> {
    const { compactor, lane } = find(conversationId)
    return lane.run({ kind: 'compaction', id: jobId }, (signal) => {
      if (signal.aborted) throw new PleatError('cancelled')
      checkUnchanged(compactor, cutId, (cut) => cut.headId)
      return work(compactor, signal)
    })
  }

  async function makeCut(job: Job, work: Work<Cut>): Promise<CompactionResult> {
    const { id: cutId, metrics } = await inLane(job, work)
    return { cutId, metrics }
  }

  function changePins(conversationId: string, change: (compactor: Compactor) => void): void {
    const { compactor, lane } = find(conversationId)
    change(compactor)
    // Under a running turn, the next round takes the change up.
    if (!lane.busy) compactor.updatePins()
  }

  return {
    compact: ({ focus, upToSeq, quick, ...job }) =>
      makeCut(job, (compactor, signal) => compactor.compact({ focus, upToSeq, quick }, signal)),
    previewCompaction: ({ focus, upToSeq, quick, ...job }) =>
      inLane(job, (compactor, signal) => compactor.preview({ focus, upToSeq, quick }, signal)),
    applyPreview: (input) => makeCut(input, (compactor) => compactor.applyPreview(input.previewId)),
    redoCompaction: (input) => makeCut(input, (compactor, signal) => compactor.redo(input.focus, signal)),
    editSummary: (input) => makeCut(input, (compactor) => compactor.editSummary(input.summary)),

    undoCompaction: (input) =>
      makeCut(input, (compactor) => {
        checkUnchanged(compactor, input.cutId, (cut) => cut.cards.map((card) => card.itemId).join())
        return compactor.undo()
      }),

    cancelCompaction: ({ conversationId, jobId }) =>
      find(conversationId).lane.cancel(
        ({ kind, id }) => kind === 'compaction' && (jobId === undefined || id === jobId),
      ),

    getCompaction: ({ conversationId, cutId }) =>
      describeCut(find(conversationId).compactor.context(), cutId),

    pin: (input) =>
      changePins(input.conversationId, (compactor) => {
        compactor.pin(messageAt(compactor.context().history, input).seq, input.quote)
      }),
    unpin: ({ conversationId, pinId }) => changePins(conversationId, (compactor) => compactor.unpin(pinId)),

    listWorks: ({ conversationId }) => worksWithPins(find(conversationId).compactor.context()),
    readWork: (input) =>
      textOf(messageAt(find(input.conversationId).compactor.context().history, input), input),
    pinWork: ({ conversationId, workId, pinned }) =>
      changePins(conversationId, (compactor) => compactor.pinWork(workId, pinned)),

    async inspect({ conversationId, next }) {
      const target = find(conversationId)
      const message = next?.trim() ? target.compose(next) : undefined
      const inspection = await inspect(target.compactor.context(), message, (image) => target.imageUrl(image))
      return { ...inspection, toolNames: target.toolNames() }
    },
  }
}

/** Refuses an action on the cut that the user saw if `part` of the cut in force differs from it. */
function checkUnchanged(
  compactor: Compactor,
  seenCutId: string | undefined,
  part: (cut: Cut) => unknown,
): void {
  if (seenCutId === undefined) return
  const { history } = compactor.context()
  const [seen, now] = [history.cut(seenCutId), history.cut()]
  if (!seen || !now || part(seen) !== part(now)) throw new PleatError('stale')
}
