import type { UserItem } from '../../src/history/item.ts'
import type { Attachments } from './attachments.ts'
import type { Database } from './database.ts'

export type QueuedItem = Omit<UserItem, 'seq'>

/** Messages that were accepted while their conversation was busy (M5). */
export class Outbox {
  readonly #db: Database
  readonly #attachments: Attachments

  constructor(db: Database, attachments: Attachments) {
    this.#attachments = attachments
    this.#db = db
  }

  add(conversationId: string, message: QueuedItem): void {
    this.#db.run(
      'INSERT INTO outbox VALUES (NULL, ?, ?, ?)',
      message.id,
      conversationId,
      this.#attachments.serialize(message),
    )
  }

  /** Oldest first. */
  of(conversationId: string): QueuedItem[] {
    const sql = 'SELECT data FROM outbox WHERE conversation_id = ? ORDER BY n'
    return this.#db
      .column<string>(sql, conversationId)
      .map((json) => this.#attachments.parse(json) as QueuedItem)
  }

  idsOf(conversationId: string): string[] {
    return this.#db.column('SELECT id FROM outbox WHERE conversation_id = ? ORDER BY n', conversationId)
  }

  remove(conversationId: string, id: string): boolean {
    const sql = 'DELETE FROM outbox WHERE conversation_id = ? AND id = ? RETURNING n'
    return this.#db.value(sql, conversationId, id) !== undefined
  }
}
