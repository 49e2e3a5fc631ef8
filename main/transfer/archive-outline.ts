import { conversationSchema } from '../../src/formats/archive-schema.ts'
import { type ArchivedBranch, type ArchivedConversation, ownPassages } from '../../src/formats/archive.ts'
import type { Checkpoint } from '../../src/history/records.ts'
import { paragraphs } from '../../src/messages/fields.ts'
import type { Branch } from '../storage/branches.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Store } from '../storage/store.ts'
import { tiesOf } from './backup-ties.ts'
import { stillThere } from './stored-items.ts'

export interface OutlinedBranch extends Omit<ArchivedBranch, 'items' | 'checkpoints'> {
  branchId: number
  end: number
}

/** What an archive of a conversation holds, as of one moment, without the bulk. */
export function outlineOf(
  store: Store,
  id: string,
  forBackup: boolean,
): { conversations: ArchivedConversation[]; branches: OutlinedBranch[] } {
  // A side conversation that is exported alone becomes a full one.
  const family: StoredConversation[] = [{ ...store.conversations.get(id), side: undefined }]
  for (const member of family) family.push(...store.conversations.sidesOf(member.id))

  const own = new Map(
    family.flatMap((member) => store.branches.of(member.id)).map((branch) => [branch.id, branch]),
  )
  // A promoted conversation starts on branches of another. They come along as far as it refers to them.
  const borrowedUpTo = new Map<number, number>()
  const branches: Branch[] = [...own.values()]
  for (const { parentId, fork } of branches) {
    if (parentId === null || own.has(parentId)) continue
    if (!borrowedUpTo.has(parentId)) branches.push(store.branches.get(parentId)!)
    borrowedUpTo.set(parentId, Math.max(fork, borrowedUpTo.get(parentId) ?? 0))
  }
  branches.sort((a, b) => a.id - b.id)
  const positions = new Map(branches.map((branch, index) => [branch.id, index]))

  return {
    conversations: family.map((member) => ({
      ...archived(
        store,
        member,
        positions.get(forBackup ? store.branches.lastComplete(member) : member.branchId)!,
      ),
      ties: forBackup ? tiesOf(store, member) : undefined,
    })),
    branches: branches.map((branch) => {
      const history = store.branches.history(branch.id)
      const isOwn = own.has(branch.id)
      const end = borrowedUpTo.get(branch.id) ?? history.length
      const within = <Record extends { seq: number }>(records: Record[]): Record[] =>
        records.filter((record) => record.seq < end)
      const recall = isOwn ? history.recall() : undefined
      return {
        branchId: branch.id,
        end,
        conversationId: isOwn ? branch.conversationId! : id,
        parent: branch.parentId === null ? null : positions.get(branch.parentId)!,
        fork: branch.fork,
        borrowed: (forBackup && !isOwn) || undefined,
        pinMarks: within(store.pins.ownedBy(history.segments)).filter(
          (mark) => isOwn || mark.seq >= branch.fork,
        ),
        preparedId: isOwn ? history.prepared()?.id : undefined,
        recall: recall && !forBackup ? { ...recall, passages: ownPassages(recall.passages) } : recall,
        cuts: store.folds
          .cutsOn(branch.id)
          .filter((cut) => cut.foldedEnd <= end)
          .map((cut) => ({ ...cut, cards: within(cut.cards), pins: within(cut.pins) })),
      }
    }),
  }
}

/** Queued messages join the draft, so that restoring an archive sends nothing. */
function archived(store: Store, conversation: StoredConversation, shownBranch: number): ArchivedConversation {
  const queued = store.outbox.of(conversation.id)
  const fields = Object.entries(conversation).filter(([key]) => key in conversationSchema.shape)
  return {
    ...(Object.fromEntries(fields) as ArchivedConversation),
    draft: paragraphs([...queued.map((message) => message.text), store.conversations.draft(conversation.id)]),
    draftFiles: [
      ...queued.flatMap((message) => message.attachments ?? []),
      ...store.attachments.ofDraft(conversation.id),
    ],
    edits: store.conversations.edits(conversation.id),
    shownBranch,
  }
}

/** The chains that the branch's cuts name, oldest first, less what is already written. */
export function* checkpointsOf(
  { folds }: Store,
  { cuts, preparedId }: Pick<OutlinedBranch, 'cuts' | 'preparedId'>,
  written: Set<string>,
): Generator<Checkpoint> {
  for (const headId of [...cuts.map((cut) => cut.headId), preparedId]) {
    const chain: Checkpoint[] = []
    for (let id = headId; id !== undefined && !written.has(id); id = chain.at(-1)?.previousId) {
      chain.push(stillThere(folds.checkpoint(id)))
      written.add(id)
    }
    yield* chain.toReversed()
  }
}
