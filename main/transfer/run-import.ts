import { PleatError } from '../../src/failures/failure.ts'
import { Malformed } from '../../src/formats/malformed.ts'
import type { ReadContext, SkipReason } from '../../src/formats/read-context.ts'
import { NoConversation, readConversations } from '../../src/formats/read-conversations.ts'
import { createPacer } from '../../src/pace.ts'
import type { ImportReport } from '../../src/protocol/transfer.ts'
import { type Source, Sources, unreadable } from './sources.ts'
import { stageArchive } from './stage-archive.ts'
import { stageChat, type Staged } from './stage-chat.ts'
import { Staging } from './staging.ts'
import type { TransferParts } from './transfer.ts'

const PROGRESS_EVERY_MS = 100

/** Imports all the files or, if anything fails, none. */
export async function runImport(
  parts: TransferParts,
  addFiles: (sources: Sources) => Promise<void>,
  closing: AbortSignal,
): Promise<ImportReport> {
  const run = new ImportRun(parts, closing)
  try {
    await addFiles(run.sources)
    return await run.finish()
  } catch (error) {
    throw error instanceof Malformed ? new PleatError('import-failed', error.describe()) : error
  } finally {
    await run.sources.close()
    // What cannot be erased now, on a full disk or while closing, stays hidden and goes at the next start.
    if (!closing.aborted) await run.staging.discard().catch(() => undefined)
  }
}

class ImportRun {
  readonly sources = new Sources((reason, count) => this.#skip(reason, count))
  readonly staging: Staging
  readonly #parts: TransferParts
  readonly #staged: Staged[] = []
  readonly #fruitful = new Set<string>()
  readonly #skipped: ImportReport['skipped'] = {}
  /** Bytes of JSON: in all, read, and read and stored. */
  readonly #bytes = { total: 0, read: 0, stored: 0 }
  #shown = { done: 0, at: performance.now() }

  constructor(parts: TransferParts, closing: AbortSignal) {
    this.#parts = parts
    const pace = parts.store.db.pacer(closing)
    this.staging = new Staging(parts.store, (share) => {
      this.#report(share)
      return pace()
    })
  }

  async finish(): Promise<ImportReport> {
    const { store, emit, reload } = this.#parts
    this.#bytes.total = this.sources.all.reduce((sum, source) => sum + source.size, 0)
    for (const source of this.sources.all) {
      try {
        await this.#read(source)
      } catch (error) {
        if (!(error instanceof NoConversation && source.optional)) throw unreadable(source.name, error)
        this.#skip('files without conversations')
      }
    }
    const empty = this.sources.firstEmpty(this.#fruitful)
    if (empty !== undefined) throw unreadable(empty, new NoConversation())

    for (const id of this.staging.publish()) reload(id)
    emit({ type: 'import', progress: { done: 1, conversations: this.#staged.length } })
    emit({ type: 'reset' })
    // The import has happened, so closing no longer stops it.
    const pace = createPacer()
    const conversations: ImportReport['conversations'] = []
    for (const { id, duplicate } of this.#staged) {
      const found = store.conversations.find(id)
      const items = found ? store.branches.history(found.branchId).length : 0
      if (found) conversations.push({ id, title: found.title, items, ...(duplicate && { duplicate }) })
      await pace()
    }
    return { conversations, skipped: this.#skipped }
  }

  async #read(source: Source): Promise<void> {
    const { staging } = this
    const context: ReadContext = {
      skip: (reason, count) => this.#skip(reason, count),
      pace: staging.pace,
      image: staging.imageReader(source.assets),
    }
    const before = this.#staged.length
    for await (const imported of readConversations(this.#textOf(source), context)) {
      if (imported.kind === 'archive') this.#staged.push(await stageArchive(imported, staging))
      else if (imported.nodes.length === 0) this.#skip('empty conversations')
      else this.#staged.push(await stageChat(imported, staging, await this.#parts.counter()))
      staging.forgetImages()
      await staging.store.items.indexer.finishLongItems()
      this.#bytes.stored = this.#bytes.read
    }
    if (this.#staged.length > before) this.#fruitful.add(source.given)
  }

  async *#textOf(source: Source): AsyncGenerator<string> {
    const decoder = new TextDecoder('utf-8', { fatal: true })
    for await (const piece of source.read()) {
      this.#bytes.read += piece.length
      yield decoder.decode(piece, { stream: true })
    }
    yield decoder.decode()
  }

  #skip(reason: SkipReason, count = 1): void {
    if (count > 0) this.#skipped[reason] = (this.#skipped[reason] ?? 0) + count
  }

  /** `share` is how much of the conversation in hand is stored. Reading it is a small part of the work. */
  #report(share = 0): void {
    const at = performance.now()
    if (at - this.#shown.at < PROGRESS_EVERY_MS) return
    const { total, read, stored } = this.#bytes
    const done = (stored + (read - stored) * (0.1 + 0.9 * share)) / Math.max(1, total)
    this.#shown = { done: Math.min(0.99, Math.max(done, this.#shown.done)), at }
    this.#parts.emit({
      type: 'import',
      progress: { done: this.#shown.done, conversations: this.#staged.length },
    })
  }
}
