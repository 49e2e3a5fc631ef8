import { randomUUID } from 'node:crypto'
import { type Failure, PleatError } from '../../src/failures/failure.ts'
import type { Conversation } from '../../src/protocol/views.ts'
import type { Branches } from './branches.ts'
import type { Database } from './database.ts'
import type { SqliteHistory } from './sqlite-history.ts'

/** Where a conversation carries on from: the first `end` items of a branch, and their summary. */
export interface Continuation {
  conversationId: string
  branchId: number
  end: number
  summaryId?: string
}

export interface StoredConversation extends Omit<Conversation, 'busy' | 'continuedFrom'> {
  /** The branch on show. */
  branchId: number
  /** The item whose words made the title. Erasing it clears the title. */
  titleItemId?: string
  /** The newest message sent from here. If it has no reply after a restart, its turn was interrupted. */
  lastSentId?: string
  /** Identifies an imported conversation, so that a second import finds it. */
  sourceKey?: string
  continuedFrom?: Continuation
  /** It holds a project's files, and is in no list or search. */
  hidden?: boolean
  /** Why the last turn got no reply. `retryAt` is where it forked, if it was a regeneration. */
  lastTurn?: { failure: Failure; retryAt?: number }
  outboxHeld?: boolean
  /** When the user last changed its title or settings. */
  changedAt?: string
}

export interface NewConversation extends Partial<Omit<StoredConversation, 'branchId'>> {
  /** From `stageBatch`. */
  batch?: number
  /** Continues the first `at` items of another branch. */
  source?: { from: SqliteHistory; at: number }
}

/** A change to a message or a summary that the user has begun to type. `id` is that of the item or the cut. */
export interface UnsentEdit {
  kind: 'message' | 'summary'
  id: string
  text: string
}

const LIST_PAGE = 200

export class Conversations {
  readonly #db: Database
  readonly #branches: Branches

  constructor(db: Database, branches: Branches) {
    this.#db = db
    this.#branches = branches
  }

  create({ batch = 0, source, ...fields }: NewConversation = {}): StoredConversation {
    const id = fields.id ?? randomUUID()
    const createdAt = fields.createdAt ?? new Date().toISOString()
    return this.#db.transaction(() => {
      const conversation: StoredConversation = {
        ...fields,
        id,
        title: fields.title ?? '',
        createdAt,
        updatedAt: fields.updatedAt ?? createdAt,
        archived: fields.archived ?? false,
        systemPrompt: fields.systemPrompt ?? '',
        autoCompact: fields.autoCompact ?? true,
        branchId: this.#branches.create(id, source).branchId,
      }
      const sql = `INSERT INTO conversations (branch_id, parent_id, archived, source_key, updated_at, data, id, batch)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)`
      this.#db.run(sql, ...columnsOf(conversation), batch)
      return conversation
    })
  }

  find(id: string): StoredConversation | undefined {
    return this.#db.records<StoredConversation>('SELECT data FROM conversations WHERE id = ?', id)[0]
  }

  get(id: string): StoredConversation {
    const found = this.find(id)
    if (!found) throw new PleatError('not-found', `(No conversation has the id ${id}.)`)
    return found
  }

  /** Includes staged ones, so that one import finds its own duplicates. */
  findBySource(sourceKey: string): StoredConversation[] {
    return this.#db.records('SELECT data FROM conversations WHERE source_key = ?', sourceKey)
  }

  isStaged(id: string): boolean {
    return this.#db.value('SELECT 1 FROM conversations WHERE id = ? AND batch IN staged_batches', id) === 1
  }

  update(id: string, changes: Partial<Omit<StoredConversation, 'id'>>): StoredConversation {
    const conversation = { ...this.get(id), ...changes }
    const sql = `UPDATE conversations SET branch_id = ?, parent_id = ?, archived = ?, source_key = ?, updated_at = ?,
      data = ? WHERE id = ?`
    this.#db.run(sql, ...columnsOf(conversation))
    return conversation
  }

  /** Its conversations are hidden until `publish`, and removed at the next start if that never comes. */
  stageBatch(): number {
    return this.#db.run('INSERT INTO staged_batches VALUES (NULL)')
  }

  /** Shows a whole batch by one small write, however many conversations it has. */
  publish(batch: number): void {
    this.#db.run('DELETE FROM staged_batches WHERE batch = ?', batch)
  }

  /** Full conversations, most recently used first. A `projectId` of null asks for those outside any project. */
  list({
    archived = false,
    projectId,
    after = '~',
  }: { archived?: boolean; projectId?: string | null; after?: string } = {}): {
    conversations: StoredConversation[]
    next?: string
  } {
    const [updatedAt = '', id = ''] = after.split(' ')
    const project = projectId === undefined ? [] : [projectId]
    const sql = `SELECT data FROM conversations
      WHERE ${project.length > 0 ? `data ->> 'projectId' IS ? AND` : ''} archived = ? AND (updated_at, id) < (?, ?)
        AND parent_id IS NULL AND batch NOT IN staged_batches AND data ->> 'hidden' IS NULL
      ORDER BY updated_at DESC, id DESC LIMIT ${LIST_PAGE}`
    const conversations = this.#db.records<StoredConversation>(
      sql,
      ...project,
      Number(archived),
      updatedAt,
      id,
    )
    const last = conversations[LIST_PAGE - 1]
    return { conversations, next: last && `${last.updatedAt} ${last.id}` }
  }

  /** With its side conversations, and the one that holds its files. */
  inProject(projectId: string): StoredConversation[] {
    const sql = `SELECT data FROM conversations WHERE data ->> 'projectId' = ? AND batch NOT IN staged_batches ORDER BY rowid`
    return this.#db.records(sql, projectId)
  }

  sidesOf(id: string): StoredConversation[] {
    return this.#db.records('SELECT data FROM conversations WHERE parent_id = ? ORDER BY rowid', id)
  }

  draft(id: string): string {
    return this.#db.value<string>('SELECT text FROM drafts WHERE conversation_id = ?', id) ?? ''
  }

  saveDraft(id: string, text: string): void {
    if (text) this.#db.run('REPLACE INTO drafts VALUES (?, ?)', id, text)
    else this.#db.run('DELETE FROM drafts WHERE conversation_id = ?', id)
  }

  edits(conversationId: string): UnsentEdit[] {
    const sql = `SELECT json_object('kind', kind, 'id', id, 'text', text) FROM unsent_edits WHERE conversation_id = ?`
    return this.#db.records(sql, conversationId)
  }

  /** A `text` of null drops the edit. */
  saveEdit(
    conversationId: string,
    { kind, id, text }: Omit<UnsentEdit, 'text'> & { text: string | null },
  ): void {
    if (text !== null)
      this.#db.run('REPLACE INTO unsent_edits VALUES (?, ?, ?, ?)', conversationId, id, kind, text)
    else this.#db.run('DELETE FROM unsent_edits WHERE conversation_id = ? AND id = ?', conversationId, id)
  }
}

function columnsOf(conversation: StoredConversation): (string | number | null)[] {
  const { id, branchId, side, archived, sourceKey = null, updatedAt } = conversation
  return [
    branchId,
    side?.parentId ?? null,
    Number(archived),
    sourceKey,
    updatedAt,
    JSON.stringify(conversation),
    id,
  ]
}
