import { randomUUID } from 'node:crypto'
import {
  type Archive,
  type ArchivedBranch,
  type ArchivedConversation,
  soundWorks,
} from '../../src/formats/archive.ts'
import { type Item, isMessage } from '../../src/history/item.ts'
import type { PinMark } from '../../src/history/pin.ts'
import type { Checkpoint } from '../../src/history/records.ts'
import type { NewConversation } from '../storage/conversations.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import { copyKeyOf, foldsOf, keyOf, type Match, matchArchive } from './archive-match.ts'
import { stageDraft, stageSettings } from './archive-settings.ts'
import { stageProjectFiles, stageTies } from './backup-ties.ts'
import type { Staged, Staging } from './staging.ts'
import { asTitle } from './title.ts'

/** Restores an archive or, if its conversation is here, adds what that lacks. */
export async function stageArchive(archive: Archive, staging: Staging): Promise<Staged> {
  for (const { id } of archive.conversations) await staging.catchUp(id)
  if (archive.branches.some(({ borrowed }) => borrowed)) await staging.queue.flush()
  if (staging.store.conversations.find(archive.conversations[0]!.id)?.hidden)
    return stageProjectFiles(archive, staging)
  return new Restoration(archive, staging).run()
}

class Restoration {
  readonly #archive: Archive
  readonly #staging: Staging
  readonly #match: Match
  /** For each archived branch, a stored one that holds all its items. */
  readonly #homes: (number | undefined)[] = []
  /** The positions of the archived branches that got a new stored one. */
  readonly #written = new Set<number>()
  /** Checkpoints and cuts may be shared with a conversation that is here, so new ones get new ids. */
  readonly #foldIds = new Map<string, string | undefined>()
  readonly #unwritten = new Map<string | undefined, Checkpoint>()

  constructor(archive: Archive, staging: Staging) {
    this.#archive = archive
    this.#staging = staging
    this.#match = matchArchive(archive, staging)
    for (const fold of foldsOf(archive)) {
      const storedId = this.#match.folds.get(keyOf(fold))
      const id = storedId ?? randomUUID()
      this.#foldIds.set(fold.id, id)
      staging.restoredFolds.set(fold.id, id)
      if (!storedId && 'summary' in fold) this.#unwritten.set(fold.id, fold)
    }
  }

