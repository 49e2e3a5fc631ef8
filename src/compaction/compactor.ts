import type { SharedWork } from './shared-work.ts'
import { scaled } from '../context/budget.ts'
import type { CompactionProgress } from '../history/item.ts'
import type { Cut } from '../history/records.ts'
import { type PinChange, placePin, removePin } from '../memory/pins/pinning.ts'
import { runHistoryTool } from '../memory/recall/history-tools.ts'
import type { CompactionDetail, CompactionPreview } from '../protocol/context-views.ts'
import { sumOf } from '../request/measure.ts'
import { describeContext, describeCut, describeFold } from './describe.ts'
import * as manual from './manual.ts'
import { PleatError } from '../failures/failure.ts'
import { createPacer } from '../pace.ts'
import { assemble, type Assembled } from '../request/assemble.ts'
import { type RequestContext, contextOf, type RequestInputs } from '../context/request-context.ts'
import { chooseTurnRecall } from '../memory/recall/turn-recall.ts'
import { checkFixedParts, checkMessageFits } from './check-fit.ts'
import { type Candidate, candidateFor, current } from './candidate.ts'
import { Compaction, type Journal, NO_JOURNAL } from './compaction.ts'
import { Maintenance, type MaintenanceStatus } from './maintenance.ts'
import { makeRoom } from './make-room.ts'
import { pinsCut, type ReadyCut, restoringCut, thresholdCut } from './ready-cut.ts'

/** A host's footers or a deletion can undo a compaction's work; after this many tries, something else is wrong. */
const MOST_TRIES = 3

export interface CompactorHost {
  /** Asked afresh for each step, since the model, tools and system prompt can change between any two. */
  inputs(): RequestInputs
  journal?: Journal
  /** Give the same one to every compactor that may see the same messages. */
  shared?: SharedWork
  onEvent?(event: CompactorEvent): void
}

/** What a compactor tells its host. */
export type CompactorEvent =
  /** The hidden task became slow, failed or went quiet. */
  | { type: 'maintenance'; status: MaintenanceStatus }
  /** A compaction started, reached a stage or ended. Its row is stored already. */
  | { type: 'compaction'; rowId: string; progress: CompactionProgress }
  /** The next request is no longer what it was: a cut, a prepared summary or a pin was stored. */
  | { type: 'changed' }

/** Keeps one branch's requests within the window. The service and `createPrepareStep` both drive one of these. */
export class Compactor {
  readonly maintenance: Maintenance
  readonly journal: Journal
  readonly #host: CompactorHost
  #preview: (manual.Preview & { id: string }) | undefined

  constructor(host: CompactorHost) {
    this.#host = host
    this.journal = {
      record(rowId, progress, write) {
        ;(host.journal ?? NO_JOURNAL).record(rowId, progress, write)
        host.onEvent?.({ type: 'compaction', rowId, progress })
        if (write) host.onEvent?.({ type: 'changed' })
      },
    }
    this.maintenance = new Maintenance(
      () => this.context(),
      (status) => host.onEvent?.({ type: 'maintenance', status }),
    )
  }

