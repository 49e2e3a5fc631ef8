import { gapAfter } from '../../src/compaction/plan/gap.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { ToolItem } from '../../src/history/item.ts'
import { endOf } from '../../src/history/ranges.ts'
import { newestUserItem } from '../../src/history/turns.ts'
import type { Branch } from '../storage/branches.ts'
import type { BranchGap, StoredConversation } from '../storage/conversations.ts'
import type { Placed } from '../storage/item-key.ts'
import type { Store } from '../storage/store.ts'
import type { CommandContext } from './open-conversations.ts'

const REMOVED = '(What this call returned has since been removed.)'

/**
 * Takes text out of every conversation that holds it, or a copy that a history tool made of it (H5). It leaves a blank
 * for each of `items` and empties `copies`, in one transaction.
 */
export function erase(
  { store, conversations, count, options }: CommandContext,
  { items = [], copies = [] }: { items?: readonly Placed[]; copies?: readonly Placed[] },
): void {
  const holders = holdersOf(store, items)
  const losingTitle = holders.filter((id) =>
    items.some(({ item }) => item.id === store.conversations.get(id).titleItemId),
  )
  // A result that quotes another conversation names it by its title, which was once made from its first message.
  const openings = items.filter(
    ({ branchId, item }) =>
      item.role === 'user' && !newestUserItem(store.branches.history(branchId), item.seq),
  )
  const named = store.items.copiesOf({ conversationIds: [...losingTitle, ...holdersOf(store, openings)] })
  const allCopies = withCopies(store, items, [...copies, ...named])
  const erased = [...items, ...allCopies].map(({ item }) => item)
  const from = erased.reduce((first, { seq }) => Math.min(first, seq), Infinity)
  const affected = [...branchesHolding(store, [...items, ...allCopies])].map(([id, branches]) => {
    const { transcript, compaction } = conversations.get(id)
    return { transcript, compaction, folds: foldsToRestore(store, transcript.conversation, branches, from) }
  })

  store.transaction(() => {
    for (const { branchId, item } of items) store.eraser.eraseItems(store.branches.history(branchId), [item])
    for (const { branchId, item } of allCopies) {
      const { id, seq, role, callId, toolName, createdAt } = item as ToolItem
      const emptied = { id, seq, role, callId, toolName, createdAt, text: REMOVED, sources: [] }
      store.eraser.replaceItem(branchId, { ...emptied, tokens: countMessage(emptied, count) })
    }
    // A provider's error can quote the message. A turn that is running has none yet.
    for (const id of holders.filter((each) => conversations.get(each).lane.running !== 'turn'))
      store.conversations.update(id, { lastSentId: undefined, lastTurn: undefined })
    for (const id of losingTitle) store.conversations.update(id, { title: '', titleItemId: undefined })
    for (const { transcript, folds } of affected) {
      const gaps = folds.map(({ branchIds, gap }) => {
        const history = store.branches.history(branchIds[0]!)
        return { branchIds, gap: gapAfter({ history, policy: options }, gap, erased) }
      })
      store.conversations.update(transcript.id, { gaps })
    }
  })
  for (const { transcript, compaction } of affected) {
    transcript.reload()
    compaction.coverGaps()
  }
}

/** The conversations that have any of these items on a branch. */
export function holdersOf(store: Store, items: readonly Placed[]): string[] {
  return [...branchesHolding(store, items).keys()]
}

/** By conversation. */
function branchesHolding(store: Store, items: readonly Placed[]): Map<string, Branch[]> {
  const branches = items
    .flatMap(({ branchId, item }) => store.branches.holding(branchId, item.seq))
    .filter(({ conversationId }) => conversationId !== null && !store.conversations.isStaged(conversationId))
  return Map.groupBy(branches, ({ conversationId }) => conversationId!)
}

/** Folds that a deletion at `from` must not undo: the one on show, and any that the user has corrected. */
function foldsToRestore(
  store: Store,
  conversation: StoredConversation,
  branches: Branch[],
  from: number,
): BranchGap[] {
  const { gaps = [], branchId: shownId } = conversation
  const uncovered = new Set(gaps.flatMap(({ branchIds }) => branchIds))
  const others = new Set(branches.map(({ id }) => id).filter((id) => !uncovered.has(id)))
  const folds = [...Map.groupBy(others, (id) => store.folds.newestCut(id)?.headId)].flatMap(
    ([headId, ids]) => {
      const head = headId === undefined ? undefined : store.folds.checkpoint(headId)
      const branchIds = ids.filter((id) => id === shownId || head?.userRecords.length)
      return head && endOf(head.folded) > from && branchIds.length > 0 ? { branchIds, gap: head } : []
    },
  )
  return [...gaps, ...folds]
}

/** A copy can be read, and so copied, in its turn. */
function withCopies(store: Store, items: readonly Placed[], known: readonly Placed[]): Placed[] {
  const copies = new Map(known.map((copy) => [copy.item.id, copy]))
  const erased = new Set(items.map(({ item }) => item.id))
  for (let sources = [...items, ...known]; sources.length > 0;) {
    const earlier = sources
    sources = store.items
      .copiesOf({ itemIds: earlier.map(({ item }) => item.id) })
      .filter(
        (copy) => !copies.has(copy.item.id) && !erased.has(copy.item.id) && mayQuote(store, copy, earlier),
      )
    for (const copy of sources) copies.set(copy.item.id, copy)
  }
  return [...copies.values()]
}

/** A result that does not record its sources may quote anything before it on its branch. */
function mayQuote(store: Store, { branchId, item }: Placed, sources: readonly Placed[]): boolean {
  if (item.role === 'tool' && item.sources) return true
  const history = store.branches.history(branchId)
  return sources.some(
    (source) => source.item.seq < item.seq && history.ownerOf(source.item.seq) === source.branchId,
  )
}
