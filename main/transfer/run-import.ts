import { PleatError } from '../../src/failures/failure.ts'
import type { BackupSetup } from '../../src/formats/backup.ts'
import type { ReadContext, SkipReason } from '../../src/formats/read-context.ts'
import { NoConversation, readConversations } from '../../src/formats/read-conversations.ts'
import { Malformed } from '../../src/messages/malformed.ts'
import type { ImportedConversation } from '../../src/protocol/transfer.ts'
import { decoderFor } from '../attachments/text-decoder.ts'
import type { Job } from '../storage/job.ts'
import type { ImportCalls, ImportInput, ImportResult } from './import-job.ts'
import { reportOf, type Restored } from './import-report.ts'
import { ImportedFiles } from './imported-files.ts'
import { type Given, JSON_NAME, type Source, Sources, unreadable } from './sources.ts'
import { stageArchive } from './stage-archive.ts'
import { stageChat } from './stage-chat.ts'
import { type Staged, Staging } from './staging.ts'

const PROGRESS_EVERY_MS = 100

/** Imports all the files or, if anything fails, none. */
export async function runImport(job: Job<ImportCalls>, input: ImportInput): Promise<ImportResult> {
  const sources = new Sources()
  try {
    // A full disk or a crash of the worker may have kept an earlier import from clearing up.
    job.store.eraser.discardStaged()
    await sources.add(input.files)
    return await new ImportRun(job, sources).run(input)
  } catch (error) {
    throw error instanceof Malformed ? new PleatError('import-failed', error.describe()) : error
  } finally {
    await sources.close()
    job.store.eraser.discardStaged()
  }
}

class ImportRun {
  readonly #job: Job<ImportCalls>
  readonly #sources: Sources
  readonly #files: ImportedFiles
  readonly #staging: Staging
  readonly #staged: Staged[] = []
  readonly #setups: BackupSetup[] = []
  readonly #skipped = new Map<SkipReason, number>()
  /** Bytes of the sources: in all, read, and read and staged. */
  readonly #bytes = { total: 0, read: 0, staged: 0 }
  #shown = { done: 0, at: performance.now() }
  /** Whether another program's export is among the files. The rest may then be its companions. */
  #hasExport = false

  constructor(job: Job<ImportCalls>, sources: Sources) {
    this.#job = job
    this.#sources = sources
    this.#files = new ImportedFiles(sources.assets, (reason) => this.#skip(reason), job.signal)
    this.#staging = new Staging(job, this.#files, (share) => this.#showProgress(share))
    this.#bytes.total = sources.all.reduce((sum, source) => sum + source.size, 0)
  }

  async run({ files, projectId }: ImportInput): Promise<ImportResult> {
    const otherFiles = await this.#readAll(files)
    await this.#staging.queue.flush()
    // Projects come first, so that no crash leaves a conversation in one that is not there.
    const restored = await this.#restoreSetups()
    if (projectId) for (const { id } of this.#staged) this.#staging.putInProject(id, projectId)
    const changed = this.#staging.publish()
    const conversations = this.#staged.flatMap((staged) => this.#describe(staged) ?? [])
    return { changed, report: reportOf(conversations, this.#skipped, otherFiles, restored) }
  }

  async #restoreSetups(): Promise<Restored> {
    const { store, main } = this.#job
    const before = store.projects.all().length
    let waiting = 0
    for (const setup of this.#setups) waiting = await main.restoreSetup(setup)
    const copies = this.#staged.filter(({ isCopy }) => isCopy).length
    return { copies, projects: store.projects.all().length - before, waiting }
  }

  get #found(): number {
    return this.#staged.length + this.#setups.length
  }

  /** Returns the files that hold no conversation. */
  async #readAll(given: Given[]): Promise<string[]> {
    const fruitful = new Set<string>()
    const faults = new Map<string, unknown>()
    for (const source of this.#sources.all) {
      const before = this.#found
      try {
        await this.#read(source)
      } catch (cause) {
        const error = unreadable(source.name, cause)
        const isOtherKind =
          cause instanceof NoConversation || (error instanceof Malformed && !JSON_NAME.test(source.name))
        if (!isOtherKind || this.#found > before) throw error
        faults.set(source.name, error)
      }
      if (this.#found > before) fruitful.add(source.given)
    }
    const fruitless = this.#hasExport ? undefined : given.find(({ name }) => !fruitful.has(name))
    if (fruitless) throw faults.get(fruitless.name) ?? unreadable(fruitless.name, new NoConversation())
    const read = new Set(this.#sources.all.map((source) => source.given))
    const unread = given.flatMap(({ name }) => (read.has(name) ? [] : name))
    const assets = new Set(this.#sources.assets.values().map((asset) => asset.name))
    return [...faults.keys(), ...this.#sources.passedOver, ...unread].filter((name) => !assets.has(name))
  }

  async #read(source: Source): Promise<void> {
    const context: ReadContext = {
      skip: (reason, count) => this.#skip(reason, count),
      skipped: () => this.#skipped.values().reduce((sum, count) => sum + count, 0),
      file: (name, content) => this.#files.add(name, content),
      archivedContent: (id, base64) => this.#files.archived.set(id, Buffer.from(base64, 'base64')),
      archivedFile: (file) => this.#files.addArchived(file),
    }
    let isBackup = false
    for await (const imported of readConversations(this.#textOf(source), context)) {
      if (imported.kind === 'backup') {
        isBackup = true
        this.#setups.push(imported.setup)
      } else if (imported.kind === 'archive') {
        if (!isBackup) for (const conversation of imported.conversations) conversation.ties = undefined
        this.#staged.push(await stageArchive(imported, this.#staging))
      } else if (imported.nodes.length === 0) this.#skip('empty conversations')
      else {
        this.#staged.push(await stageChat(imported, this.#staging))
        this.#hasExport ||= imported.sourceId !== undefined
      }
      this.#files.forget()
      this.#bytes.staged = this.#bytes.read
    }
  }

  async *#textOf(source: Source): AsyncGenerator<string> {
    let decoder
    for await (const piece of source.read()) {
      this.#job.signal.throwIfAborted()
      this.#bytes.read += piece.length
      this.#showProgress(0)
      yield (decoder ??= decoderFor(piece)).decode(piece, { stream: true })
    }
    if (decoder) yield decoder.decode()
  }

  #describe({ id, added, outcome }: Staged): ImportedConversation | undefined {
    const { conversations, branches } = this.#job.store
    const found = conversations.find(id)
    if (!found || found.hidden) return undefined
    const items = branches.history(found.branchId).length
    return { id, title: found.title, items, added, ...(outcome !== 'new' && { [outcome]: true }) }
  }

  #skip(reason: SkipReason, count = 1): void {
    if (count > 0) this.#skipped.set(reason, (this.#skipped.get(reason) ?? 0) + count)
  }

  /** `share` is how much of the conversation in hand is staged. Reading it is a small part of the work. */
  #showProgress(share: number): void {
    const at = performance.now()
    if (at - this.#shown.at < PROGRESS_EVERY_MS) return
    const { total, read, staged } = this.#bytes
    const done = (staged + (read - staged) * (0.1 + 0.9 * share)) / Math.max(1, total)
    this.#shown = { done: Math.min(0.99, Math.max(done, this.#shown.done)), at }
    void this.#job.main.progress({ done: this.#shown.done, conversations: this.#staged.length })
  }
}
