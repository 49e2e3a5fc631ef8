import type { UserItem } from '../../src/history/item.ts'
import type { Database } from './database.ts'

export type QueuedItem = Omit<UserItem, 'seq'>

/** Messages that were accepted while their conversation was busy (M5). */
export class Outbox {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
  }

  add(conversationId: string, message: QueuedItem): void {
    this.#db.run(
      'INSERT INTO outbox VALUES (NULL, ?, ?, ?)',
      message.id,
      conversationId,
      JSON.stringify(message),
    )
  }

  /** Oldest first. */
  of(conversationId: string): QueuedItem[] {
    return this.#db.records('SELECT data FROM outbox WHERE conversation_id = ? ORDER BY n', conversationId)
  }

  idsOf(conversationId: string): string[] {
    return this.#db.column('SELECT id FROM outbox WHERE conversation_id = ? ORDER BY n', conversationId)
  }

  remove(conversationId: string, id: string): boolean {
    const sql = 'DELETE FROM outbox WHERE conversation_id = ? AND id = ? RETURNING n'
    return this.#db.value(sql, conversationId, id) !== undefined
  }
}
