import type { CompactorEvent } from '../compaction/compactor.ts'
import { describeContext } from '../compaction/describe.ts'
import { classifyError } from '../failures/classify.ts'
import type { AssistantItem, Item } from '../history/item.ts'
import { PAGE_SIZE } from '../limits.ts'
import type { ThreadEvent } from '../protocol/events.ts'
import { itemView } from '../protocol/item-view.ts'
import type { Conversation, ItemView, ThreadSnapshot, ThreadState } from '../protocol/views.ts'
import type { Events } from '../rpc/events.ts'
import { type JobLabel, Lane } from '../rpc/lane.ts'
import { StatePublisher } from '../rpc/state-publisher.ts'
import type { TokenCounter } from '../text/counter.ts'
import { type ConversationSetup, HostConversation } from './host-conversation.ts'

/** What a host's turn can use. */
export interface HostTurn {
  /** Fires when the user presses Stop. */
  signal: AbortSignal
  /** Shows the next piece of the reply, until `update` is given the finished one. */
  stream(this: void, text: string): void
}

/** The user's commands wait behind the host's turn, and then for whatever else the host has asked of the compactor. */
class CommandLane extends Lane {
  readonly #conversation: HostConversation

  constructor(conversation: HostConversation, onChange: () => void) {
    super(onChange)
    this.#conversation = conversation
  }

  override run<Result>(
    label: JobLabel,
    work: (signal: AbortSignal) => Result | Promise<Result>,
  ): Promise<Result> {
    return super.run(label, (signal) =>
      label.kind === 'turn' ? work(signal) : this.#conversation.jobs.run(() => work(signal)),
    )
  }
}

/** A host's conversation as a store sees it: a snapshot, and an event for each change. */
export class ShownThread {
  readonly conversation: HostConversation
  readonly lane: Lane
  draft = ''
  readonly #about: Pick<Conversation, 'id' | 'title'> & { parentId?: string }
  readonly #events: Events
  readonly #state: StatePublisher<Omit<ThreadState, 'draft' | 'attachments'>>
  readonly #runningRows = new Set<string>()
  /** What clients have been sent. `branchId` changes whenever they must take a new snapshot. */
  #sent: { items: readonly Item[]; length: number; branchId: number } = { items: [], length: 0, branchId: 0 }
  #reply: AssistantItem | undefined
  #maintenance: ThreadState['maintenance'] = { status: 'quiet' }
  #failure: ThreadState['failure'] = null

  constructor(
    about: Pick<Conversation, 'id' | 'title'> & { side?: Conversation['side'] },
    setup: ConversationSetup,
    count: TokenCounter,
    events: Events,
  ) {
    const { id, title, side } = about
    this.#about = { id, title, parentId: side?.parentId }
    this.#events = events
    const shown = { inherited: side?.inherited, onChange: () => this.#publish() }
    this.conversation = new HostConversation(
      { ...setup, shown, onEvent: (event) => this.#onEvent(event) },
      count,
    )
    this.lane = new CommandLane(this.conversation, () => this.#state.changed())
    this.#state = new StatePublisher(
      () => (events.isWatched(id) ? this.#derive() : undefined),
      (state) => this.#emit({ type: 'state', state }),
    )
  }

  snapshot(): ThreadSnapshot {
    const { parentId, ...about } = this.#about
    const { items, branchId } = this.#sent
    const length = items.length + (this.#reply ? 1 : 0)
    const { inherited = 0 } = this.conversation.inputs()
    const dates = { createdAt: items[0]?.createdAt ?? '', updatedAt: items.at(-1)?.createdAt ?? '' }
    const settings = { archived: false, systemPrompt: '', autoCompact: true, busy: this.lane.busy }
    this.#state.forget()
    return {
      cursor: this.#events.cursor(about.id),
      conversation: { ...about, ...dates, ...settings, side: parentId ? { parentId, inherited } : undefined },
      branchId,
      length,
      items: this.#views(Math.max(0, Math.floor(length / PAGE_SIZE) - 1) * PAGE_SIZE, length),
      state: { ...this.#derive(), draft: this.draft, attachments: [] },
    }
  }

  page(page: number): { branchId: number; items: ItemView[] } {
    return { branchId: this.#sent.branchId, items: this.#views(page * PAGE_SIZE, (page + 1) * PAGE_SIZE) }
  }

  /** Shows the thread as replying while `answer` runs, and its failure if it throws. */
  startTurn(answer: (turn: HostTurn) => unknown): void {
    this.draft = ''
    this.lane.start({ kind: 'turn' }, async (signal) => {
      this.#failure = null
      let hasEnded = false
      // A piece that came late would start a reply that nothing ends.
      const stream = (text: string): void => (hasEnded ? undefined : this.#stream(text))
      try {
        await answer({ signal, stream })
      } catch (error) {
        if (!signal.aborted) this.#failure = classifyError(error).failure
      }
      hasEnded = true
      if (this.#reply) this.#reset()
    })
  }

  #stream(text: string): void {
    if (this.#reply) {
      const { id: itemId, text: before } = this.#reply
      this.#reply = { ...this.#reply, text: before + text }
      return this.#emit({ type: 'delta', itemId, field: 'text', offset: before.length, text })
    }
    const place = { id: crypto.randomUUID(), seq: this.#sent.length }
    this.#reply = { ...place, role: 'assistant', status: 'streaming', text, tokens: 0 }
    this.#emit({ type: 'item', item: itemView(this.#reply) })
  }

  #onEvent(event: CompactorEvent): void {
    if (event.type === 'maintenance') this.#maintenance = event.status
    if (event.type === 'compaction') {
      const { rowId, progress } = event
      const row = this.#runningRows.has(rowId) && this.#sent.items.findLast(({ id }) => id === rowId)
      if (row) this.#emit({ type: 'item', item: itemView(row) })
      if (progress.status === 'running') this.#runningRows.add(rowId)
      else this.#runningRows.delete(rowId)
    }
    this.#publish()
  }

  /** Sends what was added, or a last item that grew. Any other change calls for a new snapshot. */
  #publish(): void {
    const { items } = this.conversation.followed.transcript
    const sent = this.#sent
    const edited = items === sent.items ? -1 : sent.items.findIndex((item, seq) => item !== items[seq])
    const from = edited < 0 ? sent.length : edited
    this.#sent = { ...sent, items, length: items.length }
    this.#state.changed()
    if (from < sent.length - 1 || items.length < sent.length || items.length - from > PAGE_SIZE)
      return this.#reset()
    if (items.length > sent.length) this.#reply = undefined
    for (const item of items.slice(from)) this.#emit({ type: 'item', item: itemView(item) })
  }

  #reset(): void {
    this.#reply = undefined
    this.#sent.branchId++
    this.#emit({ type: 'reset' })
  }

  #views(from: number, to: number): ItemView[] {
    const reply = this.#reply && from <= this.#reply.seq && this.#reply.seq < to ? [this.#reply] : []
    return [...this.#sent.items.slice(from, to), ...reply].map(itemView)
  }

  #derive(): Omit<ThreadState, 'draft' | 'attachments'> {
    const isCompacting = this.#runningRows.size > 0 || this.lane.running === 'compaction'
    return {
      activity: isCompacting ? 'compacting' : this.lane.busy ? 'replying' : 'idle',
      maintenance: this.#maintenance,
      failure: this.#failure,
      ...describeContext(this.conversation.compactor.context()),
      notice: null,
      outbox: [],
      approvals: [],
      forks: [],
      sides: [],
    }
  }

  #emit(event: ThreadEvent): void {
    this.#events.emit(this.#about.id, event)
  }
}
