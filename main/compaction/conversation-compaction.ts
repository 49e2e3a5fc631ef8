import { Compactor } from '../../src/compaction/compactor.ts'
import type { SharedWork } from '../../src/compaction/shared-work.ts'
import type { RequestInputs } from '../../src/context/request-context.ts'
import { toFailure } from '../../src/failures/failure.ts'
import type { ThreadState } from '../../src/protocol/views.ts'
import type { Lane } from '../../src/rpc/lane.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { BackgroundCalls } from './background-calls.ts'
import { CompactionRows, type RowThread } from './rows.ts'

/** What compaction needs of a conversation in use. */
export interface CompactedThread {
  transcript: RowThread & { readonly conversation: StoredConversation }
  lane: Pick<Lane, 'busy' | 'closed'>
  /** The result of `state` may have changed. */
  changed(): void
}

interface SharedParts {
  inputs: () => RequestInputs
  shared: SharedWork
  backgroundCalls: BackgroundCalls
}

/** One conversation's compactor, with its rows and its background work. */
export class ConversationCompaction {
  readonly compactor: Compactor
  readonly #thread: CompactedThread
  readonly #rows: CompactionRows
  readonly #unregister: () => void
  readonly #inBackground = new Set<Promise<void>>()
  #maintenance: ThreadState['maintenance'] = { status: 'quiet' }

  constructor(thread: CompactedThread, { inputs, shared, backgroundCalls }: SharedParts) {
    this.#thread = thread
    this.#rows = new CompactionRows(thread.transcript)
    this.compactor = new Compactor({
      inputs,
      shared,
      journal: this.#rows,
      onEvent: (event) => {
        if (event.type === 'maintenance') this.#maintenance = event.status
        thread.changed()
      },
    })
    this.#unregister = backgroundCalls.add({
      model: () => this.compactor.task && inputs().writer?.modelLimits.profile,
      giveWay: () => this.compactor.yieldTask(),
    })
  }

  /** A compaction's row is running, so that whoever started it waits. */
  get isCompacting(): boolean {
    return this.#rows.anyRunning
  }

  /** Work that `maintainInBackground` started and that has not ended. */
  get background(): Promise<void> | undefined {
    return this.#inBackground.values().next().value
  }

  state(): Pick<ThreadState, 'meter' | 'context' | 'maintenance'> {
    return { ...this.compactor.describe(), maintenance: this.#maintenance }
  }

  /** Starts the hidden task if work is due. If the conversation is idle when it ends, its cut is made at once. */
  maintainInBackground(): void {
    const { lane } = this.#thread
    if (lane.closed) return
    const working = this.compactor.maintain()
    const started = this.compactor.task !== undefined
    const ended = working
      .then(() => {
        if (started && !lane.busy && !lane.closed) this.compactor.cutIfReady()
      })
      .catch((error: unknown) => {
        this.#maintenance = { status: 'failed', failure: toFailure(error) }
        this.#thread.changed()
      })
      .finally(() => this.#inBackground.delete(ended))
    this.#inBackground.add(ended)
  }

  close(): void {
    this.compactor.cancelTask()
    this.#unregister()
  }
}
