import { randomUUID } from 'node:crypto'
import type { Gap } from '../../src/compaction/plan/gap.ts'
import { type Failure, PleatError } from '../../src/failures/failure.ts'
import type { Conversation, UnsentEdit } from '../../src/protocol/views.ts'
import type { Branches, BranchSource } from './branches.ts'
import { type Database, LISTED } from './database.ts'
import { POSITIONS_PER_BRANCH } from './item-key.ts'

/** Where a conversation carries on from: the first `end` items of a branch, and their summary. */
export interface Continuation {
  conversationId: string
  branchId: number
  end: number
  summaryId?: string
}

/** What a deletion left to be folded again on these branches. */
export interface BranchGap {
  branchIds: number[]
  gap: Gap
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
  gaps?: BranchGap[]
  /** When the user last changed its title or settings. */
  changedAt?: string
}

export interface NewConversation extends Partial<Omit<StoredConversation, 'branchId'>> {
  /** From `stageBatch`. */
  batch?: number
  source?: BranchSource
  /** What a deletion left to be folded again in the source's items. */
  gap?: Gap
}

/** What recall needs to know of a project's conversation. `length` is null until its branch has an item of its own. */
export type Member = [
  id: string,
  updatedAt: string,
  heldLocally: number | null,
  branchId: number,
  fork: number,
  length: number | null,
]

const LIST_PAGE = 200
const SHOWN_ITEMS = `items WHERE key >= branch_id * ${POSITIONS_PER_BRANCH} AND key < (branch_id + 1) * ${POSITIONS_PER_BRANCH}`

export class Conversations {
  readonly #db: Database
  readonly #branches: Branches

  constructor(db: Database, branches: Branches) {
    this.#db = db
    this.#branches = branches
  }

  create({ batch = 0, source, gap, ...fields }: NewConversation = {}): StoredConversation {
    const id = fields.id ?? randomUUID()
    const createdAt = fields.createdAt ?? new Date().toISOString()
    return this.#db.transaction(() => {
      const { branchId } = this.#branches.create(id, source)
      const conversation: StoredConversation = {
        ...fields,
        id,
        title: fields.title ?? '',
        createdAt,
        updatedAt: fields.updatedAt ?? createdAt,
        archived: fields.archived ?? false,
        systemPrompt: fields.systemPrompt ?? '',
        autoCompact: fields.autoCompact ?? true,
        branchId,
        ...(gap && { gaps: [{ branchIds: [branchId], gap }] }),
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
    const sql = `UPDATE conversations SET branch_id = ?, parent_id = ?, archived = ?, source_key = ?, updated_at = ?,
      data = ? WHERE id = ?`
    // Without the lock, an import could change it between the read and the write.
    return this.#db.transaction(() => {
      const conversation = { ...this.get(id), ...changes }
      this.#db.run(sql, ...columnsOf(conversation))
      return conversation
    })
  }

  /** Changes many at once. Null clears a field. */
  updateAll(
    ids: readonly string[],
    changes: { projectId?: string | null; heldLocally?: true; continuedFrom?: null },
  ): void {
    const sql = `UPDATE conversations SET data = json_patch(data, ?) WHERE id IN ${LISTED}`
    this.#db.run(sql, JSON.stringify(changes), JSON.stringify(ids))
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

  /** Its full conversations and the one that holds its files, oldest first. */
  inProject(projectId: string): Member[] {
    const sql = `SELECT json_group_array(json_array(c.id, updated_at, data ->> 'heldLocally', branch_id, fork,
        (SELECT max(key) FROM ${SHOWN_ITEMS}) % ${POSITIONS_PER_BRANCH} + 1) ORDER BY c.rowid)
      FROM conversations AS c JOIN branches ON branches.id = branch_id
      WHERE data ->> 'projectId' = ? AND c.parent_id IS NULL AND batch NOT IN staged_batches`
    return this.#db.records<Member[]>(sql, projectId)[0]!
  }

  /** The conversations of a project that continue another of it. */
  continuedWithin(projectId: string): { id: string; sourceId: string }[] {
    const sql = `SELECT c.id, source.id AS sourceId FROM conversations AS c
      CROSS JOIN conversations AS source ON source.id = c.data ->> '$.continuedFrom.conversationId'
      WHERE c.data ->> 'projectId' = ? AND source.data ->> 'projectId' = c.data ->> 'projectId'`
    return this.#db.all(sql, projectId)
  }

  withSides(ids: readonly string[]): StoredConversation[] {
    const sql = `SELECT data FROM conversations WHERE id IN ${LISTED} OR parent_id IN ${LISTED}`
    return this.#db.records(sql, JSON.stringify(ids), JSON.stringify(ids))
  }

  /** By conversation, the model that wrote the newest reply on show: null if that reply is on an earlier branch. */
  lastWriters(ids: readonly string[]): Map<string, string | null> {
    const sql = `SELECT c.id, (
        SELECT data ->> 'model' FROM ${SHOWN_ITEMS} AND data ->> 'role' = 'assistant' ORDER BY key DESC LIMIT 1
      ) AS writer, fork FROM conversations AS c JOIN branches ON branches.id = branch_id WHERE c.id IN ${LISTED}`
    const rows = this.#db.all<{ id: string; writer: string | null; fork: number }>(sql, JSON.stringify(ids))
    return new Map(rows.flatMap(({ id, writer, fork }) => (writer || fork > 0 ? [[id, writer]] : [])))
  }

  sidesOf(id: string): StoredConversation[] {
    const sql =
      'SELECT data FROM conversations WHERE parent_id = ? AND batch NOT IN staged_batches ORDER BY rowid'
    return this.#db.records(sql, id)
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
