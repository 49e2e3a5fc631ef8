import { PleatError } from '../../src/failures/failure.ts'
import type { Attachment, NewItem } from '../../src/history/item.ts'
import { runPaced } from '../../src/pace.ts'
import type { Database } from './database.ts'

/** Bytes of an image, or characters of a text. */
const PIECE_LENGTH = 128 * 1024
const PIECES_DROPPED_PER_STEP = 4
const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
const UNHELD = `NOT EXISTS (SELECT 1 FROM attachment_uses WHERE attachment_id = attachments.id)
  AND NOT EXISTS (SELECT 1 FROM outbox WHERE instr(outbox.data, attachments.id))
  AND id NOT IN (SELECT attachment_id FROM draft_attachments)`

/**
 * Attached files. An image, or a text longer than one piece, is stored in pieces apart from its record, so that it is
 * written and erased in short steps, and a row that refers to it stays small.
 */
export class Attachments {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
  }

  async save(file: Attachment, imageBytes?: Uint8Array): Promise<void> {
    const content = isLongText(file) ? file.text : imageBytes
    const record = content ? withoutText(file) : file
    this.#db.run('INSERT INTO attachments VALUES (?, ?)', file.id, JSON.stringify(record))
    if (content) await runPaced(this.#write(file.id, content), this.#db.pacer())
  }

  /** A long text is read when it is first used. */
  get(id: string): Attachment | undefined {
    const [record] = this.#db.records<Attachment>('SELECT data FROM attachments WHERE id = ?', id)
    return record && this.#withText(record)
  }

  /** `get` for a file whose text is about to be used. It reads in short steps. */
  async load(id: string): Promise<Attachment | undefined> {
    const file = this.get(id)
    if (file?.kind !== 'text' || !this.#hasPieces(id)) return file
    const pace = this.#db.pacer()
    let text = ''
    for (const piece of this.#pieces(id)) {
      text += decoder.decode(piece)
      await pace()
    }
    return { ...withoutText(file), text } as Attachment
  }

  imageBytes(id: string): Uint8Array | undefined {
    return this.get(id)?.kind === 'image' ? Buffer.concat([...this.#pieces(id)]) : undefined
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

  /** Removes a draft's files, except those that something else holds. */
  eraseDraft(conversationId: string): void {
    const sql = 'DELETE FROM draft_attachments WHERE conversation_id = ? RETURNING attachment_id'
    for (const id of this.#db.column<string>(sql, conversationId)) this.release(id)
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
    const drop = `DELETE FROM attachment_pieces WHERE rowid IN
      (SELECT rowid FROM attachment_pieces WHERE attachment_id = ? LIMIT ${PIECES_DROPPED_PER_STEP})`
    for (const id of this.#db.column<string>('SELECT id FROM dropped_attachments')) {
      while (this.#hasPieces(id)) yield void this.#db.run(drop, id)
      this.#db.run('DELETE FROM dropped_attachments WHERE id = ?', id)
    }
  }

  *#write(id: string, content: string | Uint8Array): Generator<void> {
    for (let n = 0, from = 0, to; from < content.length; n++, from = to) {
      to = from + PIECE_LENGTH
      // A piece never ends inside a surrogate pair.
      if (typeof content === 'string' && (content.codePointAt(to - 1) ?? 0) > 0xffff) to++
      const piece =
        typeof content === 'string' ? Buffer.from(content.slice(from, to)) : content.subarray(from, to)
      yield void this.#db.run('INSERT INTO attachment_pieces VALUES (?, ?, ?)', id, n, piece)
    }
  }

  /** It throws if the file was erased meanwhile, rather than give part of it. */
  *#pieces(id: string): Generator<Uint8Array> {
    const sql = 'SELECT content FROM attachment_pieces WHERE attachment_id = ? AND n = ?'
    for (let n = 0, piece; (piece = this.#db.value<Uint8Array>(sql, id, n)) !== undefined; n++) yield piece
    if (!this.#db.value('SELECT 1 FROM attachments WHERE id = ?', id)) throw new PleatError('stale')
  }

  #hasPieces(id: string): boolean {
    return this.#db.value('SELECT 1 FROM attachment_pieces WHERE attachment_id = ? LIMIT 1', id) === 1
  }

  #withText(file: Attachment): Attachment {
    if (file.kind !== 'text' || file.text !== undefined) return file
    let text: string | undefined
    const read = (): string =>
      this.#pieces(file.id).reduce((start, piece) => start + decoder.decode(piece), '')
    return Object.defineProperty(file, 'text', { enumerable: true, get: () => (text ??= read()) })
  }
}

/** Whether it is stored in pieces. Half of a surrogate pair would not survive that. */
export function isLongText(file: Attachment): file is Attachment & { kind: 'text' } {
  return file.kind === 'text' && file.text.length > PIECE_LENGTH && file.text.isWellFormed()
}

/** It never touches `text`, which could read the whole file. */
function withoutText(file: Attachment): object {
  if (file.kind !== 'text') return file
  const { id, kind, name, mediaType, bytes } = file
  return { id, kind, name, mediaType, bytes }
}
