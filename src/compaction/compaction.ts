import { scaled } from '../context/budget.ts'
import { finishCard, isDraft } from '../memory/cards/card.ts'
import { classifyError } from '../failures/classify.ts'
import { type Failure, failure, PleatError, toFailure } from '../failures/failure.ts'
import type { CompactionProgress, Stage } from '../history/item.ts'
import { endOf, subtract } from '../history/ranges.ts'
import type { Checkpoint, Cut, CutMetrics, Trigger } from '../history/records.ts'
import { type Measure, measure, sumOf } from '../request/measure.ts'
import { type CutState, inForce, type RequestContext } from '../context/request-context.ts'

/** Where a compaction shows its progress. */
export interface Journal {
  /** Adds or updates the row. `write` stores the cut, and must be called in the same transaction. */
  record(rowId: string, progress: CompactionProgress, write?: () => void): void
}

export const NO_JOURNAL: Journal = { record: (_rowId, _progress, write) => write?.() }

export function failureOf(error: unknown, signal: AbortSignal): Failure {
  if (signal.aborted) return failure('cancelled')
  return error instanceof DOMException ? classifyError(error).failure : toFailure(error)
}

/** One compaction from start to its one ending: its row, its cut and its metrics (E1, E2, B4). */
export class Compaction {
  /** Summary calls made for it, before it started too. */
  calls = 0
  readonly #journal: Journal
  readonly #rowId = crypto.randomUUID()
  readonly #startedAt = performance.now()
  readonly #forced: boolean
  #progress: CompactionProgress

  constructor(journal: Journal, context: RequestContext, trigger: Trigger, before: Measure) {
    this.#journal = journal
    this.#forced = trigger === 'overflow'
    this.#progress = { status: 'running', trigger, tokensBefore: scaled(context.budget, sumOf(before.raw)) }
  }

  /** Shows the row while `work` runs, and ends it if the work fails. Instant cuts go straight to `complete`. */
  async during<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    this.#update({})
    try {
      return await work()
    } catch (error) {
      const cause = failureOf(error, signal)
      this.#update(
        cause.code === 'cancelled' ? { status: 'cancelled' } : { status: 'failed', failure: cause },
      )
      throw new PleatError(cause)
    }
  }

  readonly onStage = (stage: Stage): void => this.#update({ stage })

  /** Writes the cut that puts `next` in force. By default an undo returns to the cut that it replaces. */
  complete(context: RequestContext, next: CutState, links?: Pick<Cut, 'undoToId' | 'held'>): Cut {
    const { history, count, policy } = context
    const previous = inForce(history)
    const cards = next.cards.map((card) => finishCard(card, count, policy.recoveryFooter))
    const metrics = this.#metrics(context, previous.head, { ...next, cards })
    const cut: Cut = {
      id: crypto.randomUUID(),
      headId: next.head?.id,
      foldedEnd: endOf(next.head?.folded ?? []),
      cards,
      pins: [...next.pins],
      ...(links ?? { undoToId: history.cut()?.id }),
      modelKey: context.modelLimits.profile.key,
      metrics,
    }
    const ending: Partial<CompactionProgress> = {
      status: 'completed',
      cutId: cut.id,
      tokensAfter: metrics.tokensAfter,
      author: metrics.outcome === 'cards' ? undefined : next.head?.provenance.author,
      foldedItems: metrics.foldedByModel + metrics.foldedByQuick,
      quickItems: metrics.foldedByQuick,
      newCards: next.cards.filter(isDraft).length,
    }
    this.#update(ending, () => history.appendCut(cut))
    try {
      policy.onMetrics?.(metrics)
    } catch {
      // A host's broken sink must not fail the user's turn.
    }
    return cut
  }

  #update(changes: Partial<CompactionProgress>, write?: () => void): void {
    if (this.#progress.status !== 'running') return
    const progress = { ...this.#progress, ...changes }
    this.#journal.record(this.#rowId, progress, write)
    this.#progress = progress
  }

  #metrics(context: RequestContext, previousHead: Checkpoint | undefined, next: CutState): CutMetrics {
    const { budget } = context
    const after = measure(context, next)
    const sameHead = next.head?.id === previousHead?.id
    const written = sameHead ? [] : chainSince(context, next.head, previousHead, this.#progress.trigger)
    const foldedBy = (author: string): number =>
      written.reduce(
        (sum, { provenance, messageCount }) => sum + (provenance.author === author ? messageCount : 0),
        0,
      )
    const unfolds = subtract(previousHead?.folded ?? [], next.head?.folded ?? []).length > 0
    return {
      trigger: this.#progress.trigger,
      forced: this.#forced,
      outcome: unfolds ? 'unfolded' : sameHead ? 'cards' : (next.head?.provenance.author ?? 'unfolded'),
      inputTokens: this.#progress.tokensBefore,
      retainedTokens: scaled(budget, after.raw.tail),
      summaryTokens: scaled(budget, next.head?.provenance.bound.after ?? 0),
      tokensAfter: scaled(budget, sumOf(after.raw)),
      summaryBudget: scaled(budget, budget.summary),
      overBudget: written.some(({ provenance }) => provenance.bound.outcome !== 'within'),
      window: budget.limits.window,
      windowSource: budget.limits.windowSource,
      thresholds: {
        prepare: scaled(budget, budget.fixed + budget.prepareAt),
        cut: scaled(budget, budget.fixed + budget.cutAt),
        source: budget.prepareSource,
      },
      foldedByModel: foldedBy('model'),
      foldedByQuick: foldedBy('quick'),
      summaryCalls: this.calls,
      durationMs: Math.round(performance.now() - this.#startedAt),
      at: new Date().toISOString(),
    }
  }
}

/** The checkpoints that a cut newly puts in force, newest first. */
function chainSince(
  context: RequestContext,
  head: Checkpoint | undefined,
  old: Checkpoint | undefined,
  trigger: Trigger,
): Checkpoint[] {
  if (trigger === 'undo' || trigger === 'restore') return []
  const previousOf = ({ previousId }: Checkpoint) =>
    previousId ? context.history.checkpoint(previousId) : undefined
  const written: Checkpoint[] = []
  // A redo branches off the old chain further back, so both chains are walked until they meet.
  for (let next = head, other = old; next && next.id !== other?.id;) {
    if (other && endOf(other.folded) > endOf(next.folded)) other = previousOf(other)
    else if (other && trigger === 'redo' && other.sources.length === 0) other = previousOf(other)
    else {
      written.push(next)
      next = previousOf(next)
    }
  }
  return written
}