  context(): RequestContext {
    return contextOf(this.#host.inputs())
  }

  /** The hidden task, while it runs. */
  get task(): { kind: 'prepare' | 'redo'; startedAt: number } | undefined {
    return this.maintenance.task
  }
  maintain(): Promise<void> {
    return this.maintenance.request()
  }
  cancelTask(): void {
    this.maintenance.cancel()
  }
  /** Cancels the hidden task because a turn needs the server. */
  yieldTask(): void {
    this.maintenance.cancel()
  }
  checkFits(message: Parameters<typeof checkMessageFits>[1]): void {
    checkMessageFits(this.context(), message)
  }
  compact(fold: manual.ManualFold, signal: AbortSignal): Promise<Cut> {
    return manual.compactNow(this, fold, signal)
  }
  async preview(fold: manual.ManualFold, signal: AbortSignal): Promise<CompactionPreview> {
    const preview = (this.#preview = {
      ...(await manual.previewFold(this, fold, signal)),
      id: crypto.randomUUID(),
    })
    const context = this.context()
    const now = current(context)
    return {
      ...(await describeFold(context, now.head, preview.next)),
      previewId: preview.id,
      tokensBefore: scaled(context.budget, sumOf(now.size.raw)),
      tokensAfter: scaled(context.budget, sumOf(preview.next.size.raw)),
    }
  }
  applyPreview(previewId: string): Cut {
    const preview = this.#preview
    if (preview?.id !== previewId) throw new PleatError('stale')
    this.#preview = undefined
    return manual.applyPreview(this, preview)
  }
  undo(): Cut {
    return manual.undoCut(this)
  }
  redo(focus: string | undefined, signal: AbortSignal): Promise<Cut> {
    return manual.redoWithModel(this, focus, signal)
  }
  editSummary(text: string, _summaryId?: string): Cut {
    return manual.editSummary(this, text, new AbortController().signal)
  }
  coverErasure(before: Parameters<typeof manual.coverErasure>[1], signal: AbortSignal): Promise<void> {
    return manual.coverErasure(this, before, signal)
  }
  /** The host shows another branch, or the history lost items. */
  reset(): void {
    this.maintenance.cancel()
    this.#preview = undefined
  }
  pin(seq: number, quote?: string): void {
    this.#mark(placePin(this.context(), seq, quote))
  }
  unpin(pinId: string): void {
    this.#mark(removePin(this.context(), pinId))
  }
  #mark({ id, mark }: PinChange): void {
    this.context().history.setPinMark(id, mark)
    this.#host.onEvent?.({ type: 'changed' })
  }
  describe(): ReturnType<typeof describeContext> {
    return describeContext(this.context())
  }
  describeCut(cutId?: string): Promise<CompactionDetail> {
    return describeCut(this.context(), cutId)
  }
  runHistoryTool(name: string, input: Record<string, unknown>): ReturnType<typeof runHistoryTool> {
    const context = this.context()
    const now = current(context)
    return runHistoryTool(context, now, now.size.used, name, input)
  }

  /** Call when the user asks for a reply. */
  startTurn(): void {
    const { modelLimits, writer } = this.#host.inputs()
    modelLimits.forgetOldLimit()
    writer?.modelLimits.forgetOldLimit()
    this.maintenance.backoff.turnStarted()
  }

  /** The next request. It fits, or this throws a named failure; it waits only if it would not fit otherwise (M2). */
  async prepareRequest(signal: AbortSignal): Promise<Assembled> {
    const pace = createPacer(signal)
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const context = this.context()
      checkFixedParts(context)
      const now = this.cutIfReady(context)
      if (now.size.fits) {
        const recall = chooseTurnRecall(context, now, now.size.used)
        if (recall) context.history.setRecall(recall)
        return assemble(context, now, now.size)
      }
      if (!context.autoCompact) throw new PleatError('context-full')
      await this.#recover(context, now, signal)
      await pace()
    }
    throw new PleatError('no-room')
  }

  /** Makes the cuts that need no wait. Call it only between rounds. Returns what is then in force. */
  cutIfReady(context = this.context()): Candidate {
    let now = current(context)
    if (context.autoCompact) {
      now = this.#apply(context, now, this.#redoneCut(context, now))
      now = this.#apply(context, now, restoringCut(context))
      now = this.#apply(context, now, thresholdCut(context, now, this.maintenance.task?.kind === 'prepare'))
    }
    return this.updatePins(context, now)
  }

  /** Puts in force the pins that were placed or removed since the last cut. */
  updatePins(context = this.context(), now = current(context)): Candidate {
    return this.#apply(context, now, pinsCut(context, now))
  }

  #apply(context: RequestContext, now: Candidate, ready: ReadyCut | undefined): Candidate {
    if (!ready) return now
    const journal = ready.trigger === 'pins' ? NO_JOURNAL : this.journal
    const compaction = new Compaction(journal, context, ready.trigger, now.size)
    if (ready.next.head?.id !== now.head?.id) compaction.calls = this.#takeCalls()
    compaction.complete(context, ready.next, ready.links)
    return current(context)
  }

  async #recover(context: RequestContext, now: Candidate, signal: AbortSignal): Promise<void> {
    const compaction = new Compaction(this.journal, context, 'overflow', now.size)
    try {
      await compaction.during(signal, async () => {
        const room = await makeRoom(context, this.maintenance, compaction, signal)
        compaction.calls += this.#takeCalls()
        compaction.complete(room.context, room.next)
      })
    } catch (error) {
      if (!(error instanceof PleatError && error.failure.code === 'stale')) throw error
    }
  }

  #redoneCut(context: RequestContext, now: Candidate): ReadyCut | undefined {
    const { redone } = this.maintenance
    this.maintenance.redone = undefined
    // The history may have moved on, or lost an item, since the redo was written.
    if (!redone || redone.replacesId !== now.head?.id || !context.history.checkpoint(redone.head.id))
      return undefined
    const next = candidateFor(context, redone.head)
    return next.size.fits ? { next, trigger: 'redo' } : undefined
  }

  #takeCalls(): number {
    const { calls } = this.maintenance
    this.maintenance.calls = 0
    return calls
  }
}
