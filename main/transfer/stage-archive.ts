import { randomUUID } from 'node:crypto'
import type { Archive, ArchivedBranch } from '../../src/formats/archive.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import type { Store } from '../storage/store.ts'
import { outlineOf } from './archive-outline.ts'
import type { Staged } from './stage-chat.ts'
import type { Staging } from './staging.ts'
import { asTitle } from './title.ts'

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/

/** Restores an archive. Beside an original that lacks part of it, it becomes a copy. */
export async function stageArchive(archive: Archive, staging: Staging): Promise<Staged> {
  const { conversations, branches, items, folds } = staging.store
  const originalId = archive.conversations[0]!.id
  const copyKey = `archive:${originalId}`
  const earlier = [conversations.find(originalId), ...conversations.findBySource(copyKey)].find(
    (candidate) => candidate && holdsAll(staging.store, candidate.id, archive),
  )
  if (earlier) return { id: earlier.id, duplicate: true }

  // Checkpoints and cuts can be shared with a conversation that is here, so they always get new ids.
  const newIds = new Map<string, string>()
  const renew = <Id extends string | undefined>(id: Id): Id => {
    if (id !== undefined && !newIds.has(id)) newIds.set(id, randomUUID())
    return (id && newIds.get(id)) as Id
  }
  for (const { id } of archive.conversations) if (UUID.test(id) && !conversations.find(id)) newIds.set(id, id)
  const isCopy = renew(originalId) !== originalId
  const histories: SqliteHistory[] = []

  function startBranch({ conversationId, parent, fork }: ArchivedBranch): SqliteHistory {
    const source = parent === null ? undefined : { from: histories[parent]!, at: fork }
    const id = renew(conversationId)
    if (conversations.find(id)) return branches.create(id, source)
    const {
      draft,
      shownBranch: _,
      side,
      ...fields
    } = archive.conversations.find((each) => each.id === conversationId)!
    const sourceKey = isCopy && !side ? copyKey : fields.sourceKey
    const created = staging.create({
      ...fields,
      id,
      title: asTitle(fields.title, 2000),
      side: side && { ...side, parentId: renew(side.parentId) },
      sourceKey,
      source,
    })
    conversations.saveDraft(id, draft)
    return branches.history(created.branchId)
  }

  function* writeFolds(branch: ArchivedBranch, history: SqliteHistory): Generator<void> {
    for (const checkpoint of branch.checkpoints) {
      const { id, previousId, firstQuickId, firstOutageId } = checkpoint
      const links = {
        previousId: renew(previousId),
        firstQuickId: renew(firstQuickId),
        firstOutageId: renew(firstOutageId),
      }
      yield void history.appendCheckpoint(
        { ...checkpoint, id: renew(id), ...links },
        history.revision,
        id === branch.preparedId,
      )
    }
    for (const cut of branch.cuts) {
      yield folds.addCut(history.branchId, {
        ...cut,
        id: renew(cut.id),
        headId: renew(cut.headId),
        undoToId: renew(cut.undoToId),
      })
    }
    for (const mark of branch.pinMarks) yield history.setPinMark(mark.id, mark)
    if (branch.recall) history.setRecall(branch.recall)
  }

  function* write(): Generator<void> {
    for (const branch of archive.branches) {
      const history = startBranch(branch)
      yield void histories.push(history)
      for (const item of branch.items) {
        if (item.role === 'compaction') item.compaction.cutId = renew(item.compaction.cutId)
        yield items.put(history.branchId, item)
      }
    }
    // Only now, or each new branch would inherit a cut that the archive already lists for it.
    for (const [index, branch] of archive.branches.entries()) yield* writeFolds(branch, histories[index]!)
    for (const { id, shownBranch } of archive.conversations) {
      const { branchId } = histories[shownBranch]!
      conversations.update(renew(id), { branchId })
      yield branches.markShown(renew(id), branchId)
    }
  }

  for (const branch of archive.branches) await staging.saveLongTextsOf(branch.items)
  await staging.write(
    write(),
    archive.branches.reduce((sum, branch) => sum + branch.items.length, 0),
  )
  for (const branch of archive.branches) await staging.saveImagesOf(branch.items)
  return { id: renew(originalId), duplicate: false }
}

/** Whether a stored conversation is the archived one, or has only been added to since. */
function holdsAll(store: Store, conversationId: string, archive: Archive): boolean {
  const stored = outlineOf(store, conversationId).branches
  return archive.branches.every(({ fork, items, cuts, pinMarks }, index) => {
    const branch = stored[index]
    const end = fork + items.length
    if (branch?.fork !== fork || branch.end < end || branch.cuts.length < cuts.length) return false
    const pinned = new Set(branch.pinMarks.map((mark) => mark.id))
    return (
      pinMarks.every((mark) => pinned.has(mark.id)) &&
      (items.length === 0 || branch.history.read(end - 1, end)[0]?.id === items.at(-1)?.id) &&
      // An erased message counts no tokens.
      branch.history.tokens(fork, end) === items.reduce((sum, item) => sum + item.tokens, 0)
    )
  })
}
