import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite'
import { createPacer } from '../../src/pace.ts'
import { explainStorageError } from './storage-error.ts'
import type { WriteAheadLog } from './write-ahead-log.ts'

/** SQLite with prepared statements kept, nested transactions joined, and errors explained. */
export class Database {
  readonly sqlite: DatabaseSync
  readonly #statements = new Map<string, StatementSync>()
  readonly #caches: { clear(): void }[] = []
  readonly #log: WriteAheadLog | undefined
  #depth = 0
  #writes = 0

  constructor(sqlite: DatabaseSync, log?: WriteAheadLog) {
    this.sqlite = sqlite
    this.#log = log
  }

  /** Changes with every statement that may write, so that what was read can be kept until then. */
  get writes(): number {
    return this.#writes
  }

  /** Returns the id of the last row inserted. */
  run(sql: string, ...values: SQLInputValue[]): number {
    const id = this.#use(sql, (statement) => Number(statement.run(...values).lastInsertRowid))
    if (!this.sqlite.isTransaction) this.#log?.afterWrite()
    return id
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#use(sql, (statement) => statement.all(...values) as Row[])
  }

  /** The first column of every row. */
  column<Value>(sql: string, ...values: SQLInputValue[]): Value[] {
    return this.all<Record<string, Value>>(sql, ...values).map((row) => Object.values(row)[0]!)
  }

  /** The first column of the first row. Null reads as undefined. */
  value<Value>(sql: string, ...values: SQLInputValue[]): Value | undefined {
    return this.column<Value | null>(sql, ...values)[0] ?? undefined
  }

  /** The first column of every row, parsed as JSON. */
  records<Value>(sql: string, ...values: SQLInputValue[]): Value[] {
    return this.column<string>(sql, ...values).map((json) => JSON.parse(json) as Value)
  }

  /** `work` must be synchronous. Inside another transaction it joins that one. */
  transaction<Result>(work: () => Result): Result {
    if (this.#depth > 0) return work()
    this.run('BEGIN IMMEDIATE')
    this.#depth++
    try {
      const result = work()
      this.run('COMMIT')
      return result
    } catch (error) {
      if (this.sqlite.isTransaction) this.run('ROLLBACK')
      this.#writes++
      for (const cache of this.#caches) cache.clear()
      throw explainStorageError(error)
    } finally {
      this.#depth--
    }
  }

  /** `createPacer` for work that writes a lot: it also lets the disk catch up. */
  pacer(signal?: AbortSignal): () => Promise<void> {
    const pace = createPacer(signal)
    return () => this.#log?.copying?.then(pace) ?? pace()
  }

  /** The same steps, each as a transaction. They end early if the database closes. */
  *inTransactions(steps: Iterator<void>): Generator<void> {
    while (this.sqlite.isOpen && !this.transaction(() => steps.next().done)) yield
  }

  /** Registers a cache of rows, to be emptied by a rollback. */
  track<Cache extends { clear(): void }>(cache: Cache): Cache {
    this.#caches.push(cache)
    return cache
  }

  #use<Result>(sql: string, work: (statement: StatementSync) => Result): Result {
    if (!sql.startsWith('SELECT')) this.#writes++
    try {
      let statement = this.#statements.get(sql)
      if (!statement) this.#statements.set(sql, (statement = this.sqlite.prepare(sql)))
      return work(statement)
    } catch (error) {
      throw explainStorageError(error)
    }
  }
}
