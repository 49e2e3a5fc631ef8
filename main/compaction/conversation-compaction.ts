import { isDeepStrictEqual } from 'node:util'
import { Compactor } from '../../src/compaction/compactor.ts'
import { describeContext } from '../../src/compaction/describe.ts'
import { toFailure } from '../../src/failures/failure.ts'
import type { CompactionItem, CompactionProgress, Item } from '../../src/history/item.ts'
import type { ThreadState } from '../../src/protocol/views.ts'
import type { Lane } from '../../src/rpc/lane.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import type { CompactionService } from './compaction-service.ts'

/** Where a conversation's compaction rows are stored and shown. */
interface Thread {
  readonly conversation: StoredConversation
  readonly history: SqliteHistory
  transaction(work: () => void): void
  update(changes: Partial<StoredConversation>): void
  show(item: Item): void
  settle(item: Item): void
}

/** One conversation's compactor, with its rows and its background work. */
export class ConversationCompaction {
  readonly compactor: Compactor
  readonly #service: CompactionService
  readonly #thread: Thread
  readonly #lane: Lane
  readonly #changed: () => void
  readonly #runningRows = new Map<string, CompactionItem>()
  readonly #inBackground = new Set<Promise<void>>()
  #maintenance: ThreadState['maintenance'] = { status: 'quiet' }

  /** `changed` is called when the result of `state` may have changed. */
  constructor(service: CompactionService, thread: Thread, lane: Lane, changed: () => void) {
    this.#service = service
    this.#thread = thread
    this.#lane = lane
    this.#changed = changed
    const inputs = () => service.inputs(thread.conversation, thread.history)
    this.compactor = new Compactor({
      inputs,
      shared: service.shared,
      journal: { record: (id, progress, writeCut) => this.#recordRow(id, progress, writeCut) },
      onEvent: (event) => {
        if (event.type === 'maintenance') this.#maintenance = event.status
        changed()
      },
    })
    const unregister = service.backgroundCalls.add({
      model: () => this.compactor.task && inputs().writer?.modelLimits.profile,
      giveWay: () => this.compactor.yieldTask(),
    })
    lane.closing.addEventListener('abort', () => {
      this.compactor.cancelTask()
      unregister()
    })
  }

  /** A compaction's row is running, so that whoever started it waits. */
  get isCompacting(): boolean {
    return this.#runningRows.size > 0
  }

  /** Work that `maintainInBackground` started and that has not ended. */
  get background(): Promise<void> | undefined {
    return this.#inBackground.values().next().value
  }

  state(): Pick<ThreadState, 'meter' | 'context' | 'maintenance'> {
    return { ...describeContext(this.compactor.context()), maintenance: this.#maintenance }
  }

  /** Starts the hidden task if work is due. If the conversation is idle when it ends, its cut is made at once. */
  maintainInBackground(): void {
    const lane = this.#lane
    if (lane.closed) return
    const working = this.compactor.maintain()
    const started = this.compactor.task !== undefined
    const ended = working
      .then(() => {
        if (started && !lane.busy && !lane.closed) this.compactor.cutIfReady()
      })
      .catch((error: unknown) => {
        this.#maintenance = { status: 'failed', failure: toFailure(error) }
        this.#changed()
      })
      .finally(() => this.#inBackground.delete(ended))
    this.#inBackground.add(ended)
  }

  /** Folds again what deletions unfolded (H5). Stop does not end this, since a later fold would lack the user's records. */
  coverGaps(): void {
    const { shared, inputs } = this.#service
    const thread = this.#thread
    if (!thread.conversation.gaps?.length) return
    this.#lane.start({ kind: 'compaction' }, async () => {
      // If another deletion makes this stale, it has queued a run of its own.
      for (const covered of thread.conversation.gaps ?? []) {
        for (const id of covered.branchIds) {
          const hidden = id === thread.history.branchId ? undefined : inputs(thread.conversation, id)
          const compactor = hidden ? new Compactor({ inputs: () => hidden, shared }) : this.compactor
          await compactor.coverGap(covered.gap, this.#lane.closing)
          if (!thread.conversation.gaps?.some((left) => isDeepStrictEqual(left, covered))) return
        }
        thread.update({ gaps: thread.conversation.gaps?.filter((left) => !isDeepStrictEqual(left, covered)) })
      }
    })
  }

  /** Each compaction is one row of the thread (E1, E2). */
  #recordRow(id: string, compaction: CompactionProgress, writeCut?: () => void): void {
    const thread = this.#thread
    const started = this.#runningRows.get(id)
    const hasEnded = compaction.status !== 'running'
    if (started && hasEnded && !writeCut) {
      this.#runningRows.delete(id)
      return thread.settle({ ...started, compaction })
    }
    const { seq = thread.history.length, createdAt = new Date().toISOString() } = started ?? {}
    const row: CompactionItem = { id, seq, role: 'compaction', text: '', tokens: 0, createdAt, compaction }
    thread.transaction(() => {
      writeCut?.()
      thread.history.update(row)
    })
    if (hasEnded) this.#runningRows.delete(id)
    else this.#runningRows.set(id, row)
    thread.show(row)
  }
}
