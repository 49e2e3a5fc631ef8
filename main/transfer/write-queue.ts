import { PleatError } from '../../src/failures/failure.ts'
import { bodyOf, type Item } from '../../src/history/item.ts'
import type { Job } from '../storage/job.ts'
import type { IndexRow } from '../storage/search-index.ts'
import type { Analysis } from './analyzer.ts'

/** Characters or bytes that are gathered before they are written. */
const BATCH_SIZE = 1_000_000
const LEAST_STEP_SIZE = 500

/** The disk space that a batch may take with its terms, in the log and again in the file. Files have no terms. */
const roomFor = (size: number): number => 3 * size + 12 * Math.min(size, BATCH_SIZE)

export type AnalyzingJob = Job<{ analyze(items: Item[]): Promise<Analysis[]> }>

interface Step {
  item?: Item
  run: (rows?: IndexRow[]) => void
}

/** An import's writes, in order. While one batch is written, the main thread analyzes the items of the next. */
export class WriteQueue {
  readonly #job: AnalyzingJob
  #gathered: Step[] = []
  #size = 0
  #sent: Promise<Iterator<void>> | undefined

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
    while (this.#sent ?? this.#gathered.length > 0) await this.#advance()
  }

  async #gather(step: Step, size: number): Promise<void> {
    this.#gathered.push(step)
    if ((this.#size += Math.max(size, LEAST_STEP_SIZE)) >= BATCH_SIZE) await this.#advance()
  }

  async #advance(): Promise<void> {
    // It stops short of a full disk, where there would be no room to remove what it has written.
    if (this.#job.store.db.freeBytes() < roomFor(this.#size)) throw new PleatError('storage-full')
    const previous = this.#sent
    this.#sent = this.#gathered.length > 0 ? this.#send(this.#gathered) : undefined
    // If the import fails first, nobody awaits it.
    this.#sent?.catch(() => {})
    this.#gathered = []
    this.#size = 0
    if (previous) await this.#job.write(await previous)
  }

  async #send(steps: Step[]): Promise<Iterator<void>> {
    const items = steps.flatMap(({ item }) => (item ? { ...item, imported: undefined } : []))
    const analyses = (await this.#job.main.analyze(items)).values()
    return steps.values().map(({ item, run }) => {
      if (!item) return run()
      const { tokens, rows } = analyses.next().value!
      item.tokens = tokens
      run(rows)
    })
  }
}
