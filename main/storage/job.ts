import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Store } from './store.ts'

/** The longest that a job keeps the write lock, and so the longest that a message waits for it. */
const TRANSACTION_MS = 40

/** Functions of the calling thread, as a job sees them. Arguments and results are copied. */
export type Remote<Functions> = {
  [Name in keyof Functions]: Functions[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never
}

/** What a piece of bulk work is given. */
export interface Job<Main = object> {
  store: Store
  signal: AbortSignal
  main: Remote<Main>
  /** Runs the steps in short transactions and lets other work in between. It throws once the job is aborted. */
  write(steps: Iterator<unknown>, transactionMs?: number): Promise<void>
}

export interface JobDefinition<Main, Input, Result> {
  /** How the worker finds it, among those that `main/worker.ts` lists. */
  name: string
  run: (job: Job<Main>, input: Input) => Promise<Result>
  /** It only reads, and in the worker sees the data as of one moment. */
  readOnly: boolean
}

export function defineJob<Main, Input, Result>(
  name: string,
  run: (job: Job<Main>, input: Input) => Promise<Result>,
  { readOnly = false } = {},
): JobDefinition<Main, Input, Result> {
  return { name, run, readOnly }
}

export function createJob<Main>(store: Store, signal: AbortSignal, main: Remote<Main>): Job<Main> {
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
