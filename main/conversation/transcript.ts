import { PleatError } from '../../src/failures/failure.ts'
import type { Item, NewItem } from '../../src/history/item.ts'
import type { ThreadEvent } from '../../src/protocol/events.ts'
import { itemView } from '../../src/protocol/item-view.ts'
import type { ItemView } from '../../src/protocol/views.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import type { Store } from '../storage/store.ts'

/** A conversation's record and the branch on show. What is written through it is also sent to clients. */
export class Transcript {
  readonly id: string
  /** The streaming reply as it is now. The stored item lags a little behind. */
  streaming: (() => Item) | undefined
  readonly emit: (event: ThreadEvent) => void
  readonly #store: Store
  readonly #onUpdate: () => void
  /** The titles of other conversations, as clients were last given them. */
  readonly #titlesShown = new Map<string, string | undefined>()
  #conversation: StoredConversation
  #history: SqliteHistory

  constructor(store: Store, id: string, emit: (event: ThreadEvent) => void, onUpdate: () => void) {
    this.id = id
    this.emit = emit
    this.#store = store
    this.#onUpdate = onUpdate
    this.#conversation = store.conversations.get(id)
    this.#history = store.branches.history(this.#conversation.branchId)
  }

  get conversation(): StoredConversation {
    return this.#conversation
  }

  get history(): SqliteHistory {
    return this.#history
  }

  /** With the streaming reply, which may not be stored yet. */
  get length(): number {
    return Math.max(this.#history.length, (this.streaming?.().seq ?? -1) + 1)
  }

  views(from: number, to: number): ItemView[] {
    const live = this.streaming?.()
    const items = this.#history.read(from, to)
    if (live && from <= live.seq && live.seq < to) items[live.seq - from] = live
    return items.map((item) => this.#view(item))
  }

  checkOwn(seq: number): void {
    if (seq >= (this.#conversation.side?.inherited ?? 0)) return
    throw new PleatError('invalid-input', 'That message belongs to the main conversation. Change it there.')
  }

  /** All of `work` is stored and synced to disk, or none. */
  transaction<Result>(work: () => Result): Result {
    const before = this.#conversation
    try {
      return this.#store.transaction(work)
    } catch (error) {
      this.#conversation = before
      throw error
    }
  }

  update(changes: Partial<StoredConversation>): void {
    this.#conversation = this.#store.conversations.update(this.id, changes)
    this.#onUpdate()
  }

  /** An update that must show even if the disk refuses it, such as the failure that says so. */
  updateAnyway(changes: Partial<StoredConversation>): void {
    try {
      this.update(changes)
    } catch {
      this.#conversation = { ...this.#conversation, ...changes }
      this.#onUpdate()
    }
  }

  append(item: NewItem): void {
    this.show(this.#history.append(item))
  }

  /** Shows how a running item ended even if that cannot be stored yet. */
  settle(item: Item): void {
    try {
      this.#store.items.settle(this.#history.ownerOf(item.seq), item)
    } finally {
      this.show(item)
    }
  }

  show(item: Item): void {
    this.emit({ type: 'item', item: this.#view(item) })
  }

  /** Goes on from position `at` on a new branch, whose inherited cut folds nothing from `keepFrom` on (F4). */
  fork(point: { at: number; keepFrom: number }, lastSentId: string): void {
    this.showBranch(
      this.#store.branches.create(this.id, { from: this.#history, ...point }).branchId,
      lastSentId,
    )
  }

  /** Call while nothing runs on the branch that is left. How its last turn ended is left behind with it. */
  showBranch(branchId: number, lastSentId?: string): void {
    this.transaction(() => {
      this.#store.branches.markShown(this.id, this.#conversation.branchId)
      this.update({ branchId, lastTurn: undefined, lastSentId })
    })
    this.reload()
  }

  /** If the branch on show was made for a reply that never began, returns to the one before and says where it forked. */
  leaveEmptyFork(): number | undefined {
    const { branchId, length } = this.#history
    const before = this.#store.branches.lastComplete(this.#conversation)
    if (before === branchId) return undefined
    this.showBranch(before)
    return length
  }

  /** Takes up what changed in storage, and has clients take a new snapshot. */
  reload(): void {
    this.#conversation = this.#store.conversations.get(this.id)
    this.#history = this.#store.branches.history(this.#conversation.branchId)
    this.emit({ type: 'reset' })
  }

  /** Says, once, that a conversation which a passage names has been renamed or deleted since clients were told. */
  takeStaleTitles(): boolean {
    const isStale = this.#titlesShown
      .entries()
      .some(([id, title]) => this.#store.conversations.find(id)?.title !== title)
    if (isStale) this.#titlesShown.clear()
    return isStale
  }

  /** A title can be made of words that are deleted later, so a passage from elsewhere gets it only now (H5). */
  #view(item: Item): ItemView {
    if (item.role !== 'assistant' || !item.recalled) return itemView(item)
    const recalled = item.recalled.flatMap((passage) => {
      if (passage.conversationId === undefined) return passage
      const source = this.#store.conversations.find(passage.conversationId)
      this.#titlesShown.set(passage.conversationId, source?.title)
      return source ? { ...passage, title: source.title } : []
    })
    return itemView({ ...item, recalled })
  }
}
