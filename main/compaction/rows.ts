import type { Journal } from '../../src/compaction/compactor.ts'
import type { CompactionItem, CompactionProgress, Item } from '../../src/history/item.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'

/** The thread in which compaction rows are stored and shown. */
export interface RowThread {
  readonly history: SqliteHistory
  transaction<Result>(work: () => Result): Result
  show(item: Item): void
  settle(item: Item): void
}

/** Turns each compaction's progress into one row of the thread (E1, E2). */
export class CompactionRows implements Journal {
  readonly #thread: RowThread
  readonly #running = new Map<string, CompactionItem>()

  constructor(thread: RowThread) {
    this.#thread = thread
  }

  get anyRunning(): boolean {
    return this.#running.size > 0
  }

  record(id: string, compaction: CompactionProgress, writeCut?: () => void): void {
    const thread = this.#thread
    const started = this.#running.get(id)
    const hasEnded = compaction.status !== 'running'
    if (started && hasEnded && !writeCut) {
      this.#running.delete(id)
      return thread.settle({ ...started, compaction })
    }
    const row: CompactionItem = { ...(started ?? newRow(id, thread.history.length)), compaction }
    thread.transaction(() => {
      writeCut?.()
      thread.history.update(row)
    })
    if (hasEnded) this.#running.delete(id)
    else this.#running.set(id, row)
    thread.show(row)
  }
}

function newRow(id: string, seq: number): Omit<CompactionItem, 'compaction'> {
  return { id, seq, role: 'compaction', text: '', tokens: 0, createdAt: new Date().toISOString() }
}
