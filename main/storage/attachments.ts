import type { Attachment } from '../../src/history/item.ts'
import type { Database } from './database.ts'

/** Files that wait to be sent, and the bytes of images. */
export class Attachments {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
  }

  save(attachment: Attachment, imageBytes?: Uint8Array): void {
    const sql = 'REPLACE INTO attachments VALUES (?, ?, ?)'
    this.#db.run(sql, attachment.id, JSON.stringify(attachment), imageBytes ?? null)
  }

  get(id: string): Attachment | undefined {
    return this.#db.records<Attachment>('SELECT data FROM attachments WHERE id = ?', id)[0]
  }

  imageBytes(id: string): Uint8Array | undefined {
    return this.#db.value<Uint8Array>('SELECT bytes FROM attachments WHERE id = ?', id)
  }

  /** Removes files that were attached but never sent. */
  removeUnsent(): void {
    this.#db.run(`DELETE FROM attachments
      WHERE NOT EXISTS (SELECT 1 FROM attachment_uses WHERE attachment_id = attachments.id)
        AND NOT EXISTS (SELECT 1 FROM outbox WHERE instr(outbox.data, attachments.id))`)
  }
}
