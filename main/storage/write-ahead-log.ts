import { once } from 'node:events'
import { statSync } from 'node:fs'
import type { DatabaseSync } from 'node:sqlite'
import { Worker } from 'node:worker_threads'
import { explainStorageError } from './storage-error.ts'

const DUE_BYTES = 8 * 2 ** 20
/** Should the worker fall behind, SQLite copies the log itself at this size. */
const BACKSTOP_PAGES = 16_384
const LOOK_EVERY_MS = 10
const WORKER_IDLE_MS = 10_000
/** The worker can hold the write lock for an instant, when it reads the log's index as that changes. */
const BUSY_TIMEOUT = 'PRAGMA busy_timeout = 5000'

/** As text, it needs nothing of a host's bundler. Only SQLite may open the file, since it keeps the process's locks. */
const WORKER_SOURCE = `
  const { parentPort, workerData } = process.getBuiltinModule('node:worker_threads')
  const sqlite = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(workerData)
  sqlite.exec('${BUSY_TIMEOUT}')
  parentPort.on('message', () => {
    sqlite.exec('PRAGMA wal_checkpoint(PASSIVE)')
    parentPort.postMessage(null)
  })`

/**
 * Copies SQLite's log into the database on another thread. SQLite would do it inside a commit, and hold the event
 * loop for as long as the disk takes to sync. Nothing depends on a copy: whatever it misses stays in the log.
 */
export class WriteAheadLog {
  readonly #sqlite: DatabaseSync
  readonly #path: string
  #stopped: Promise<unknown> | undefined
  #worker: Worker | undefined
  #idle: NodeJS.Timeout | undefined
  #copying: Promise<void> | undefined
  #lookedAt = 0
  #closed = false
  #workerFailed = false

  constructor(sqlite: DatabaseSync, path: string) {
    this.#sqlite = sqlite
    this.#path = path
    sqlite.exec(BUSY_TIMEOUT)
    // The first write after a complete copy starts the log again and cuts its file back, so the size says when one is due.
    sqlite.exec(`PRAGMA wal_autocheckpoint = ${BACKSTOP_PAGES}; PRAGMA journal_size_limit = ${DUE_BYTES}`)
  }

  get isEmpty(): boolean {
    return this.#bytes() === 0
  }

  /** The copy under way. Long work waits for it, or the log could never start again. */
  get copying(): Promise<void> | undefined {
    return this.#copying
  }

  afterWrite(): void {
    if (this.#copying || performance.now() < this.#lookedAt + LOOK_EVERY_MS) return
    this.#lookedAt = performance.now()
    if (this.#bytes() > DUE_BYTES) void this.#copy()
  }

  /** Says whether it could. A reader in another process keeps the log from being emptied until it is done. */
  async empty(): Promise<boolean> {
    if (!this.isEmpty) await this.#copy()
    while (this.#copying) await this.#copying
    if (this.#closed) return false
    this.#sqlite.exec('PRAGMA busy_timeout = 0')
    try {
      return this.#sqlite.prepare('PRAGMA wal_checkpoint(TRUNCATE)').get()?.busy === 0
    } catch (error) {
      throw explainStorageError(error)
    } finally {
      this.#sqlite.exec(BUSY_TIMEOUT)
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#copying
    this.#stop()
    await this.#stopped
  }

  #bytes(): number {
    return statSync(`${this.#path}-wal`, { throwIfNoEntry: false })?.size ?? 0
  }

  #copy(): Promise<void> {
    return (this.#copying ??= this.#ask()
      .catch(() => this.#doWithoutWorker())
      .finally(() => (this.#copying = undefined)))
  }

  async #ask(): Promise<void> {
    if (this.#closed || this.#workerFailed) return
    clearTimeout(this.#idle)
    const execArgv = ['--no-warnings']
    const worker = (this.#worker ??= new Worker(WORKER_SOURCE, {
      eval: true,
      workerData: this.#path,
      execArgv,
    }))
    worker.ref()
    worker.postMessage(null)
    await once(worker, 'message')
    worker.unref()
    this.#idle = setTimeout(() => this.#stop(), WORKER_IDLE_MS).unref()
  }

  /** A host may forbid threads. A fault of the disk is reported by the next write. */
  #doWithoutWorker(): void {
    this.#workerFailed = true
    this.#stop()
    this.#sqlite.exec('PRAGMA wal_autocheckpoint = 1000')
  }

  #stop(): void {
    clearTimeout(this.#idle)
    if (this.#worker) this.#stopped = this.#worker.terminate()
    this.#worker = undefined
  }
}
