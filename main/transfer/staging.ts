import { type Attachment, type Item, isMessage } from '../../src/history/item.ts'
import type { Branch } from '../storage/branches.ts'
import type { NewConversation, StoredConversation } from '../storage/conversations.ts'
import type { IndexRow } from '../storage/search-index.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import type { Store } from '../storage/store.ts'
import type { ImportedFiles } from './imported-files.ts'
import { type AnalyzingJob, WriteQueue } from './write-queue.ts'

/** What became of one conversation of a file. */
export interface Staged {
  id: string
  added: number
  outcome: 'new' | 'updated' | 'duplicate'
  /** It is new only because the one here has lost a message that the file holds. */
  isCopy?: boolean
}

/** How a file's newer version of a conversation ends. */
export interface Ending {
  /** The branch that the file shows, if that is a new one. */
  branchId: number | undefined
  updatedAt: string | undefined
  /** The file has it as a full conversation. */
  isFull?: boolean
  /** Whether the file could have had an item. If not, the user has gone on with the conversation here. */
  isFromFile: (item: Item) => boolean
}

/** What one import has written so far. None of it shows until `publish`. */
export class Staging {
  readonly store: Store
  readonly queue: WriteQueue
  /** Says what share of the conversation in hand is done. */
  readonly progress: (share: number) => void
  /** The id here of each archived conversation so far. */
  readonly restoredIds = new Map<string, string>()
  /** The same for branches, by the id of their first item, and for checkpoints and cuts. A later archive may share them. */
  readonly restoredBranches = new Map<string, number>()
  readonly restoredFolds = new Map<string, string>()
  readonly #files: ImportedFiles
  #batch: number | undefined
  /** New branches of the conversations that are here already. Until they are published, they belong to none. */
  readonly #added = new Map<string, number[]>()
  readonly #changes = new Map<string, (() => void)[]>()
  readonly #keys = new Set<string>()
  readonly #fileIds = new Set<string>()

  constructor(job: AnalyzingJob, files: ImportedFiles, progress: Staging['progress']) {
    this.store = job.store
    this.queue = new WriteQueue(job)
    this.progress = progress
    this.#files = files
  }

  /** Call it before looking a conversation up by this id or source key, since one import can hold it twice. */
  async catchUp(key: string): Promise<void> {
    if (this.#keys.has(key)) await this.queue.flush()
    this.#keys.add(key)
  }

  create(fields: NewConversation): StoredConversation {
    const { conversations } = this.store
    return conversations.create({ ...fields, batch: (this.#batch ??= conversations.stageBatch()) })
  }

  /** Starts a branch of a conversation that is here already. */
  addBranch(conversationId: string, source: NewConversation['source']): number {
    const { branches } = this.store
    const { branchId } = branches.create(null, source)
    addTo(this.#added, conversationId, branchId)
    this.onPublish(conversationId, () => branches.adopt(conversationId, branchId))
    return branchId
  }

  /** With those that this import has added. */
  branchesOf(conversationId: string): Branch[] {
    const { branches } = this.store
    const added = this.#added.get(conversationId) ?? []
    return [...branches.of(conversationId), ...added.map((id) => branches.get(id)!)]
  }

  /** Reads and stores files, and returns them as they turned out. */
  async addFiles(files: readonly Attachment[]): Promise<Attachment[]> {
    const added: Attachment[] = []
    for (const file of files) {
      const { attachment, original } = await this.#files.read(file)
      added.push(attachment)
      if (this.#fileIds.has(attachment.id)) continue
      this.#fileIds.add(attachment.id)
      await this.queue.add(() => this.store.attachments.save(attachment, original), original?.length)
    }
    return added
  }

  /** Stores the item's files and, unless it has them, counts its tokens. Then `put` runs. */
  async addItem(item: Item, put: (rows?: IndexRow[]) => void): Promise<void> {
    if (item.role === 'user' && item.attachments) item.attachments = await this.addFiles(item.attachments)
    await this.queue.addItem(item, put)
  }

  /** Holds back a change to a conversation. If the user deletes that meanwhile, its new sides go too. */
  onPublish(conversationId: string, change: () => void): void {
    addTo(this.#changes, conversationId, change)
  }

  /** Unless it is in one already, or the project is not there by the time that it is published. */
  putInProject(conversationId: string, projectId: string): void {
    const { conversations, projects } = this.store
    this.onPublish(conversationId, () => {
      const { projectId: current, side } = conversations.get(conversationId)
      const project = projects.find(projectId)
      if (current || side || !project) return
      const hidden = project.filesId === conversationId || undefined
      for (const { id } of conversations.withSides([conversationId]))
        conversations.update(id, { projectId, hidden })
    })
  }

  endWith(conversationId: string, { branchId, updatedAt = '', isFull, isFromFile }: Ending): void {
    const { branches, conversations } = this.store
    this.onPublish(conversationId, () => {
      const here = conversations.get(conversationId)
      const shownId =
        branchId && !wasContinued(branches.history(here.branchId), isFromFile) ? branchId : here.branchId
      branches.markShown(conversationId, shownId)
      const newest = updatedAt > here.updatedAt ? updatedAt : here.updatedAt
      // A side conversation that has gone on elsewhere as a full one is promoted here too.
      const side = isFull && newest !== here.updatedAt ? undefined : here.side
      conversations.update(conversationId, { branchId: shownId, updatedAt: newest, side })
    })
  }

  /** Once the queue is flushed: shows everything in one transaction, and returns the conversations that changed. */
  publish(): string[] {
    const { conversations, eraser } = this.store
    return this.store.transaction(() => {
      // The user may have deleted some of what was read.
      this.store.db.forget()
      if (this.#batch) conversations.publish(this.#batch)
      const changed: string[] = []
      for (const [id, changes] of this.#changes) {
        if (conversations.find(id)) {
          for (const change of changes) change()
          changed.push(id)
        } else eraser.eraseConversations(conversations.sidesOf(id).map((side) => side.id))
      }
      return changed
    })
  }
}

function addTo<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value])
}

function wasContinued(history: SqliteHistory, isFromFile: Ending['isFromFile']): boolean {
  for (let seq = history.length - 1; seq >= 0; seq--) {
    const item = history.read(seq, seq + 1)[0]!
    if (item.role === 'compaction' && item.compaction.status === 'running') return true
    if (isMessage(item)) return !isFromFile(item)
  }
  return false
}
