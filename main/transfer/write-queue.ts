import { PleatError } from '../../src/failures/failure.ts'
import { bodyOf, type Item } from '../../src/history/item.ts'
import type { Job } from '../storage/job.ts'
import type { IndexRow } from '../storage/search-index.ts'
import { type Analysis, BATCHES_AHEAD } from './analyzer.ts'

/** Characters or bytes in a batch. The first are small, so that writing starts soon. */
const BATCH_SIZE = { first: 125_000, most: 1_000_000 }
const LEAST_STEP_SIZE = 500

/** The disk space that a batch may take with its terms, in the log and again in the file. Files have no terms. */
const roomFor = (size: number): number => 3 * size + 12 * Math.min(size, BATCH_SIZE.most)

export type AnalyzingJob = Job<{ analyze(items: Item[]): Promise<Analysis[]> }>

interface Step {
  item?: Item
  run: (rows?: IndexRow[]) => void
}

interface Batch {
  steps: Step[]
  size: number
}

/** An import's writes, in order. While one batch is written, the main thread analyzes the items of the next ones. */
export class WriteQueue {
  readonly #job: AnalyzingJob
  #gathered: Batch = { steps: [], size: 0 }
  #batchSize = BATCH_SIZE.first
  /** Oldest first. */
  readonly #sent: (Batch & { analyzed: Promise<Analysis[]> })[] = []

  constructor(job: AnalyzingJob) {
    this.#job = job
  }

  add(run: () => void, size = 0): Promise<void> {
    return this.#gather({ run }, size)
  }

  /** By the time that `run` is called, the item has its `tokens`. */
  addItem(item: Item, run: Step['run']): Promise<void> {
    return this.#gather({ item, run }, bodyOf(item).length)
  }

  /** Resolves when all that was added has been written. */
  async flush(): Promise<void> {
    if (this.#gathered.steps.length > 0) this.#send()
    while (this.#sent.length > 0) await this.#writeOldest()
  }

  async #gather(step: Step, size: number): Promise<void> {
    this.#gathered.steps.push(step)
    if ((this.#gathered.size += Math.max(size, LEAST_STEP_SIZE)) < this.#batchSize) return
    this.#batchSize = Math.min(BATCH_SIZE.most, this.#batchSize * 2)
    this.#send()
    if (this.#sent.length > BATCHES_AHEAD) await this.#writeOldest()
  }

  #send(): void {
    const items = this.#gathered.steps.flatMap(({ item }) => (item ? { ...item, imported: undefined } : []))
    const analyzed = this.#job.main.analyze(items)
    // If the import fails first, nobody awaits it.
    analyzed.catch(() => {})
    this.#sent.push({ ...this.#gathered, analyzed })
    this.#gathered = { steps: [], size: 0 }
  }

  async #writeOldest(): Promise<void> {
    const { steps, size, analyzed } = this.#sent.shift()!
    const analyses = (await analyzed).values()
    // It stops short of a full disk, where there would be no room to remove what it has written.
    if (this.#job.store.db.freeBytes() < roomFor(size)) throw new PleatError('storage-full')
    await this.#job.write(
      steps.values().map(({ item, run }) => {
        if (!item) return run()
        const { tokens, rows } = analyses.next().value!
        item.tokens = tokens
        run(rows)
      }),
    )
  }
}
