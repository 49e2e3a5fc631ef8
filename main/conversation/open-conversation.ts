import { PAGE_SIZE } from '../../src/limits.ts'
import type { ThreadEvent } from '../../src/protocol/events.ts'
import type { Conversation, ThreadSnapshot, ThreadState } from '../../src/protocol/views.ts'
import type { Events } from '../../src/rpc/events.ts'
import { Lane } from '../../src/rpc/lane.ts'
import { StatePublisher } from '../../src/rpc/state-publisher.ts'
import type { CompactionService } from '../compaction/compaction-service.ts'
import type { ConversationCompaction } from '../compaction/conversation-compaction.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import { Draft } from './draft.ts'
import { Outbox } from './outbox.ts'
import { Transcript } from './transcript.ts'
import { Turns, type TurnServices } from './turns.ts'

/** What the conversations of one service share. */
export interface ConversationServices extends TurnServices {
  events: Events
  compaction: CompactionService
  /** Told when a conversation's record, items or pins change, since others may draw on it. */
  onTouched(conversation: StoredConversation): void
}

/** The draft has events of its own, since a client may hold a newer one. */
type DerivedState = Omit<ThreadState, 'draft' | 'attachments'>

type Inherited = Pick<
  StoredConversation,
  | 'model'
  | 'systemPrompt'
  | 'autoCompact'
  | 'window'
  | 'temperature'
  | 'reasoningEffort'
  | 'projectId'
  | 'heldLocally'
>

/** What a conversation that starts from this one takes over. */
export function inheritedFrom(stored: StoredConversation): Inherited {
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
  readonly #services: ConversationServices
  readonly #state: StatePublisher<DerivedState>
  readonly #listing: StatePublisher<{ conversation: Conversation }>

  /** `onListed` is told each new form of the conversation's entry in the list. */
  constructor(services: ConversationServices, id: string, onListed: (conversation: Conversation) => void) {
    const { store, events } = services
    const { lane } = this
    const changed = (): void => this.changed()
    const touched = (): void => this.#touched()
    const emit = (event: ThreadEvent): void => this.#emit(event)
    this.id = id
    this.#services = services
    const transcript = (this.transcript = new Transcript(store, id, {
      emit,
      onUpdate: touched,
    }))
    const draft = (this.draft = new Draft(store, id, emit))
    const compaction = (this.compaction = services.compaction.open({ transcript, lane, changed: touched }))
    this.turns = new Turns(services, { transcript, compaction, changed, onFailure: () => this.outbox.hold() })
    this.outbox = new Outbox({ queue: store.outbox, transcript, draft, lane, turns: this.turns, changed })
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

  /** Another conversation was renamed or deleted. */
  othersChanged(): void {
    if (this.transcript.takeStaleTitles()) this.#services.events.emit(this.id, { type: 'reset' })
  }

  view(): Conversation {
    return conversationView(this.transcript.conversation, this.lane.busy)
  }

  snapshot(): ThreadSnapshot {
    const { length, history } = this.transcript
    const from = Math.max(0, Math.floor(length / PAGE_SIZE) - 1) * PAGE_SIZE
    this.#state.forget()
    return {
      cursor: this.#services.events.cursor(this.id),
      conversation: this.view(),
      branchId: history.branchId,
      length,
      items: this.transcript.views(from, length),
      state: {
        ...this.#derive(),
        ...this.draft.state(),
        edits: this.#services.store.conversations.edits(this.id),
      },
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

  async close(): Promise<void> {
    this.turns.close()
    this.compaction.close()
    await this.lane.close()
  }

  #emit(event: ThreadEvent): void {
    if (event.type === 'reset') this.compaction.compactor.reset()
    this.#services.events.emit(this.id, event)
    if (event.type === 'item' || event.type === 'reset') this.#touched()
  }

  #touched(): void {
    this.#services.onTouched(this.transcript.conversation)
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
