import { Memo } from '../context/memo.ts'
import { contextOf, inForce, type RequestContext, type RequestInputs } from '../context/request-context.ts'
import { PleatError } from '../failures/failure.ts'
import type { History } from '../history/history.ts'
import type { CompactionProgress, UserItem } from '../history/item.ts'
import { endOf } from '../history/ranges.ts'
import type { Checkpoint, Cut } from '../history/records.ts'
import { SketchHistory } from '../history/sketch-history.ts'
import { type PinChange, placePin, removePin } from '../memory/pins/pinning.ts'
import { answerHistoryTool } from '../memory/recall/history-tools.ts'
import { chooseTurnRecall } from '../memory/recall/turn-recall.ts'
import { pinWork } from '../memory/works/work-pins.ts'
import type { CompactionPreview } from '../protocol/context-views.ts'
import { assemble, type Assembled } from '../request/assemble.ts'
import { CutWriter } from './cut-writer.ts'
import { deadlineForTurn, deadlineOfHost } from './deadline.ts'
import { describePreview } from './describe.ts'
import { execute } from './execute.ts'
import { failureOf } from './failure-of.ts'
import { HiddenTask, type Job, type MaintenanceStatus } from './hidden-task.ts'
import { makeRoom } from './make-room.ts'
import { type Candidate, candidateFor, current, withCards } from './plan/candidate.ts'
import { checkFixedParts, checkMessageFits } from './plan/check-fit.ts'
import { editedCheckpoint, standInsFrom } from './plan/checkpoint.ts'
import type { CutPlan } from './plan/cut.ts'
import type { Gap } from './plan/gap.ts'
import {
  type ManualFold,
  type Plan,
  planGap,
  planManual,
  planOutageRedo,
  planRedo,
  planThreshold,
} from './plan/plan.ts'
import { foldCut, pinsCut, restoringCut, thresholdCut, undoCut } from './plan/ready-cut.ts'
import { SharedWork } from './shared-work.ts'
import { Unapplied } from './unapplied.ts'

/** A host's footers or a deletion can undo a compaction's work. After this many tries, something else is wrong. */
const MOST_TRIES = 3

/** Where a host keeps the rows that show compactions. */
export interface Journal {
  /** Adds or updates the row. `write` stores the cut, and must be called in the same transaction. */
  record(rowId: string, progress: CompactionProgress, write?: () => void): void
}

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
  /** The next request may no longer be what it was: a cut, a prepared summary or a pin was stored. */
  | { type: 'changed' }

/**
 * Keeps one branch's requests within the window. It decides when to compact, and is the only code that writes: each
 * trigger becomes a plan (plan/plan.ts), the plan becomes checkpoints (execute.ts), and a cut puts them in force.
 */
