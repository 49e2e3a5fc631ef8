import { PleatError } from '../../src/failures/failure.ts'
import type { Conversation } from '../../src/protocol/views.ts'
import type { Lane } from '../../src/rpc/lane.ts'
import type { Conversations, NewConversation, StoredConversation } from '../storage/conversations.ts'
import { conversationView, OpenConversation } from './open-conversation.ts'
import type { Services } from './services.ts'

/** Idle conversations beyond this many are dropped. All that matters of them is stored. */
const MOST_KEPT = 32
/** A command may still be holding one that was asked for more recently. */
const LEAST_IDLE_MS = 30_000

/** What a command's handler works with. */
export type CommandContext = Services & { conversations: OpenConversations }

/** The conversations that are in use. */
export class OpenConversations {
  readonly #services: Services
  /** Least recently used first. */
  readonly #open = new Map<string, { conversation: OpenConversation; usedAt: number }>()

  constructor(services: Services) {
    this.#services = services
  }

  create(fields: NewConversation): Conversation {
    const stored = this.#services.store.conversations.create(fields)
    const conversation = this.view(stored)
    this.#services.touched(stored)
    this.#announce(conversation)
    return conversation
  }

  get(id: string): OpenConversation {
    const conversation = this.peek(id) ?? this.#load(id)
    if (conversation.lane.closed) throw new PleatError('not-found')
    this.#open.delete(id)
    this.#open.set(id, { conversation, usedAt: performance.now() })
    return conversation
  }

  /** For changes that cannot be made under a running turn or compaction. */
  idle(id: string): OpenConversation {
    const conversation = this.get(id)
    if (conversation.lane.busy) throw new PleatError('busy')
    return conversation
  }

  peek(id: string | undefined): OpenConversation | undefined {
    return id === undefined ? undefined : this.#open.get(id)?.conversation
  }

  all(): OpenConversation[] {
    return [...this.#open.values()].map(({ conversation }) => conversation)
  }

  /** Changes conversations without opening them. The caller tells the clients. */
  updateAll(ids: readonly string[], changes: Parameters<Conversations['updateAll']>[1]): void {
    this.#services.store.conversations.updateAll(ids, changes)
    for (const id of ids) this.peek(id)?.transcript.update({})
  }

  view(stored: StoredConversation): Conversation {
    return conversationView(stored, this.peek(stored.id)?.lane.busy ?? false)
  }

  /** Stops their work and keeps them from being used until `then` is done, so that it can erase them. */
  async close(ids: readonly string[], then?: (ids: readonly string[]) => void): Promise<void> {
    const working = (): Lane[] =>
      ids.flatMap((id) => this.peek(id)?.lane ?? []).filter((lane) => !lane.closed || lane.busy)
    try {
      // A command may open one of them while another is still stopping.
      while (working().length > 0) await Promise.all(working().map((lane) => lane.close()))
      then?.(ids)
    } finally {
      for (const id of ids) this.#open.delete(id)
    }
  }

  /** Has clients take a new snapshot where a passage names a conversation that was renamed or deleted. */
  refreshTitles(): void {
    for (const { id, transcript } of this.all())
      if (transcript.takeStaleTitles()) this.#services.events.emit(id, { type: 'reset' })
  }

  #announce(conversation: Conversation): void {
    if (this.peek(conversation.id)?.transcript.conversation.hidden) return
    this.#services.events.toApp({ type: 'conversation', conversation })
    this.peek(conversation.side?.parentId)?.changed()
    this.refreshTitles()
  }

  #load(id: string): OpenConversation {
    if (this.#services.store.conversations.isStaged(id)) throw new PleatError('not-found')
    const conversation = new OpenConversation(this.#services, id, (view) => this.#announce(view))
    conversation.turns.resume()
    if (!this.#services.store.db.readOnly) conversation.compaction.coverGaps()
    this.#dropUnused()
    return conversation
  }

  #dropUnused(): void {
    for (const [id, { conversation, usedAt }] of this.#open) {
      if (this.#open.size < MOST_KEPT || performance.now() - usedAt < LEAST_IDLE_MS) break
      const { lane, compaction } = conversation
      if (lane.busy || compaction.background || this.#services.events.isShown(id)) continue
      this.#open.delete(id)
      void lane.close()
    }
  }
}
