import type { Database } from './database.ts'

/** A client only retries what it sent last, so older receipts are dropped. */
const KEPT = 2000

/** The results of commands that must not run twice, kept across a restart (E4). */
export class Receipts {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
  }

  find(commandId: string): { result: unknown } | undefined {
    const json = this.#db.value<string>('SELECT result FROM receipts WHERE command_id = ?', commandId)
    return json === undefined ? undefined : (JSON.parse(json) as { result: unknown })
  }

  save(commandId: string, result?: unknown): void {
    const n = this.#db.run('REPLACE INTO receipts VALUES (NULL, ?, ?)', commandId, JSON.stringify({ result }))
    if (n % 100 === 0) this.#db.run('DELETE FROM receipts WHERE n < ?', n - KEPT)
  }
}
