import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Store } from './store.ts'

/** The longest that a job keeps the write lock, and so the longest that a message waits for it. */
const TRANSACTION_MS = 40

/** What a piece of bulk work is given. */
export interface Job<Main = object> {
  store: Store
  signal: AbortSignal
  /** Async functions of the calling thread. Their arguments and results are copied. */
  main: Main
  /** Runs the steps in short transactions and lets other work in between. It throws once the job is aborted. */
  write(steps: Iterator<unknown>, transactionMs?: number): Promise<void>
}

export interface JobDefinition<Input, Result, Main = object> {
  /** How the worker finds it, among those that `main/worker.ts` lists. */
  name: string
  /** It only reads, and in the worker sees the data as of one moment. */
  readOnly?: true
  /** It waits for other such jobs, which would take what it has half written for leftovers or duplicates. */
  exclusive?: true
  run: (job: Job<Main>, input: Input) => Promise<Result>
}

export function createJob<Main>(store: Store, signal: AbortSignal, main: Main): Job<Main> {
  async function write(steps: Iterator<unknown>, transactionMs = TRANSACTION_MS): Promise<void> {
    for (let done = false; !done; await nextTurn()) {
      signal.throwIfAborted()
      store.db.transaction(() => {
        const until = performance.now() + transactionMs
        do done = steps.next().done ?? false
        while (!done && performance.now() < until)
      })
    }
  }
  return { store, signal, main, write }
}
