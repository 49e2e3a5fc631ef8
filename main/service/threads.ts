import { failure, PleatError } from '../../src/failures/failure.ts'
import { awaitsReply, newestUserItem } from '../../src/history/turns.ts'
import type { ServiceContext } from './context.ts'
import { Thread } from './thread.ts'

/** Idle threads beyond this many are dropped. All that matters of them is stored. */
const MOST_KEPT = 32
/** A command may still be holding a thread that was asked for more recently. */
const LEAST_IDLE_MS = 30_000

/** How `checkGuarantees` sees inside a service without that being part of its surface. */
export const threadsOf = new WeakMap<object, Threads>()

/** The conversations that are in use. */
export class Threads {
  readonly #service: ServiceContext
  /** Least recently used first. */
  readonly #live = new Map<string, Thread>()

  constructor(service: ServiceContext) {
    this.#service = service
  }

  get(id: string): Thread {
    const thread = this.#live.get(id) ?? this.#load(id)
    if (thread.lane.closed) throw new PleatError('not-found')
    this.#live.delete(id)
    this.#live.set(id, thread)
    thread.usedAt = performance.now()
    return thread
  }

  /** For changes that cannot be made under a running turn or compaction. */
  idle(id: string): Thread {
    const thread = this.get(id)
    if (thread.lane.busy) throw new PleatError('busy')
    return thread
  }

  peek(id: string | undefined): Thread | undefined {
    return id === undefined ? undefined : this.#live.get(id)
  }

  all(): Thread[] {
    return [...this.#live.values()]
  }

  /** Stops their work and keeps them from being used until `then` is done, so that it can erase them. */
  async close(threads: readonly Thread[], then?: () => Promise<void>): Promise<void> {
    await Promise.all(threads.map((thread) => thread.close()))
    try {
      await then?.()
    } finally {
      for (const { id } of threads) this.#live.delete(id)
    }
  }

  #load(id: string): Thread {
    const { store, events } = this.#service
    if (store.conversations.isStaged(id)) throw new PleatError('not-found')
    const thread = new Thread(this.#service, store.conversations.get(id), (other) => this.peek(other))
    const { history, conversation } = thread
    if (conversation.lastSentId && awaitsReply(history)) {
      const wasOurs = newestUserItem(history, history.length)?.id === conversation.lastSentId
      if (wasOurs) thread.status.set({ failure: failure('interrupted') })
    }
    for (const old of this.#live.values()) {
      if (this.#live.size < MOST_KEPT || performance.now() - old.usedAt < LEAST_IDLE_MS) break
      const inUse = old.lane.busy || old.compactor.task || events.isShown(old.id)
      if (!inUse) this.#live.delete(old.id)
    }
    return thread
  }
}
