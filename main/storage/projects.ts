import * as z from 'zod/mini'
import type { Database } from './database.ts'

const pin = z.object({
  id: z.string(),
  text: z.string(),
  speaker: z.enum(['system', 'user', 'assistant', 'tool', 'attachment', 'host']),
  createdAt: z.optional(z.string()),
  /** The message that it quotes. */
  source: z.optional(z.object({ conversationId: z.string(), seq: z.int(), itemId: z.string() })),
})

/** A project as it is stored, and as a backup must have it. */
export const storedProject = z.object({
  id: z.string(),
  name: z.string(),
  instructions: z.string(),
  shareLocal: z.boolean(),
  createdAt: z.string(),
  pins: z.array(pin),
  /** The hidden conversation that has a message for each of its files, so that they are indexed and erased as any other. */
  filesId: z.string(),
})

export type StoredProject = z.infer<typeof storedProject>

export class Projects {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
  }

  all(): StoredProject[] {
    return this.#db
      .records<StoredProject>('SELECT data FROM projects')
      .toSorted((a, b) => a.name.localeCompare(b.name))
  }

  find(id: string | undefined): StoredProject | undefined {
    return id === undefined
      ? undefined
      : this.#db.records<StoredProject>('SELECT data FROM projects WHERE id = ?', id)[0]
  }

  save(project: StoredProject): void {
    this.#db.run('REPLACE INTO projects VALUES (?, ?)', project.id, JSON.stringify(project))
  }

  remove(id: string): void {
    this.#db.run('DELETE FROM projects WHERE id = ?', id)
  }

  /** The conversations that a history tool of another conversation has quoted. */
  quotedConversationIds(): string[] {
    return this.#db.column(
      'SELECT DISTINCT source_conversation_id FROM copies WHERE source_conversation_id IS NOT NULL',
    )
  }
}
