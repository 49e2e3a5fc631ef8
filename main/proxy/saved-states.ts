import { createHmac, randomBytes } from 'node:crypto'
import { closeSync, mkdirSync, openSync } from 'node:fs'
import { join } from 'node:path'
import type { DatabaseSync } from 'node:sqlite'
import type { CompactorState } from '../../src/headless/state.ts'

const KEPT_FOR_MS = 30 * 24 * 60 * 60 * 1000
const MOST_BYTES = 64 * 1024 * 1024
const PRUNE_EVERY_MS = 60_000

// Branches with no summary of their own have the same `ends`, and replace one another rather than crowd out other chats.
const SCHEMA = `
  PRAGMA auto_vacuum = FULL;
  PRAGMA secure_delete = ON;
  PRAGMA busy_timeout = 2000;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  CREATE TABLE IF NOT EXISTS salt (only INTEGER PRIMARY KEY, value BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS states (
    id TEXT PRIMARY KEY, used_at INTEGER NOT NULL, bytes INTEGER NOT NULL, ends TEXT NOT NULL UNIQUE, json TEXT NOT NULL
  );`

/** The place in a chain of messages at which a summary ends, and the hash there. */
export type End = [at: number, hash: string]

/** The proxy's own file: the state of each conversation that has a summary. */
export class SavedStates {
  readonly #sqlite: DatabaseSync
  readonly #salt: Uint8Array
  #prunedAt = 0

  static async open(dataDir: string): Promise<SavedStates> {
    const { DatabaseSync } = await import('node:sqlite')
    const file = join(dataDir, 'proxy.db')
    try {
      mkdirSync(dataDir, { recursive: true, mode: 0o700 })
      // SQLite gives its log the mode of this file.
      closeSync(openSync(file, 'a', 0o600))
      return new SavedStates(new DatabaseSync(file))
    } catch (cause) {
      const advice = 'It holds only summaries, so you can delete it, or use another data folder.'
      throw new Error(`${file} cannot be used (${(cause as Error).message}). ${advice}`, { cause })
    }
  }

  private constructor(sqlite: DatabaseSync) {
    this.#sqlite = sqlite
    sqlite.exec(SCHEMA)
    sqlite.prepare('INSERT OR IGNORE INTO salt VALUES (1, ?)').run(randomBytes(32))
    this.#salt = sqlite.prepare('SELECT value FROM salt').get()!.value as Uint8Array
    this.#prune()
  }

  /** Stands for a client's `Authorization`, which is never stored. */
  clientOf(authorization = ''): string {
    return createHmac('sha256', this.#salt).update(authorization).digest('base64')
  }

  /** The state whose summaries stand for the most of this chain. */
  find(hashes: readonly string[]): CompactorState | undefined {
    const rows = this.#sqlite.prepare('SELECT id, ends FROM states ORDER BY used_at DESC').all()
    const held = rows.flatMap(({ id, ends }) =>
      (JSON.parse(ends as string) as End[]).flatMap(([at, hash]) => (hashes[at] === hash ? { id, at } : [])),
    )
    const [found] = held.toSorted((a, b) => b.at - a.at)
    const row = found && this.#sqlite.prepare('SELECT json FROM states WHERE id = ?').get(found.id!)
    return row && (JSON.parse(row.json as string) as CompactorState)
  }

  save(id: string, state: CompactorState, ends: readonly End[]): void {
    const json = JSON.stringify(state)
    this.#sqlite
      .prepare('REPLACE INTO states VALUES (?, ?, ?, ?, ?)')
      .run(id, Date.now(), Buffer.byteLength(json), JSON.stringify(ends), json)
    if (Date.now() - this.#prunedAt > PRUNE_EVERY_MS) this.#prune()
  }

  close(): void {
    this.#sqlite.close()
  }

  #prune(): void {
    this.#prunedAt = Date.now()
    this.#sqlite
      .prepare(
        `DELETE FROM states WHERE used_at < ? OR id IN (
          SELECT id FROM (SELECT id, sum(bytes) OVER (ORDER BY used_at DESC) AS total FROM states) WHERE total > ?
        )`,
      )
      .run(Date.now() - KEPT_FOR_MS, MOST_BYTES)
  }
}
