import { PAGE_SIZE } from '../../src/limits.ts'
import type { ThreadEvent } from '../../src/protocol/events.ts'
import type { Conversation, ThreadSnapshot, ThreadState } from '../../src/protocol/views.ts'
import { Lane } from '../../src/rpc/lane.ts'
import { StatePublisher } from '../../src/rpc/state-publisher.ts'
import { ConversationCompaction } from '../compaction/conversation-compaction.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import { Draft } from './draft.ts'
import { Outbox } from './outbox.ts'
import type { Services } from './services.ts'
import { Transcript } from './transcript.ts'
import { Turns } from './turns.ts'

/** The draft has events of its own, since a client may hold a newer one. */
type DerivedState = Omit<ThreadState, 'draft' | 'attachments'>

/** What a conversation that starts from this one takes over. */
export function inheritedFrom(stored: StoredConversation) {
  const { model, systemPrompt, autoCompact, window, temperature, reasoningEffort, projectId, heldLocally } =
    stored
  return { model, systemPrompt, autoCompact, window, temperature, reasoningEffort, projectId, heldLocally }
}

export function conversationView(stored: StoredConversation, busy: boolean): Conversation {
  const { id, title, createdAt, updatedAt, archived, side } = stored
  const continuedFrom = stored.continuedFrom?.conversationId
  return { id, title, createdAt, updatedAt, archived, side, continuedFrom, ...inheritedFrom(stored), busy }
}

/** A conversation that is in use: its parts, and the state that clients see, which is derived from them. */
export class OpenConversation {
  readonly id: string
  readonly lane = new Lane(() => this.changed())
  readonly transcript: Transcript
  readonly draft: Draft
  readonly compaction: ConversationCompaction
  readonly turns: Turns
  readonly outbox: Outbox
  readonly #services: Services
  readonly #state: StatePublisher<DerivedState>
  readonly #listing: StatePublisher<{ conversation: Conversation }>

  /** `onListed` is told each new form of the conversation's entry in the list. */
  constructor(services: Services, id: string, onListed: (conversation: Conversation) => void) {
    const { store, events } = services
    const { lane } = this
    const touched = (): void => this.#touched()
    this.id = id
    this.#services = services
    this.transcript = new Transcript(store, id, (event) => this.#emit(event), touched)
    this.draft = new Draft(store, this.transcript)
    this.compaction = new ConversationCompaction(services.compaction, this.transcript, lane, touched)
    this.turns = new Turns(services, this)
    this.outbox = new Outbox(store.outbox, this)
    this.#state = new StatePublisher(
      () => (!lane.closed && events.isWatched(id) ? this.#derive() : undefined),
      (state) => events.emit(id, { type: 'state', state }),
    )
    this.#listing = new StatePublisher(
      () => (lane.closed ? undefined : { conversation: this.view() }),
      ({ conversation }) => onListed(conversation!),
    )
  }

  /** Anything that clients see may have changed. */
  changed(): void {
    this.#state.changed()
    this.#listing.changed()
  }

  view(): Conversation {
    return conversationView(this.transcript.conversation, this.lane.busy)
  }

  snapshot(): ThreadSnapshot {
    const { length, history } = this.transcript
    const from = Math.max(0, Math.floor(length / PAGE_SIZE) - 1) * PAGE_SIZE
    const edits = this.#services.store.conversations.edits(this.id)
    this.#state.forget()
    return {
      cursor: this.#services.events.cursor(this.id),
      conversation: this.view(),
      branchId: history.branchId,
      length,
      items: this.transcript.views(from, length),
      state: { ...this.#derive(), ...this.draft.state(), edits },
    }
  }

  /** Answers the newest user message, and then those that were held. */
  answer(): void {
    this.lane.start({ kind: 'turn' }, (signal) => this.turns.answer(signal))
    this.outbox.release()
  }

  async settled(summaries: boolean): Promise<void> {
    do await Promise.all([this.lane.settled(), summaries && this.compaction.background])
    while (this.lane.busy || (summaries && this.compaction.background))
  }

  #emit(event: ThreadEvent): void {
    if (event.type === 'reset') this.compaction.compactor.reset()
    this.#services.events.emit(this.id, event)
    if (event.type === 'item' || event.type === 'reset') this.#touched()
  }

  #touched(): void {
    this.#services.touched(this.transcript.conversation)
    this.changed()
  }

  #derive(): DerivedState {
    const { conversations, branches } = this.#services.store
    const sides = conversations.sidesOf(this.id)
    return {
      activity: this.#activity(),
      ...this.turns.state(),
      ...this.outbox.state(),
      ...this.compaction.state(),
      forks: branches.forks.on(this.id, this.transcript.history),
      sides: sides.map(({ id, title, side }) => ({ id, title, seq: side!.inherited - 1 })),
    }
  }

  #activity(): ThreadState['activity'] {
    if (!this.lane.busy) return 'idle'
    if (this.lane.running === 'compaction' || this.compaction.isCompacting) return 'compacting'
    return this.turns.runningTools ? 'running-tools' : 'replying'
  }
}
