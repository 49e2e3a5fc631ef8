import { PAGE_SIZE } from '../../src/limits.ts'
import type { ItemView, ThreadSnapshot, ThreadState } from '../../src/protocol/views.ts'
import type { Thread } from './thread.ts'
import { attachmentView, itemView } from './views.ts'

type Transient = Pick<ThreadState, 'activity' | 'maintenance' | 'failure' | 'notice' | 'approvals'>

/** What clients know of a thread besides its items: as a snapshot, and as changes to it. */
export class ThreadStatus {
  readonly #thread: Thread
  #transient: Transient = {
    activity: 'idle',
    maintenance: { status: 'quiet' },
    failure: null,
    notice: null,
    approvals: [],
  }
  /** The JSON of each part as last sent, so that what has not changed is not sent again. */
  readonly #sent = new Map<string, string>()

  constructor(thread: Thread) {
    this.#thread = thread
  }

  get activity(): Transient['activity'] {
    return this.#transient.activity
  }

  set(changes: Partial<Transient>): void {
    this.#transient = { ...this.#transient, ...changes }
    this.#publish(() => changes)
  }

  publishContext(): void {
    this.#publish(() => this.#context())
  }

  publishOutbox(): void {
    this.#publish(() => ({ outbox: this.#outbox() }))
  }

  publishForks(): void {
    this.#publish(() => ({ forks: this.#forks() }))
  }

  publishSides(): void {
    this.#publish(() => ({ sides: this.#sides() }))
  }

  snapshot(): ThreadSnapshot {
    const { id, history, service } = this.#thread
    const { branchId } = history
    const length = Math.max(history.length, (this.#thread.streaming?.().seq ?? -1) + 1)
    const from = Math.max(0, Math.floor(length / PAGE_SIZE) - 1) * PAGE_SIZE
    const draft = service.store.conversations.draft(id)
    this.#sent.clear()
    return {
      cursor: service.events.cursor(id),
      conversation: this.#thread.view(),
      branchId,
      length,
      items: this.items(from, length),
      state: {
        ...this.#transient,
        ...this.#context(),
        forks: this.#forks(),
        sides: this.#sides(),
        outbox: this.#outbox(),
        draft,
        attachments: service.store.attachments.ofDraft(id).map(attachmentView),
      },
    }
  }

  items(from: number, to: number): ItemView[] {
    const live = this.#thread.streaming?.()
    const items = this.#thread.history.read(from, to)
    if (live && from <= live.seq && live.seq < to) items[live.seq - from] = live
    return items.map(itemView)
  }

  #publish(describe: () => Partial<ThreadState>): void {
    const { id, service, lane } = this.#thread
    if (lane.closed || !service.events.isWatched(id)) return this.#sent.clear()
    const changed = Object.entries(describe()).filter(([key, value]) => {
      const json = JSON.stringify(value)
      return this.#sent.get(key) !== json && this.#sent.set(key, json)
    })
    if (changed.length > 0) this.#thread.emit({ type: 'state', state: Object.fromEntries(changed) })
  }

  #context(): Pick<ThreadState, 'meter' | 'context'> {
    return this.#thread.compactor.describe()
  }

  #outbox(): ThreadState['outbox'] {
    return this.#thread.service.store.outbox
      .of(this.#thread.id)
      .map(({ id, text, attachments = [] }) => ({ id, text, attachments: attachments.map(attachmentView) }))
  }

  #forks(): ThreadState['forks'] {
    const { id, history, service } = this.#thread
    return service.store.branches.forksOn(id, history).map(({ seq, index, count }) => ({ seq, index, count }))
  }

  #sides(): ThreadState['sides'] {
    const sides = this.#thread.service.store.conversations.sidesOf(this.#thread.id)
    return sides.map(({ id, title, side }) => ({ id, title, seq: (side?.inherited ?? 0) - 1 }))
  }
}
