import { PleatError } from '../../src/failures/failure.ts'
import type { Cut } from '../../src/history/records.ts'
import { inspectRequest } from '../../src/compaction/inspect.ts'
import type { Handlers } from '../../src/protocol/commands.ts'
import type { CompactionResult } from '../../src/protocol/context-views.ts'
import { toChatCompletions } from '../../src/request/chat-completions.ts'
import type { RequestImage } from '../../src/request/request.ts'
import type { ServiceContext } from './context.ts'
import { composeMessage } from './message-handlers.ts'
import type { Thread } from './thread.ts'
import type { Threads } from './threads.ts'

type Names =
  | 'compact'
  | 'cancelCompaction'
  | 'previewCompaction'
  | 'applyPreview'
  | 'undoCompaction'
  | 'redoCompaction'
  | 'editSummary'
  | 'getCompaction'
  | 'pin'
  | 'unpin'
  | 'inspect'
  | 'stats'

/** The user's control over what the model sees. */
export function foldHandlers({ store, toolbox }: ServiceContext, threads: Threads): Handlers<Names> {
  /** Waits its turn behind a running reply, so that no row lands inside a round. */
  function inLane<Result>(
    id: string,
    work: (thread: Thread, signal: AbortSignal) => Result | Promise<Result>,
    jobId?: string,
  ): Promise<Result> {
    const thread = threads.get(id)
    const job = new AbortController()
    thread.compactions.set(job, jobId)
    return thread.lane
      .run(async (stopped) => {
        const signal = AbortSignal.any([stopped, job.signal])
        if (signal.aborted) throw new PleatError('cancelled')
        return thread.compacting(() => work(thread, signal))
      })
      .finally(() => thread.compactions.delete(job))
  }

  async function cut(
    id: string,
    work: (thread: Thread, signal: AbortSignal) => Cut | Promise<Cut>,
  ): Promise<CompactionResult> {
    const { id: cutId, metrics } = await inLane(id, work)
    return { cutId, metrics }
  }

  function pinsChanged(thread: Thread): void {
    // Under a running turn, the next round takes the change up.
    if (!thread.lane.busy) thread.compactor.updatePins()
    thread.status.publishContext()
  }

  const imageUrl = ({ id, mediaType }: RequestImage): string =>
    `data:${mediaType};base64,${Buffer.from(store.attachments.imageBytes(id) ?? []).toString('base64')}`

  return {
    cancelCompaction({ conversationId, jobId }) {
      for (const [job, id] of threads.get(conversationId).compactions) if (!jobId || id === jobId) job.abort()
    },
    compact: ({ conversationId, ...fold }) =>
      cut(conversationId, ({ compactor }, signal) => compactor.compact(fold, signal)),
    undoCompaction: ({ conversationId }) => cut(conversationId, ({ compactor }) => compactor.undo()),
    redoCompaction: ({ conversationId, focus }) =>
      cut(conversationId, ({ compactor }, signal) => compactor.redo(focus, signal)),
    editSummary: ({ conversationId, summary }) =>
      cut(conversationId, ({ compactor }) => compactor.editSummary(summary)),

    previewCompaction: ({ conversationId, ...fold }) =>
      inLane(conversationId, ({ compactor }, signal) => compactor.preview(fold, signal)),

    applyPreview: ({ conversationId, previewId }) =>
      cut(conversationId, ({ compactor }) => compactor.applyPreview(previewId)),

    getCompaction: ({ conversationId, cutId }) => threads.get(conversationId).compactor.describeCut(cutId),

    pin({ conversationId, seq, quote }) {
      const thread = threads.get(conversationId)
      thread.compactor.pin(seq, quote)
      pinsChanged(thread)
    },

    unpin({ conversationId, pinId }) {
      const thread = threads.get(conversationId)
      thread.compactor.unpin(pinId)
      pinsChanged(thread)
    },

    async inspect({ conversationId, next }) {
      const thread = threads.get(conversationId)
      const message = next?.trim() ? await composeMessage(thread, next) : undefined
      const inputs = thread.inputs()
      const { request, recalled, provisional } = await inspectRequest(inputs, message)
      const toolNames = toolbox.offer(inputs.modelLimits, inputs.window).definitions.map(({ name }) => name)
      const { tokens, parts } = request
      return {
        messages: toChatCompletions(request, imageUrl),
        tokens,
        parts,
        toolNames,
        recalled,
        provisional,
      }
    },

    stats: ({ conversationId }) => store.folds.metricsOf(threads.get(conversationId).id),
  }
}
