import type { ModelProfile } from '../../src/context/model-profile.ts'

/** A reply that is this much later than its model's usual first word is taken to be stuck behind background work. */
const GRACE_MS = 1500
const GRACE_FACTOR = 1.5
/** How much of a slow first word is still remembered after a quick one. */
const DECAY = 0.7

/** A summary or a title that is written while the user does something else. */
interface BackgroundWork {
  /** The model that it is calling. Undefined while it is idle. */
  model(): ModelProfile | undefined
  giveWay(): void
}

/**
 * On a server that answers one request at a time, background work yields to the user's turn (M2). Whether an unknown
 * server is such a one is never decided for good: each late reply is judged against that model's own recent speed.
 */
export class BackgroundCalls {
  readonly #all = new Set<BackgroundWork>()
  /** How long each model takes to start a reply when it has the server to itself. */
  readonly #usualMs = new Map<string, number>()

  /** Returns a function that removes it. */
  add(work: BackgroundWork): () => void {
    this.#all.add(work)
    return () => void this.#all.delete(work)
  }

  /** Call as a turn's request goes out, then `began` when its reply does, and `ended` in any case. */
  beforeReply(model: ModelProfile): { began(): void; ended(): void } {
    const rivals = (): BackgroundWork[] =>
      [...this.#all].filter((work) => {
        const other = work.model()
        return other && (other.key === model.key || other.concurrency === model.concurrency)
      })
    let aloneSince: number | undefined
    const clearServer = (): void => {
      for (const work of rivals()) work.giveWay()
      aloneSince = performance.now()
    }

    const usualMs = this.#usualMs.get(model.key) ?? 0
    let timer: NodeJS.Timeout | undefined
    if (model.concurrency === 'serial') clearServer()
    else if (model.concurrency === undefined) {
      if (rivals().length === 0) aloneSince = performance.now()
      else timer = setTimeout(clearServer, GRACE_MS + GRACE_FACTOR * usualMs)
    }
    const ended = (): void => {
      clearTimeout(timer)
      aloneSince = undefined
    }
    const began = (): void => {
      if (aloneSince !== undefined)
        this.#usualMs.set(model.key, Math.max(performance.now() - aloneSince, DECAY * usualMs))
      ended()
    }
    return { began, ended }
  }
}
