import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite'
import { explainStorageError } from './storage-error.ts'

/** SQLite with prepared statements kept, nested transactions joined, and errors explained. */
export class Database {
  readonly sqlite: DatabaseSync
  readonly #statements = new Map<string, StatementSync>()
  readonly #caches: { clear(): void }[] = []
  #depth = 0

  constructor(sqlite: DatabaseSync) {
    this.sqlite = sqlite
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

  /** `work` must be synchronous. Inside another transaction it joins that one. */
  transaction<Result>(work: () => Result): Result {
    if (this.#depth > 0) return work()
    this.run('BEGIN')
    this.#depth++
    try {
      const result = work()
      this.run('COMMIT')
      return result
    } catch (error) {
      if (this.sqlite.isTransaction) this.run('ROLLBACK')
      this.clearCaches()
      throw explainStorageError(error)
    } finally {
      this.#depth--
    }
  }

  /** Registers a cache of rows, to be emptied by a rollback or a deletion. */
  track<Cache extends { clear(): void }>(cache: Cache): Cache {
    this.#caches.push(cache)
    return cache
  }

  clearCaches(): void {
    for (const cache of this.#caches) cache.clear()
  }

  #use<Result>(sql: string, work: (statement: StatementSync) => Result): Result {
    try {
      let statement = this.#statements.get(sql)
      if (!statement) this.#statements.set(sql, (statement = this.sqlite.prepare(sql)))
      return work(statement)
    } catch (error) {
      throw explainStorageError(error)
    }
  }
}