export class Compactor {
  readonly #host: CompactorHost
  readonly #shared: SharedWork
  readonly #task = new HiddenTask(
    () => this.#dueJob(),
    (status) => this.#emit({ type: 'maintenance', status }),
  )
  readonly #cuts = new CutWriter(
    () => this.context(),
    (rowId, progress, cut) => this.#saveRow(rowId, progress, cut),
  )
  readonly #memo: Memo
  #preview: Unapplied | undefined
  #redone: Unapplied | undefined

  constructor(host: CompactorHost, memo = new Memo()) {
    this.#host = host
    this.#memo = memo
    this.#shared = host.shared ?? new SharedWork()
  }

  /** What the next request depends on, read-only. What the user sees is derived from it (describe.ts). */
  context(): RequestContext {
    return contextOf(this.#host.inputs(), this.#memo)
  }

  // A turn

  /** Call when the user asks for a reply. */
  startTurn(): void {
    const { modelLimits, writer } = this.#host.inputs()
    modelLimits.forgetOldLimit()
    writer?.modelLimits.forgetOldLimit()
    this.#task.turnStarted()
  }

  /** Throws if the message could not be sent even with everything else folded. */
  checkFits(message: Omit<UserItem, 'seq'> & { seq?: number }): void {
    checkMessageFits(this.context(), message)
  }

  /** The next request. It fits, or this throws a named failure; it waits only if it would not fit otherwise (M2). */
  async prepareRequest(signal: AbortSignal): Promise<Assembled> {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const context = this.context()
      checkFixedParts(context)
      const now = this.#cutIfReady(context)
      if (now.size.fits) {
        const recall = chooseTurnRecall(context, now, now.size.used)
        if (recall) this.#history.setRecall(recall)
        return assemble(context, now, now.size)
      }
      if (!context.autoCompact) throw new PleatError('context-full')
      const deadline = deadlineForTurn(context.policy)
      const run = (plan: Plan) => this.#execute(plan, signal, deadline)
      await this.#cuts
        .after({ trigger: 'overflow' }, signal, () =>
          makeRoom(() => this.context(), this.#task, run, { signal, deadline }),
        )
        .catch((error: unknown) => {
          if (failureOf(error, signal).code !== 'stale') throw error
        })
    }
    throw new PleatError('no-room')
  }

  /** The request under a smaller window, for a server that refuses without saying why (R4). Only `keep` stores anything. */
  async prepareSmaller(window: number, signal: AbortSignal): Promise<{ assembled: Assembled; keep(): void }> {
    const { revision } = this.#history
    const sketch = sketchOf({ ...this.context(), window, autoCompact: true })
    const assembled = await sketch.compactor.prepareRequest(signal)
    const keep = (): void => {
      this.cancelTask()
      const next = inForce(sketch.history)
      for (const checkpoint of standInsFrom(this.context(), sketch.history, next.head))
        this.#store(this.#history, checkpoint, revision, false)
      this.#cuts.now({ next, trigger: 'overflow' })
    }
    return { assembled, keep }
  }

  /** Makes the cuts that need no wait. Call it only between rounds. */
  cutIfReady(): void {
    this.#cutIfReady(this.context())
  }

  answerHistoryTool(name: string, input: Record<string, unknown>): ReturnType<typeof answerHistoryTool> {
    const context = this.context()
    const now = current(context)
    return answerHistoryTool(context, now, now.size.used, name, input)
  }

  // The hidden task

  get task(): HiddenTask['running'] {
    return this.#task.running
  }

  /** Starts the task if work is due, and resolves when it has ended. */
  maintain(): Promise<void> {
    return this.#task.request()
  }

  cancelTask(): void {
    this.#task.cancel()
  }

  /** Cancels the task because a turn needs the server, and starts it again ever less often (M2). */
  yieldTask(): void {
    this.#task.yieldToTurn()
  }

  /** Call once the host shows another branch, or the history has lost items. Work that is still of use goes on (M6). */
  reset(): void {
    this.#preview = this.#redone = undefined
    this.#task.branchChanged()
  }

  // The user's actions. They never race the hidden task (M3).

  /** Compacts now. A model that fails is reported, not replaced by the quick summary (S5). */
  async compact(fold: ManualFold, signal: AbortSignal): Promise<Cut> {
    const plan = planManual(this.context(), fold)
    return this.#foldInRow(plan, signal, fold.upToSeq)
  }

  /** Writes the summary that `compact` would, and puts nothing in force. */
  async preview(fold: ManualFold, signal: AbortSignal): Promise<CompactionPreview> {
    const context = this.context()
    const plan = { ...planManual(context, fold), resumable: false }
    const preview = new Unapplied(context.history)
    const { head } = await this.#takeOver(plan, signal).catch((error: unknown) => {
      throw new PleatError(failureOf(error, signal))
    })
    preview.head = head
    this.#preview = preview
    const after = this.context()
    return { ...(await describePreview(after, foldCut(after, head, 'manual').next)), previewId: preview.id }
  }

  applyPreview(previewId: string): Cut {
    const preview = this.#preview
    if (preview?.id !== previewId || !preview.appliesTo(this.#history)) throw new PleatError('stale')
    this.#preview = undefined
    this.cancelTask()
    return this.#cuts.now(foldCut(this.context(), preview.head, 'manual'))
  }

  /** Has the model write the summary again from the originals. Without a focus, it keeps the one it had. */
  async redo(focus: string | undefined, signal: AbortSignal): Promise<Cut> {
    const plan = planRedo(this.context(), focus)
    return this.#foldInRow(plan, signal)
  }

  undo(): Cut {
    this.cancelTask()
    return this.#cuts.now(undoCut(this.context()))
  }

  editSummary(text: string): Cut {
    const context = this.context()
    const { head, cards } = inForce(context.history)
    if (!head) throw new PleatError('invalid-input', 'There is no summary to edit yet.')
    const edited = editedCheckpoint(context, head, text)
    this.cancelTask()
    this.#store(this.#history, edited, context.history.revision, false)
    return this.#cuts.now({ next: withCards(context, edited, cards), trigger: 'edit' })
  }

  /** Call after a deletion has taken summaries with it (H5). */
  async coverGap(gap: Gap, signal: AbortSignal): Promise<void> {
    const plan = planGap(this.context(), gap)
    if (!plan) return
    const { head } = await this.#takeOver(plan, signal)
    this.#cuts.now({ next: candidateFor(this.context(), head), trigger: 'erase' })
  }

  /** Pins a quotation from a message, or all of it. It takes effect once the message is folded (F2). */
  pin(seq: number, quote?: string): void {
    this.#mark(placePin(this.context(), seq, quote))
  }

  unpin(pinId: string): void {
    this.#mark(removePin(this.context(), pinId))
  }

  /** The pin then follows the work's newest version. */
  pinWork(workId: string, pinned: boolean): void {
    this.#mark(pinWork(this.context(), workId, pinned))
  }

  /** Puts in force the pins that were placed or removed since the last cut. Call it only between rounds. */
  updatePins(): void {
    const context = this.context()
    const plan = pinsCut(context, current(context))
    if (plan) this.#cuts.now(plan)
  }

  get #history(): History {
    return this.#host.inputs().history
  }

  #cutIfReady(context: RequestContext): Candidate {
    let now = current(context)
    const apply = (plan: CutPlan | undefined): void => {
      if (!plan) return
      this.#cuts.now(plan)
      now = current(context)
    }
    if (context.autoCompact) {
      const redone = this.#redone?.appliesTo(context.history) && candidateFor(context, this.#redone.head)
      this.#redone = undefined
      if (redone && redone.size.fits) apply({ next: redone, trigger: 'redo' })
      apply(restoringCut(context))
      apply(thresholdCut(context, now, this.task?.kind === 'prepare'))
    }
    apply(pinsCut(context, now))
    return now
  }

  #dueJob(): Job | undefined {
    const context = this.context()
    const history = this.#history
    const { policy } = context
    if (!context.autoCompact || history.cut()?.held) return undefined
    const plan = planThreshold(context) ?? (this.#redone ? undefined : planOutageRedo(context))
    if (!plan) return undefined
    const { revision } = history
    const redone = new Unapplied(history)
    const deferred = policy.turnMaintenanceMode === 'background'
    const end = endOf(plan.pending)
    const lastSource = (of: History): string | undefined => of.read(end - 1, end)[0]?.id
    return {
      kind: plan.trigger === 'redo' ? 'redo' : 'prepare',
      isOfUse: () => history.revision === revision && lastSource(history) === lastSource(this.#history),
      run: async (signal) => {
        const deadline = deferred ? undefined : deadlineForTurn(policy)
        redone.head = (await this.#execute(plan, signal, deadline, deferred)).head
        if (plan.trigger === 'redo' && this.#history === history) this.#redone = redone
      },
    }
  }

  #foldInRow(plan: Plan, signal: AbortSignal, upToSeq?: number): Promise<Cut> {
    const { trigger, focus } = plan
    const request = focus !== undefined || upToSeq !== undefined ? { request: { focus, upToSeq } } : {}
    return this.#cuts.after({ trigger, ...request }, signal, async () => {
      const { head } = await this.#takeOver(plan, signal)
      return foldCut(this.context(), head, trigger)
    })
  }

  /** Runs a plan in place of the hidden task. If both want the same summary, the call that is running goes on. */
  #takeOver(plan: Plan, signal: AbortSignal): ReturnType<typeof execute> {
    const running = this.#execute(plan, signal)
    this.cancelTask()
    return running
  }

  async #execute(
    plan: Plan,
    signal: AbortSignal,
    deadline?: AbortSignal,
    deferred = false,
  ): ReturnType<typeof execute> {
    const context = this.context()
    const history = this.#history
    const { revision } = history
    const result = await execute(context, plan, {
      signal,
      deadline: deadline ?? deadlineOfHost(context.policy, plan.maxStages),
      deferred,
      shared: this.#shared,
      store: (checkpoint) => this.#store(history, checkpoint, revision, plan.resumable),
      onStage: (stage) => this.#cuts.showStage(stage),
      onCall: () => this.#cuts.countCall(),
    })
    if (result.answered) this.#task.report(undefined)
    return result
  }

  #saveRow(rowId: string, progress: CompactionProgress, cut?: Cut): void {
    const write = cut && (() => this.#history.appendCut(cut))
    // A change of pins shows in the list of pins, not in the thread.
    const hasRow = progress.trigger !== 'pins'
    if (hasRow && this.#host.journal) this.#host.journal.record(rowId, progress, write)
    else write?.()
    if (hasRow) this.#emit({ type: 'compaction', rowId, progress })
    if (cut) this.#emit({ type: 'changed' })
  }

  #store(history: History, checkpoint: Checkpoint, revision: number, prepared: boolean): void {
    if (history.appendCheckpoint(checkpoint, revision, prepared) === 'stale') throw new PleatError('stale')
    if (prepared) this.#emit({ type: 'changed' })
  }

  #mark({ id, mark }: PinChange): void {
    this.#history.setPinMark(id, mark)
    this.#emit({ type: 'changed' })
  }

  #emit(event: CompactorEvent): void {
    this.#host.onEvent?.(event)
  }
}

/** A compactor with no model, whose writes stay in memory: for asking what would happen. */
export function sketchOf(real: RequestContext): { compactor: Compactor; history: History } {
  const history = new SketchHistory(real.history)
  const policy = { ...real.policy, onMetrics: undefined }
  const inputs = { ...real, history, policy, writer: undefined, compressor: undefined }
  return { compactor: new Compactor({ inputs: () => inputs }, real.memo), history }
}
