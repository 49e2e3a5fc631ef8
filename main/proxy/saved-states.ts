import { createHmac, randomBytes } from 'node:crypto'
import { closeSync, mkdirSync, openSync } from 'node:fs'
import { join } from 'node:path'
import type { DatabaseSync } from 'node:sqlite'
import type { CompactorState } from '../../src/headless/state.ts'

const KEPT_FOR_MS = 30 * 24 * 60 * 60 * 1000
const MOST_BYTES = 64 * 1024 * 1024
const PRUNE_EVERY_MS = 60_000

const SCHEMA = `
  PRAGMA auto_vacuum = FULL;
  PRAGMA secure_delete = ON;
  PRAGMA busy_timeout = 2000;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  CREATE TABLE IF NOT EXISTS salt (only INTEGER PRIMARY KEY, value BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS states (
    id TEXT PRIMARY KEY, used_at INTEGER NOT NULL, bytes INTEGER NOT NULL, tip TEXT NOT NULL,
    folded_to TEXT UNIQUE, json TEXT NOT NULL
  );
  CREATE TABLE IF NOT EXISTS links (
    hash TEXT, state TEXT REFERENCES states ON DELETE CASCADE, PRIMARY KEY (hash, state)
  ) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS links_by_state ON links (state);`

interface SavedState {
  id: string
  /** A request that holds this hash goes on with it. */
  tip: string
  state: CompactorState
}

/** The proxy's own file: each conversation's state, found by hashes of its chain of messages. */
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

  /** The state that shares the most with this chain. */
  find(chain: readonly string[]): Omit<SavedState, 'state'> | undefined {
    const linked = this.#sqlite.prepare(
      'SELECT id, tip FROM links JOIN states ON id = state WHERE hash = ? ORDER BY tip = hash DESC, used_at DESC LIMIT 1',
    )
    for (const hash of chain.toReversed()) {
      const found = linked.get(hash)
      if (found) return found as { id: string; tip: string }
    }
    return undefined
  }

  read(id: string): CompactorState | undefined {
    const row = this.#sqlite.prepare('SELECT json FROM states WHERE id = ?').get(id)
    return row && (JSON.parse(row.json as string) as CompactorState)
  }

  /**
   * A later request finds it by its tip, or by one of `ends`: the hashes at which its summaries end, in order. It replaces
   * a state whose summaries end at the same place, so that branches with none of their own crowd out no other chat.
   */
  save({ id, tip, state }: SavedState, ends: readonly string[]): void {
    const sqlite = this.#sqlite
    const json = JSON.stringify(state)
    sqlite.exec('BEGIN IMMEDIATE')
    try {
      sqlite
        .prepare('REPLACE INTO states VALUES (?, ?, ?, ?, ?, ?)')
        .run(id, Date.now(), Buffer.byteLength(json), tip, ends.at(-1) ?? null, json)
      const link = sqlite.prepare('INSERT OR IGNORE INTO links VALUES (?, ?)')
      for (const hash of [tip, ...ends]) link.run(hash, id)
      sqlite.exec('COMMIT')
    } finally {
      if (sqlite.isTransaction) sqlite.exec('ROLLBACK')
    }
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
