import { PleatError, toFailure } from '../../src/failures/failure.ts'
import { awaitsReply } from '../../src/history/turns.ts'
import { failureOf } from '../../src/compaction/compaction.ts'
import { unlessAborted } from '../../src/pace.ts'
import type { Thread } from '../service/thread.ts'
import { requestReply } from './request-reply.ts'
import type { RightOfWay } from './right-of-way.ts'
import { runTools } from './run-tools.ts'

const MOST_ROUNDS = 500

/** Answers the newest user message, through as many rounds of tools as the model wants. It never throws. */
export async function runTurn(thread: Thread, way: RightOfWay, signal: AbortSignal): Promise<void> {
  const { status, compactor, service } = thread
  const background = service.options.turnMaintenanceMode === 'background'
  status.set({ activity: 'replying', failure: null, notice: null })
  try {
    await unlessAborted(
      Promise.all([service.models.refresh(thread.conversation.model), service.toolbox.refresh(true)]),
      signal,
    )
    if (!thread.models().chat) throw new PleatError('no-model')
    compactor.startTurn()
    for (let round = 1; ; round++) {
      const { toolCalls } = await requestReply(thread, way, signal)
      if (!toolCalls) break
      status.set({ activity: 'running-tools' })
      const running = runTools(thread, toolCalls, signal)
      if (background) maintain(thread)
      await running
      signal.throwIfAborted()
      if (round === MOST_ROUNDS) throw new PleatError('too-many-rounds')
    }
    if (!background) await unlessAborted(compactor.maintain(), signal)
    compactor.cutIfReady()
    if (background) maintain(thread)
  } catch (error) {
    if (!background || status.activity === 'compacting') compactor.cancelTask()
    // A reply that was stopped says so itself.
    if (!signal.aborted || awaitsReply(thread.history)) status.set({ failure: failureOf(error, signal) })
  } finally {
    status.publishContext()
    status.set({ activity: 'idle' })
  }
}

/** Starts the hidden task. If the conversation is idle when it ends, its cut is made at once. */
export function maintain(thread: Thread): void {
  const { compactor, lane, status } = thread
  if (lane.closed) return
  const working = compactor.maintain()
  const started = compactor.task !== undefined
  working
    .then(() => {
      if (!started || lane.busy || lane.closed) return
      compactor.cutIfReady()
      status.publishContext()
    })
    .catch((error: unknown) => status.set({ maintenance: { status: 'failed', failure: toFailure(error) } }))
}
