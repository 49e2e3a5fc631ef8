import type { ReadonlyHistory } from '../history/history.ts'
import type { Checkpoint } from '../history/records.ts'

/** A summary that is written but not in force: a preview, or the model's redo of one that stood in for it. */
export class Unapplied {
  readonly id = crypto.randomUUID()
  head: Checkpoint | undefined
  readonly #replacesId: string | undefined
  readonly #revision: number

  /** Make it before the writing starts, so that a change during it counts. */
  constructor(history: ReadonlyHistory) {
    this.#replacesId = history.cut()?.headId
    this.#revision = history.revision
  }

  /** Whether the history and the summary in force are still what it was written for. */
  appliesTo(history: ReadonlyHistory): boolean {
    return history.revision === this.#revision && history.cut()?.headId === this.#replacesId
  }
}
