import { PleatError } from '../../src/failures/failure.ts'
import type { Attachment, NewItem } from '../../src/history/item.ts'
import type { Database } from './database.ts'

const PIECE_BYTES = 128 * 1024
/** A longer text, in characters, is stored apart from its message. */
const LONGEST_INLINE = 128 * 1024
const UNHELD = `NOT EXISTS (SELECT 1 FROM attachment_uses WHERE attachment_id = attachments.id)
  AND NOT EXISTS (SELECT 1 FROM outbox WHERE instr(outbox.data, attachments.id))
  AND id NOT IN (SELECT attachment_id FROM draft_attachments)`

/** The pieces under a file's own id hold what the model gets. A text's original needs another key. */
const originalKey = (id: string): string => `${id} original`

/**
 * Attached files. An image, a long text and the file that a text was read from are stored in pieces apart from the
 * record, so that a row that refers to one stays small, and erasing one takes little room.
 */
export class Attachments {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
  }

  /** It replaces a file with the same id. */
  save(file: Attachment, original?: Uint8Array): void {
    const text = isLongText(file) ? Buffer.from(file.text) : undefined
    this.#db.transaction(() => {
      Array.from(this.#drop(file.id))
      this.#db.run(
        'REPLACE INTO attachments VALUES (?, ?)',
        file.id,
        JSON.stringify(text ? withoutText(file) : file),
      )
      if (text) this.#write(file.id, text)
      if (original) this.#write(file.kind === 'image' ? file.id : originalKey(file.id), original)
    })
  }

  /** A long text is read when it is first used. */
  get(id: string): Attachment | undefined {
    const [record] = this.#db.records<Attachment>('SELECT data FROM attachments WHERE id = ?', id)
    // A short text that was imported is only in its message.
    const inMessage = `SELECT file.value FROM attachment_uses JOIN items ON items.key = item_key, json_each(data, '$.attachments') AS file
      WHERE attachment_id = ? AND file.value ->> 'id' = attachment_id LIMIT 1`
    const file = record ?? this.#db.records<Attachment>(inMessage, id)[0]
    return file && this.#withText(file)
  }

  /** The bytes of an image, or of the file that a text was read from, if they were kept. */
  original(id: string): Uint8Array | undefined {
    const file = this.get(id)
    return file && this.#read(file.kind === 'image' ? id : originalKey(id))
  }

  /** An item as it is stored: without the texts that are kept here in pieces. */
  serialize(item: NewItem): string {
    if (item.role !== 'user' || !item.attachments) return JSON.stringify(item)
    const attachments = item.attachments.map((file) => (this.#hasPieces(file.id) ? withoutText(file) : file))
    return JSON.stringify({ ...item, attachments })
  }

  parse(json: string): NewItem {
    const item = JSON.parse(json) as NewItem
    if (item.role === 'user') item.attachments &&= item.attachments.map((file) => this.#withText(file))
    return item
  }

  /** The files that wait to go with a conversation's draft. */
  ofDraft(conversationId: string): Attachment[] {
    const sql = 'SELECT attachment_id FROM draft_attachments WHERE conversation_id = ? ORDER BY rowid'
    return this.#db.column<string>(sql, conversationId).flatMap((id) => this.get(id) ?? [])
  }

  saveDraft(conversationId: string, ids: readonly string[]): void {
    this.#db.transaction(() => {
      this.#db.run('DELETE FROM draft_attachments WHERE conversation_id = ?', conversationId)
      for (const id of ids)
        this.#db.run('INSERT OR IGNORE INTO draft_attachments VALUES (?, ?)', conversationId, id)
    })
  }

  takeOffDraft(conversationId: string, ids: readonly string[]): void {
    const sql = 'DELETE FROM draft_attachments WHERE conversation_id = ? AND attachment_id = ?'
    for (const id of ids) this.#db.run(sql, conversationId, id)
  }

  /** Removes a file unless a message, a queued message or a draft holds it. */
  release(id: string): void {
    this.#db.run(`DELETE FROM attachments WHERE id = ? AND ${UNHELD}`, id)
  }

  /** Removes files that were attached, but neither sent nor left on a draft. */
  removeUnsent(): void {
    this.#db.run(`DELETE FROM attachments WHERE ${UNHELD}`)
  }

  /** Removes the pieces of files whose records are gone. */
  *dropInSteps(): Generator<void> {
    for (const id of this.#db.column<string>('SELECT id FROM dropped_attachments')) {
      // It can be saved again between two steps.
      const steps = this.#drop(id)
      while (this.#db.value('SELECT 1 FROM dropped_attachments WHERE id = ?', id) && !steps.next().done) yield
    }
  }

  *#drop(id: string): Generator<void> {
    const drop = `DELETE FROM attachment_pieces WHERE rowid IN
      (SELECT rowid FROM attachment_pieces WHERE attachment_id IN (?, ?) LIMIT 8) RETURNING n`
    while (this.#db.column(drop, id, originalKey(id)).length > 0) yield
    this.#db.run('DELETE FROM dropped_attachments WHERE id = ?', id)
  }

  #write(key: string, content: Uint8Array): void {
    for (let n = 0; n * PIECE_BYTES < content.length; n++) {
      const piece = content.subarray(n * PIECE_BYTES, (n + 1) * PIECE_BYTES)
      this.#db.run('INSERT INTO attachment_pieces VALUES (?, ?, ?)', key, n, piece)
    }
  }

  #read(key: string): Buffer | undefined {
    const sql = 'SELECT content FROM attachment_pieces WHERE attachment_id = ? ORDER BY n'
    const pieces = this.#db.column<Uint8Array>(sql, key)
    return pieces.length > 0 ? Buffer.concat(pieces) : undefined
  }

  #hasPieces(id: string): boolean {
    return this.#db.value('SELECT 1 FROM attachment_pieces WHERE attachment_id = ? LIMIT 1', id) === 1
  }

  #withText(file: Attachment): Attachment {
    if (file.kind !== 'text' || file.text !== undefined) return file
    let text: string | undefined
    const read = (): string => {
      const bytes = this.#read(file.id)
      // Part of it may be gone once its record is.
      if (bytes && this.#db.value('SELECT 1 FROM attachments WHERE id = ?', file.id)) return bytes.toString()
      throw new PleatError('stale')
    }
    return Object.defineProperty(file, 'text', { enumerable: true, get: () => (text ??= read()) })
  }
}

/** Whether it is stored in pieces. Half of a surrogate pair would not survive that. */
function isLongText(file: Attachment): file is Attachment & { kind: 'text' } {
  return file.kind === 'text' && file.text.length > LONGEST_INLINE && file.text.isWellFormed()
}

/** It never touches `text`, which could read the whole file. */
function withoutText(file: Attachment): object {
  if (file.kind !== 'text') return file
  const { id, kind, name, mediaType, bytes } = file
  return { id, kind, name, mediaType, bytes }
}
