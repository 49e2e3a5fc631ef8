import type { CompactionItem, Item, NewItem } from '../../src/history/item.ts'
import type { Journal } from '../../src/compaction/compaction.ts'
import { Compactor } from '../../src/compaction/compactor.ts'
import { createPacer } from '../../src/pace.ts'
import type { ThreadEvent } from '../../src/protocol/events.ts'
import type { Conversation } from '../../src/protocol/views.ts'
import type { RequestInputs } from '../../src/context/request-context.ts'
import type { ModelChoice } from '../models/models.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import { Approvals } from '../turns/approvals.ts'
import type { ServiceContext } from './context.ts'
import { Lane } from './lane.ts'
import { ThreadStatus } from './thread-status.ts'
import { conversationView, itemView } from './views.ts'

/** A conversation that is in use: the branch on show, its compactor, and the work that runs on it. */
export class Thread {
  readonly id: string
  readonly service: ServiceContext
  readonly status: ThreadStatus = new ThreadStatus(this)
  readonly lane = new Lane(() => this.announce())
  readonly approvals = new Approvals((approvals) =>
    this.status.set({
      approvals: approvals.map((call) => ({
        ...call,
        itemId: this.history.read(0, this.history.length).findLast((item) => item.role === 'assistant')!.id,
      })),
    }),
  )
  readonly compactions = new Map<AbortController, string | undefined>()
  /** Queued messages that have a place in the lane. */
  readonly scheduled = new Set<string>()
  readonly compactor: Compactor
  readonly #peek: (id: string | undefined) => Thread | undefined
  conversation: StoredConversation
  history: SqliteHistory
  usedAt = 0
  /** The streaming reply as it is now. The stored item lags a little behind. */
  streaming: (() => Item) | undefined

  constructor(
    service: ServiceContext,
    conversation: StoredConversation,
    peek: (id: string | undefined) => Thread | undefined,
  ) {
    this.#peek = peek
    this.id = conversation.id
    this.service = service
    this.conversation = conversation
    this.history = service.store.branches.history(conversation.branchId)
    this.compactor = new Compactor({
      inputs: () => this.inputs(),
      journal: this.#journal(),
      onEvent: (event) => {
        if (event.type === 'maintenance') this.status.set({ maintenance: event.status })
      },
    })
  }

  models(): ModelChoice {
    return this.service.models.choose(this.conversation.model)
  }

  inputs(): RequestInputs {
    const { options, toolbox, count } = this.service
    const { systemPrompt, autoCompact, window, side } = this.conversation
    const { modelLimits, writer, compressor } = this.models()
    const tools = toolbox.offer(modelLimits, window)
    return {
      history: this.history,
      policy: { ...options, recoveryFooter: options.recoveryFooter ?? tools.recoveryFooter },
      count,
      modelLimits,
      writer,
      compressor,
      systemPrompt: [options.systemPrompt, systemPrompt].filter(Boolean).join('\n\n'),
      toolTokens: tools.tokens,
      autoCompact,
      window,
      inherited: side?.inherited,
    }
  }

  view(): Conversation {
    return conversationView(this.conversation, this.lane.busy)
  }

  emit(event: ThreadEvent): void {
    this.service.events.emit(this.id, event)
  }

  /** Tells the conversation list, and a side conversation's parent. */
  announce(): void {
    if (this.lane.closed) return
    this.service.events.toApp({ type: 'conversation', conversation: this.view() })
    this.#peek(this.conversation.side?.parentId)?.status.publishSides()
  }

  update(changes: Partial<StoredConversation>): void {
    this.conversation = this.service.store.conversations.update(this.id, changes)
  }

  /** Stores the item, then shows it. */
  append(item: NewItem): Item {
    const placed = this.history.append(item)
    this.show(placed)
    return placed
  }

  /** Shows how a running item ended even if that cannot be stored yet. */
  settle(item: Item): void {
    try {
      this.service.store.items.settle(this.history.ownerOf(item.seq), item)
    } finally {
      this.show(item)
    }
  }

  show(item: Item): void {
    this.emit({ type: 'item', item: itemView(item) })
  }

  /** Shows that `work` is compacting, and then what came of it. Call it from a job of the lane. */
  async compacting<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    this.status.set({ activity: 'compacting' })
    const pace = createPacer()
    try {
      return await work()
    } finally {
      this.status.publishContext()
      this.status.set({ activity: 'idle' })
      // A queued turn starts next.
      await pace()
    }
  }

  /** Call while nothing runs on the branch that is left. */
  showBranch(branchId: number, { keepFailure = false } = {}): void {
    const { store } = this.service
    store.transaction(() => {
      store.branches.markShown(this.id, this.conversation.branchId)
      this.update({ branchId })
    })
    if (!keepFailure) this.status.set({ failure: null })
    this.reload()
  }

  /** Takes up what changed in storage, and has clients take a new snapshot. */
  reload(): void {
    const { store } = this.service
    this.compactor.reset()
    this.conversation = store.conversations.get(this.id)
    this.history = store.branches.history(this.conversation.branchId)
    this.emit({ type: 'reset' })
  }

  async close(): Promise<void> {
    this.compactor.cancelTask()
    await this.lane.close()
  }

  #journal(): Journal {
    const running = new Map<string, CompactionItem>()
    return {
      record: (id, compaction, write) => {
        const started = running.get(id)
        if (started && !write && compaction.status !== 'running') {
          running.delete(id)
          return this.settle({ ...started, compaction })
        }
        const row = this.service.store.transaction(() => {
          write?.()
          if (started) this.history.update({ ...started, compaction })
          const blank = {
            id,
            role: 'compaction' as const,
            text: '',
            tokens: 0,
            createdAt: new Date().toISOString(),
          }
          return {
            ...(started ?? this.history.append({ ...blank, compaction })),
            compaction,
          } as CompactionItem
        })
        if (compaction.status === 'running') running.set(id, row)
        else running.delete(id)
        this.show(row)
        if (compaction.status === 'running') this.status.set({ activity: 'compacting' })
      },
    }
  }
}
