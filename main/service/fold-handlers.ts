import { randomUUID } from 'node:crypto'
import { scaled } from '../../src/budget/budget.ts'
import { PleatError } from '../../src/failures/failure.ts'
import type { Cut } from '../../src/history/records.ts'
import { current } from '../../src/ladder/candidate.ts'
import { describeCut, describeFold } from '../../src/ladder/describe.ts'
import { inspectRequest } from '../../src/ladder/inspect.ts'
import {
  applyPreview,
  compactNow,
  editSummary,
  previewFold,
  redoWithModel,
  undoCut,
} from '../../src/ladder/manual.ts'
import { placePin, removePin } from '../../src/ladder/pinning.ts'
import type { Handlers } from '../../src/protocol/commands.ts'
import type { CompactionResult } from '../../src/protocol/views.ts'
import { toChatCompletions } from '../../src/request/chat-completions.ts'
import { sumOf } from '../../src/request/measure.ts'
import type { RequestImage } from '../../src/request/request.ts'
import type { ServiceContext } from './context.ts'
import { composeMessage } from './message-handlers.ts'
import type { Thread } from './thread.ts'
import type { Threads } from './threads.ts'

type Names =
  | 'compact'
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
  ): Promise<Result> {
    const thread = threads.get(id)
    return thread.lane.run(async (signal) => {
      if (signal.aborted) throw new PleatError('cancelled')
      return thread.compacting(() => work(thread, signal))
    })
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
    compact: ({ conversationId, ...fold }) =>
      cut(conversationId, ({ compactor }, signal) => compactNow(compactor, fold, signal)),
    undoCompaction: ({ conversationId }) => cut(conversationId, ({ compactor }) => undoCut(compactor)),
    redoCompaction: ({ conversationId, focus }) =>
      cut(conversationId, ({ compactor }, signal) => redoWithModel(compactor, focus, signal)),
    editSummary: ({ conversationId, summary }) =>
      cut(conversationId, ({ compactor }, signal) => editSummary(compactor, summary, signal)),

    previewCompaction: ({ conversationId, ...fold }) =>
      inLane(conversationId, async (thread, signal) => {
        const preview = { ...(await previewFold(thread.compactor, fold, signal)), id: randomUUID() }
        thread.preview = preview
        const scene = thread.compactor.scene()
        const now = current(scene)
        return {
          ...(await describeFold(scene, now.head, preview.next)),
          previewId: preview.id,
          tokensBefore: scaled(scene.budget, sumOf(now.size.raw)),
          tokensAfter: scaled(scene.budget, sumOf(preview.next.size.raw)),
        }
      }),

    applyPreview: ({ conversationId, previewId }) =>
      cut(conversationId, (thread) => {
        const { preview } = thread
        if (preview?.id !== previewId) throw new PleatError('stale')
        thread.preview = undefined
        return applyPreview(thread.compactor, preview)
      }),

    getCompaction: ({ conversationId, cutId }) =>
      describeCut(threads.get(conversationId).compactor.scene(), cutId),

    pin({ conversationId, seq, quote }) {
      const thread = threads.get(conversationId)
      placePin(thread.compactor.scene(), seq, quote)
      pinsChanged(thread)
    },

    unpin({ conversationId, pinId }) {
      const thread = threads.get(conversationId)
      removePin(thread.compactor.scene(), pinId)
      pinsChanged(thread)
    },

    async inspect({ conversationId, next }) {
      const thread = threads.get(conversationId)
      const message = next?.trim() ? await composeMessage(thread, next) : undefined
      const setting = thread.setting()
      const { request, recalled, provisional } = await inspectRequest(setting, message)
      const toolNames = toolbox.offer(setting.gauge, setting.window).definitions.map(({ name }) => name)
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
