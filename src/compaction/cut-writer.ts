import type { RequestContext } from '../context/request-context.ts'
import { PleatError } from '../failures/failure.ts'
import type { CompactionProgress, Stage } from '../history/item.ts'
import type { Cut } from '../history/records.ts'
import { scaledTotal } from '../request/measure.ts'
import { failureOf } from './failure-of.ts'
import { current } from './plan/candidate.ts'
import { type CutPlan, makeCut } from './plan/cut.ts'

type Start = Pick<CompactionProgress, 'trigger' | 'request'>

interface Row {
  id: string
  startedAt: number
  progress: CompactionProgress
}

/** Stores a row's next state and, with its last, the cut. */
type Save = (rowId: string, progress: CompactionProgress, cut?: Cut) => void

/** Writes each cut with its row, whose status only moves forward, to exactly one ending (E1, E2). */
export class CutWriter {
  readonly #context: () => RequestContext
  readonly #save: Save
  #running: Row | undefined
  /** Summary calls since the last fold was cut, for its metrics (B4). */
  #calls = 0

  constructor(context: () => RequestContext, save: Save) {
    this.#context = context
    this.#save = save
  }

  countCall(): void {
    this.#calls++
  }

  /** A row that is running shows its own stages, or those of the task that it waits for. */
  showStage(stage: Stage): void {
    if (this.#running) this.#update(this.#running, { stage })
  }

  /** A cut that needs no wait. Its row shows only its ending. */
  now(plan: CutPlan): Cut {
    return this.#complete(this.#newRow({ trigger: plan.trigger }), plan)
  }

  /** Shows a row while `work` runs, and ends it with the cut or the failure. */
  async after(start: Start, signal: AbortSignal, work: () => Promise<CutPlan>): Promise<Cut> {
    const row = (this.#running = this.#newRow(start))
    try {
      this.#update(row, {})
      return this.#complete(row, await work())
    } catch (error) {
      const failure = failureOf(error, signal)
      this.#update(
        row,
        failure.code === 'cancelled' ? { status: 'cancelled' } : { status: 'failed', failure },
      )
      throw new PleatError(failure)
    } finally {
      if (this.#running === row) this.#running = undefined
    }
  }

  #newRow(start: Start): Row {
    const context = this.#context()
    const tokensBefore = scaledTotal(context, current(context).size)
    return {
      id: crypto.randomUUID(),
      startedAt: performance.now(),
      progress: { ...start, status: 'running', tokensBefore },
    }
  }

  #complete(row: Row, plan: CutPlan): Cut {
    const context = this.#context()
    const folds = row === this.#running || plan.next.head?.id !== context.history.cut()?.headId
    const { cut, ending } = makeCut(context, plan, {
      inputTokens: row.progress.tokensBefore,
      summaryCalls: folds ? this.#calls : 0,
      durationMs: Math.round(performance.now() - row.startedAt),
    })
    this.#update(row, ending, cut)
    if (folds) this.#calls = 0
    try {
      context.policy.onMetrics?.(cut.metrics)
    } catch {
      // A host's broken sink must not fail the user's turn.
    }
    return cut
  }

  #update(row: Row, changes: Partial<CompactionProgress>, cut?: Cut): void {
    if (row.progress.status !== 'running') return
    const progress = { ...row.progress, ...changes }
    this.#save(row.id, progress, cut)
    row.progress = progress
  }
}
