import { countMessage } from '../../src/history/count-message.ts'
import type { Message } from '../../src/history/item.ts'
import type { Job } from '../storage/job.ts'

/** Characters or bytes that are gathered before they are written. */
const BATCH_SIZE = 1_000_000
const LEAST_STEP_SIZE = 500

export type CountingJob = Job<{ countTokens(texts: string[]): Promise<number[]> }>

interface Batch {
  steps: (() => void)[]
  uncounted: Message[]
  size: number
}

/** An import's writes, in order. While one batch is written, the main thread counts the tokens of the next. */
export class WriteQueue {
  readonly #job: CountingJob
  #gathering: Batch = { steps: [], uncounted: [], size: 0 }
  #counting: Promise<Batch> | undefined

  constructor(job: CountingJob) {
    this.#job = job
  }

  /** `uncounted` has its `tokens` by the time that `step` runs. */
  async add(step: () => void, size = 0, uncounted?: Message): Promise<void> {
    const batch = this.#gathering
    batch.steps.push(step)
    if (uncounted) batch.uncounted.push(uncounted)
    if ((batch.size += Math.max(size, LEAST_STEP_SIZE)) >= BATCH_SIZE) await this.#advance()
  }

  /** Resolves when all that was added has been written. */
  async flush(): Promise<void> {
    while (this.#counting ?? this.#gathering.steps.length > 0) await this.#advance()
  }

  async #advance(): Promise<void> {
    const previous = this.#counting
    this.#counting = this.#gathering.steps.length > 0 ? this.#count(this.#gathering) : undefined
    // If the import fails first, nobody awaits it.
    this.#counting?.catch(() => {})
    this.#gathering = { steps: [], uncounted: [], size: 0 }
    if (previous) await this.#job.write(run((await previous).steps))
  }

  async #count(batch: Batch): Promise<Batch> {
    const texts: string[] = []
    for (const message of batch.uncounted) countMessage(message, (text) => texts.push(text))
    const counts = (texts.length > 0 ? await this.#job.main.countTokens(texts) : []).values()
    for (const message of batch.uncounted) message.tokens = countMessage(message, () => counts.next().value!)
    return batch
  }
}

function* run(steps: Batch['steps']): Generator<void> {
  for (const step of steps) yield step()
}
