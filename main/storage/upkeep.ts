import type { Segment } from './item-key.ts'
import type { JobDefinition } from './job.ts'
import { scrubJob } from './scrub.ts'
import { isDiskFull } from './storage-error.ts'
import type { Store } from './store.ts'

/** How long nothing must have been written. */
const IDLE_MS = 2000
const RETRY_MS = 60_000
/** The next start goes on with the rest. */
const INDEXING_AT_CLOSE_MS = 3000

/** Indexes what is left of some segments, or of everything. */
export const indexJob: JobDefinition<readonly Segment[] | undefined, void> = {
  name: 'index',
  run: (job, segments) => job.write(job.store.items.indexInSteps(segments)),
}

/** Has the worker index and scrub when the store is idle, and when it closes. What is due is stored, and outlasts a crash. */
export class Upkeep {
  /** Deleted text is still in the files, because the disk has no room to rewrite them. */
  lacksRoom = false
  onChange: (() => void) | undefined
  readonly #store: Store
  #active = false
  #timer: NodeJS.Timeout | undefined

  constructor(store: Store) {
    this.#store = store
  }

  /** Takes up what an earlier process left. No fault here may stop a start. */
  start(): void {
    const { db, eraser, attachments } = this.#store
    if (db.readOnly) return
    this.#active = true
    this.schedule()
    try {
      eraser.discardStaged()
      attachments.removeUnsent()
    } catch {
      // Neither is visible, and the next start tries again.
    }
  }

  schedule(delay = IDLE_MS): void {
    if (!this.#active) return
    clearTimeout(this.#timer)
    const { db, worker } = this.#store
    const { writes } = db
    this.#timer = setTimeout(() => {
      if (db.writes !== writes || worker.busy) this.schedule()
      else void this.#whenIdle()
    }, delay).unref()
  }

  async finish(): Promise<void> {
    const wasActive = this.#active
    this.#active = false
    clearTimeout(this.#timer)
    await this.#store.worker.interrupt()
    if (!wasActive) return
    const steps = [
      async () => this.#store.items.saveEndings(),
      () => this.#scrub(true),
      () => this.#index(AbortSignal.timeout(INDEXING_AT_CLOSE_MS)),
    ]
    // The next start finishes whatever fails.
    for (const step of steps) await step().catch(() => {})
  }

  async #whenIdle(): Promise<void> {
    try {
      await this.#scrub(false)
      if (this.#active) await this.#index()
    } catch {
      this.schedule(RETRY_MS)
    }
  }

  async #index(signal?: AbortSignal): Promise<void> {
    const { items, worker } = this.#store
    if (items.nextUnindexed() !== undefined) await worker.run(indexJob, undefined, { signal })
  }

  async #scrub(closing: boolean): Promise<void> {
    const { eraser, worker } = this.#store
    if (!eraser.hasLeftovers()) return
    const outcome = await worker.run(scrubJob, { closing }).catch((error: unknown) => {
      if (isDiskFull(error)) return 'no-room'
      throw error
    })
    if (outcome === 'being-read') this.schedule()
    if (outcome === 'no-room') this.schedule(RETRY_MS)
    if (this.lacksRoom === (outcome === 'no-room')) return
    this.lacksRoom = !this.lacksRoom
    this.onChange?.()
  }
}