  async run(): Promise<Staged> {
    const { branches, conversations } = this.#archive
    const { queue, store } = this.#staging
    let added = 0
    for (const [index, branch] of branches.entries()) added += await this.#addBranch(index, branch)
    let changed = this.#written.size > 0
    for (const [index, branch] of branches.entries()) {
      // Only now, or each new branch would inherit a cut that the archive already lists for it.
      if (this.#written.has(index)) await queue.add(() => this.#writeFolds(branch, this.#home(index)))
      if (await this.#addPins(index, branch)) changed = true
    }
    for (const conversation of conversations) {
      const id = this.#match.ids.get(conversation.id)!
      this.#staging.restoredIds.set(conversation.id, id)
      const isHere = this.#match.held.has(conversation.id)
      if (await stageDraft(id, conversation, isHere, this.#staging)) changed = true
      if (isHere && stageSettings(id, conversation, this.#staging)) changed = true
      if (conversation.ties) stageTies(id, conversation.ties, isHere, this.#staging)
      const isPromoted = isHere && !conversation.side && store.conversations.get(id).side !== undefined
      if (this.#written.size > 0 || isPromoted) await queue.add(() => this.#show(id, conversation, isHere))
    }
    const rootId = conversations[0]!.id
    const outcome = !this.#match.held.has(rootId) ? 'new' : changed ? 'updated' : 'duplicate'
    const id = this.#match.ids.get(rootId)!
    return {
      id,
      added,
      outcome,
      isCopy: outcome === 'new' && id !== rootId && !!store.conversations.find(rootId),
    }
  }

  /** Returns how many messages it adds. */
  async #addBranch(index: number, branch: ArchivedBranch): Promise<number> {
    const { store, queue } = this.#staging
    const { held, shared } = this.#match
    const owners = held.get(branch.conversationId)?.owners ?? (branch.borrowed ? shared : undefined)
    const firstNew = branch.items.findIndex((item) => !owners?.has(item.id))
    const known = firstNew < 0 ? branch.items.length : firstNew
    const ownerId = owners?.get(branch.items[known - 1]?.id ?? '')
    const base = (): number | undefined => ownerId ?? this.#homes[branch.parent ?? -1]
    if (owners && firstNew < 0 && branch.cuts.every((cut) => this.#match.folds.has(keyOf(cut)))) {
      await queue.add(() => this.#setHome(index, base()))
      return 0
    }

    this.#written.add(index)
    await queue.add(() => {
      const baseId = base()
      const source = baseId
        ? {
            from: store.branches.history(baseId),
            at: branch.fork + known,
            itemsOnly: !held.has(branch.conversationId),
          }
        : undefined
      this.#setHome(index, this.#startBranch(branch.conversationId, source))
    })
    const items = branch.items.slice(known)
    for (const [position, item] of items.entries()) {
      this.#relink(item)
      await this.#staging.addItem(item, (rows) => store.items.add(this.#homes[index]!, item, rows))
      this.#staging.progress((index + position / items.length) / this.#archive.branches.length)
    }
    return items.filter(isMessage).length
  }

  #startBranch(archivedId: string, source: NewConversation['source']): number {
    const { branches, conversations } = this.#staging.store
    const { ids, held } = this.#match
    const id = ids.get(archivedId)!
    if (held.has(archivedId)) return this.#staging.addBranch(id, source)
    if (conversations.find(id)) return branches.create(id, source).branchId
    const archived = this.#archive.conversations.find((each) => each.id === archivedId)!
    const {
      draft: _draft,
      draftFiles: _files,
      shownBranch: _shown,
      ties: _ties,
      edits,
      side,
      ...fields
    } = archived
    for (const edit of edits ?? [])
      conversations.saveEdit(id, { ...edit, id: this.#foldId(edit.id) ?? edit.id })
    return this.#staging.create({
      ...fields,
      id,
      title: asTitle(fields.title, 2000),
      side: side && { ...side, parentId: ids.get(side.parentId)! },
      sourceKey: id !== archivedId && !side ? copyKeyOf(this.#archive) : fields.sourceKey,
      projectId: side && conversations.find(ids.get(side.parentId)!)?.projectId,
      source,
    }).branchId
  }

  #setHome(index: number, branchId: number | undefined): void {
    this.#homes[index] = branchId
    const {
      items: [first],
      borrowed,
    } = this.#archive.branches[index]!
    // A borrowed part may be shorter than the one that is known.
    if (first && branchId && (!borrowed || this.#written.has(index)))
      this.#staging.restoredBranches.set(first.id, branchId)
  }

  #home(index: number): SqliteHistory {
    return this.#staging.store.branches.history(this.#homes[index]!)
  }

  #relink(item: Item): void {
    if (item.role === 'compaction') item.compaction.cutId = this.#foldId(item.compaction.cutId)
    for (const source of (item.role === 'tool' && item.sources) || [])
      source.conversationId &&= this.#match.ids.get(source.conversationId) ?? source.conversationId
  }

  #foldId(archivedId: string | undefined): string | undefined {
    return archivedId && this.#foldIds.get(archivedId)
  }

  #writeFolds(branch: ArchivedBranch, history: SqliteHistory): void {
    for (const cut of branch.cuts) {
      this.#writeChain(cut.headId, history)
      const links = { headId: this.#foldId(cut.headId), undoToId: this.#foldId(cut.undoToId) }
      this.#staging.store.folds.addCut(history.branchId, { ...cut, id: this.#foldId(cut.id)!, ...links })
    }
    this.#writeChain(branch.preparedId, history)
    // Several branches can have prepared the same checkpoint (M6).
    const prepared = history.checkpoint(this.#foldId(branch.preparedId) ?? '')
    if (prepared) history.appendCheckpoint(prepared, history.revision, true)
    if (branch.recall) history.setRecall(branch.recall)
  }

  /** Writes a checkpoint and those before it, as far as they are not stored. */
  #writeChain(headId: string | undefined, history: SqliteHistory): void {
    const chain: Checkpoint[] = []
    for (let next = this.#unwritten.get(headId); next; next = this.#unwritten.get(next.previousId))
      chain.push(next)
    for (const checkpoint of chain.toReversed()) {
      const { id, previousId, firstQuickId, firstOutageId } = checkpoint
      const links = {
        id: this.#foldId(id)!,
        previousId: this.#foldId(previousId),
        firstQuickId: this.#foldId(firstQuickId),
        firstOutageId: this.#foldId(firstOutageId),
      }
      history.appendCheckpoint(
        { ...checkpoint, ...links, foldedWorks: soundWorks(checkpoint) },
        history.revision,
        false,
      )
      this.#unwritten.delete(id)
    }
  }

  /** Says whether any of them is new. */
  async #addPins(index: number, { conversationId, pinMarks, items }: ArchivedBranch): Promise<boolean> {
    const { queue, store } = this.#staging
    if (!this.#match.held.has(conversationId)) {
      // A branch that is shared has its marks already.
      for (const mark of this.#written.has(index) ? pinMarks : [])
        await queue.add(() => this.#home(index).setPinMark(mark.id, mark))
      return false
    }
    if (pinMarks.length > 0) await queue.flush()
    const id = this.#match.ids.get(conversationId)!
    // The home of an empty branch can be another conversation's, where a mark would mean something else.
    const history = (): SqliteHistory =>
      items.length > 0 ? this.#home(index) : store.branches.history(store.conversations.get(id).branchId)
    const isLacking = ({ id: markId, seq, itemId }: PinMark): boolean => {
      const [item] = history().read(seq, seq + 1)
      return (
        item?.id === itemId &&
        isMessage(item) &&
        !history()
          .pinMarks()
          .some((mark) => mark.id === markId)
      )
    }
    const marks = pinMarks.filter(isLacking)
    for (const mark of marks)
      this.#staging.onPublish(id, () => isLacking(mark) && history().setPinMark(mark.id, mark))
    return marks.length > 0
  }

  #show(
    id: string,
    { shownBranch, updatedAt, heldLocally, side }: ArchivedConversation,
    isHere: boolean,
  ): void {
    const { branches, conversations } = this.#staging.store
    const branchId = this.#written.has(shownBranch) ? this.#homes[shownBranch] : undefined
    if (isHere) {
      if (heldLocally) this.#staging.onPublish(id, () => conversations.update(id, { heldLocally }))
      const itemIds = new Set(this.#archive.branches.flatMap((branch) => branch.items.map((item) => item.id)))
      return this.#staging.endWith(id, {
        branchId,
        updatedAt,
        isFull: !side,
        isFromFile: (item) => itemIds.has(item.id),
      })
    }
    conversations.update(id, { branchId })
    branches.markShown(id, branchId!)
  }
}
