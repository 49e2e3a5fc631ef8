import { PleatError } from '../failures/failure.ts'
import { createPacer } from '../pace.ts'
import { assemble, type Assembled } from '../request/assemble.ts'
import { type Scene, sceneOf, type Setting } from '../request/scene.ts'
import { recallOnce } from '../request/turn-recall.ts'
import { checkFixedParts } from './admit.ts'
import { type Candidate, candidateFor, current } from './candidate.ts'
import { Compaction, type Journal, NO_JOURNAL } from './compaction.ts'
import { Maintenance, type MaintenanceStatus } from './maintenance.ts'
import { makeRoom } from './make-room.ts'
import { pinsCut, type ReadyCut, restoringCut, thresholdCut } from './ready-cut.ts'

/** A host's footers or a deletion can undo a compaction's work; after this many tries, something else is wrong. */
const MOST_TRIES = 3

export interface CompactorHost {
  /** Asked afresh for each step, since the model, tools and system prompt can change between any two. */
  setting(): Setting
  journal?: Journal
  onMaintenance?(status: MaintenanceStatus): void
}

/** Keeps one branch's requests within the window. The service and `createPrepareStep` both drive one of these. */
export class Compactor {
  readonly maintenance: Maintenance
  readonly journal: Journal
  readonly #host: CompactorHost

  constructor(host: CompactorHost) {
    this.#host = host
    this.journal = host.journal ?? NO_JOURNAL
    this.maintenance = new Maintenance(
      () => this.scene(),
      (status) => host.onMaintenance?.(status),
    )
  }

  scene(): Scene {
    return sceneOf(this.#host.setting())
  }

  /** Call when the user asks for a reply. */
  startTurn(): void {
    const { gauge, writer } = this.#host.setting()
    gauge.forgetOldLimit()
    writer?.gauge.forgetOldLimit()
    this.maintenance.backoff.turnStarted()
  }

  /** The next request. It fits, or this throws a named failure; it waits only if it would not fit otherwise (M2). */
  async prepareRequest(signal: AbortSignal): Promise<Assembled> {
    const pace = createPacer(signal)
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const scene = this.scene()
      checkFixedParts(scene)
      const now = this.cutIfReady(scene)
      if (now.size.fits) {
        recallOnce(scene, now, now.size)
        return assemble(scene, now, now.size)
      }
      if (!scene.autoCompact) throw new PleatError('context-full')
      await this.#recover(scene, now, signal)
      await pace()
    }
    throw new PleatError('no-room')
  }

  /** Makes the cuts that need no wait. Call it only between rounds. Returns what is then in force. */
  cutIfReady(scene = this.scene()): Candidate {
    let now = current(scene)
    if (scene.autoCompact) {
      now = this.#apply(scene, now, this.#redoneCut(scene, now))
      now = this.#apply(scene, now, restoringCut(scene))
      now = this.#apply(scene, now, thresholdCut(scene, now, this.maintenance.task?.kind === 'prepare'))
    }
    return this.updatePins(scene, now)
  }

  /** Puts in force the pins that were placed or removed since the last cut. */
  updatePins(scene = this.scene(), now = current(scene)): Candidate {
    return this.#apply(scene, now, pinsCut(scene, now))
  }

  #apply(scene: Scene, now: Candidate, ready: ReadyCut | undefined): Candidate {
    if (!ready) return now
    const journal = ready.trigger === 'pins' ? NO_JOURNAL : this.journal
    const compaction = new Compaction(journal, scene, ready.trigger, now.size)
    if (ready.next.head?.id !== now.head?.id) compaction.calls = this.#takeCalls()
    compaction.complete(scene, ready.next, ready.links)
    return current(scene)
  }

  async #recover(scene: Scene, now: Candidate, signal: AbortSignal): Promise<void> {
    const compaction = new Compaction(this.journal, scene, 'overflow', now.size)
    try {
      await compaction.during(signal, async () => {
        const room = await makeRoom(scene, this.maintenance, compaction, signal)
        compaction.calls += this.#takeCalls()
        compaction.complete(room.scene, room.next)
      })
    } catch (error) {
      if (!(error instanceof PleatError && error.failure.code === 'stale')) throw error
    }
  }

  #redoneCut(scene: Scene, now: Candidate): ReadyCut | undefined {
    const { redone } = this.maintenance
    this.maintenance.redone = undefined
    // The history may have moved on, or lost an item, since the redo was written.
    if (!redone || redone.replacesId !== now.head?.id || !scene.history.checkpoint(redone.head.id))
      return undefined
    const next = candidateFor(scene, redone.head)
    return next.size.fits ? { next, trigger: 'redo' } : undefined
  }

  #takeCalls(): number {
    const { calls } = this.maintenance
    this.maintenance.calls = 0
    return calls
  }
}
