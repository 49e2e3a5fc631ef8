import { once } from 'node:events'
import { MessageChannel, Worker } from 'node:worker_threads'
import { PleatError } from '../../src/failures/failure.ts'
import { createJob, type JobDefinition } from './job.ts'
import type { Store } from './store.ts'
import { connectCalls, type Functions } from './worker-calls.ts'

const IDLE_MS = 10_000

export interface WorkerSetup {
  path: string
  priority: Int32Array
}

/**
 * The one thread for bulk work. It starts with the first job and ends when idle. Jobs run on the calling thread where
 * there can be none: without a file to share, in a host that forbids threads, or in a bundle that lacks the worker.
 */
export class BulkWorker {
  readonly #store: Store
  readonly #running = new Map<Promise<unknown>, AbortController>()
  readonly #setup: WorkerSetup | undefined
  #thread: Promise<Worker | undefined> | undefined
  #lastExclusive: Promise<unknown> = Promise.resolve()
  #idle: NodeJS.Timeout | undefined

  constructor(store: Store, setup?: WorkerSetup) {
    this.#store = store
    this.#setup = setup
  }

  get busy(): boolean {
    return this.#running.size > 0
  }

  async run<Input, Result, Main>(
    definition: JobDefinition<Input, Result, Main>,
    input: Input,
    { main, signal }: { main?: NoInfer<Main>; signal?: AbortSignal } = {},
  ): Promise<Result> {
    clearTimeout(this.#idle)
    const stop = new AbortController()
    const either = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal
    const start = (): Promise<Result> => this.#run(definition, input, (main ?? {}) as Functions, either)
    const running = definition.exclusive ? this.#lastExclusive.then(start, start) : start()
    if (definition.exclusive) this.#lastExclusive = running
    this.#running.set(running, stop)
    try {
      return await running
    } finally {
      this.#running.delete(running)
      if (!definition.readOnly) this.#store.db.forget()
      if (!this.busy) this.#idle = setTimeout(() => void this.stop(), IDLE_MS).unref()
    }
  }

  /** Aborts the jobs that are running, and waits until they have ended. */
  async interrupt(): Promise<void> {
    for (const stop of this.#running.values()) stop.abort(new PleatError('interrupted'))
    await Promise.allSettled(this.#running.keys())
  }

  /** Ends the thread. Call it when no job is running. */
  async stop(): Promise<void> {
    clearTimeout(this.#idle)
    const thread = this.#thread
    this.#thread = undefined
    await (await thread)?.terminate()
  }

  async #run<Input, Result, Main>(
    { name, run }: JobDefinition<Input, Result, Main>,
    input: Input,
    main: Functions,
    signal: AbortSignal,
  ): Promise<Result> {
    signal.throwIfAborted()
    const thread = await (this.#thread ??= this.#start())
    signal.throwIfAborted()
    if (!thread) return run(createJob(this.#store, signal, main as Main), input)
    const { port1, port2 } = new MessageChannel()
    const call = connectCalls(port1, main)
    const abort = (): void => void call('abort').catch(() => {})
    thread.postMessage(port2, [port2])
    signal.addEventListener('abort', abort)
    try {
      return (await call('run', name, input, Object.keys(main))) as Result
    } catch (error) {
      throw signal.aborted ? signal.reason : error
    } finally {
      signal.removeEventListener('abort', abort)
      port1.close()
    }
  }

  async #start(): Promise<Worker | undefined> {
    if (!this.#setup) return undefined
    try {
      const file = import.meta.url.endsWith('.ts') ? '../worker.ts' : './pleat-worker.js'
      const options = { workerData: this.#setup, execArgv: ['--no-warnings'] }
      const worker = new Worker(new URL(file, import.meta.url), options)
      await once(worker, 'message')
      // Its jobs fail as their ports close, and the next job starts another.
      worker.on('error', () => (this.#thread = undefined))
      // The port of a running job keeps the process alive.
      worker.unref()
      return worker
    } catch {
      return undefined
    }
  }
}
