import { statfsSync } from 'node:fs'
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite'
import type { PleatError } from '../../src/failures/failure.ts'
import { explainStorageError } from './storage-error.ts'

export interface DatabaseOptions {
  /** Called before the write lock is taken. */
  beforeWrite?: () => void
  /** Set on a connection that only reads: what a write throws. */
  refusal?: PleatError
}

/** SQLite with prepared statements kept, nested transactions joined, and errors explained. */
export class Database {
  readonly sqlite: DatabaseSync
  readonly #options: DatabaseOptions
  readonly #statements = new Map<string, StatementSync>()
  readonly #caches: { clear(): void }[] = []
  #depth = 0
  #writes = 0

  constructor(sqlite: DatabaseSync, options: DatabaseOptions = {}) {
    this.sqlite = sqlite
    this.#options = options
  }

  get readOnly(): boolean {
    return this.#options.refusal !== undefined
  }

  /** Changes with every statement that may write, so that what was read can be kept until then. */
  get writes(): number {
    return this.#writes
  }

  /** The room on the disk. */
  freeBytes(): number {
    const path = this.sqlite.location()
    if (!path) return Infinity
    const { bavail, bsize } = statfsSync(path)
    return bavail * bsize
  }

  /** Returns the id of the last row inserted. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return this.#use(sql, (statement) => Number(statement.run(...values).lastInsertRowid))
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

  /** For statements that cannot be kept, since they act when prepared, or that must run outside a transaction. */
  exec(sql: string): void {
    try {
      this.sqlite.exec(sql)
    } catch (error) {
      throw explainStorageError(error)
    }
  }

  /** `work` must be synchronous. Inside another transaction it joins that one. */
  transaction<Result>(work: () => Result): Result {
    if (this.#depth > 0) return work()
    this.run('BEGIN IMMEDIATE')
    try {
      return this.joined(() => {
        const result = work()
        this.run('COMMIT')
        return result
      })
    } catch (error) {
      if (this.sqlite.isTransaction) this.exec('ROLLBACK')
      this.forget()
      throw explainStorageError(error)
    }
  }

  /** A transaction that is on the disk when it returns, along with all before it, and so survives a power cut (H3). */
  syncedTransaction<Result>(work: () => Result): Result {
    if (this.sqlite.isTransaction) return this.transaction(work)
    this.exec('PRAGMA synchronous = FULL')
    try {
      return this.transaction(work)
    } finally {
      this.exec('PRAGMA synchronous = NORMAL')
    }
  }

  /** Runs `work` as part of the transaction that is open. That lets a reader write to its own tables in memory. */
  joined<Result>(work: () => Result): Result {
    this.#depth++
    try {
      return work()
    } finally {
      this.#depth--
    }
  }

  /** Registers a cache of rows, for `forget` to empty. */
  track<Cache extends { clear(): void }>(cache: Cache): Cache {
    this.#caches.push(cache)
    return cache
  }

  /** Drops all that was read, after a rollback or after the worker has written. */
  forget(): void {
    this.#writes++
    for (const cache of this.#caches) cache.clear()
  }

  close(): void {
    if (this.sqlite.isOpen) this.sqlite.close()
  }

  #use<Result>(sql: string, work: (statement: StatementSync) => Result): Result {
    if (!sql.startsWith('SELECT')) this.#beforeWrite()
    try {
      let statement = this.#statements.get(sql)
      if (!statement) this.#statements.set(sql, (statement = this.sqlite.prepare(sql)))
      return work(statement)
    } catch (error) {
      throw explainStorageError(error)
    }
  }

  #beforeWrite(): void {
    this.#writes++
    if (this.#depth > 0) return
    if (this.#options.refusal) throw this.#options.refusal
    this.#options.beforeWrite?.()
  }
}

/** The values of a JSON list that is bound as one parameter, for `IN`. */
export const LISTED = '(SELECT value FROM json_each(?))'
