import { inForce } from '../../src/context/request-context.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { Item, ToolItem } from '../../src/history/item.ts'
import { newestUserItem } from '../../src/history/turns.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { Branch } from '../storage/branches.ts'
import type { Placed } from '../storage/item-key.ts'
import type { Store } from '../storage/store.ts'
import type { OpenConversations } from './open-conversations.ts'

const REMOVED = '(What this call returned has since been removed.)'

/** Takes text out of every conversation that holds it, or a copy that a history tool made of it (H5). */
export class Erasure {
  readonly #conversations: OpenConversations
  readonly #store: Store
  readonly #count: TokenCounter

  constructor(conversations: OpenConversations, { store, count }: { store: Store; count: TokenCounter }) {
    this.#conversations = conversations
    this.#store = store
    this.#count = count
  }

  /** The conversations that have any of these items on a branch. */
  holdersOf(items: readonly Placed[]): string[] {
    return this.#conversationsOf(this.#branchesHolding(items))
  }

  /** Leaves a blank for each of `items` and empties `copies`, in one transaction with `alongside`. */
  erase(
    { items = [], copies = [] }: { items?: readonly Placed[]; copies?: readonly Placed[] },
    alongside?: () => void,
  ): void {
    const store = this.#store
    const losingTitle = this.holdersOf(items).filter((id) =>
      items.some(({ item }) => item.id === store.conversations.get(id).titleItemId),
    )
    // A result that quotes another conversation names it by its title, which was once made from its first message.
    const openings = items.filter(
      ({ branchId, item }) =>
        item.role === 'user' && !newestUserItem(store.branches.history(branchId), item.seq),
    )
    const named = store.items.copiesOf({ conversationIds: [...losingTitle, ...this.holdersOf(openings)] })
    const allCopies = this.#withCopies(items, [...copies, ...named])
    const erased = [...items, ...allCopies].map(({ item }) => item)
    const branches = this.#branchesHolding([...items, ...allCopies])
    const branchIds = new Set(branches.map(({ id }) => id))
    const affected = this.#conversationsOf(branches).map((id) => this.#conversations.get(id))
    const showing = affected
      .filter(({ transcript }) => branchIds.has(transcript.history.branchId))
      .map((conversation) => ({ conversation, head: inForce(conversation.transcript.history).head }))

    store.transaction(() => {
      for (const { branchId, item } of items)
        store.eraser.eraseItems(store.branches.history(branchId), [item])
      for (const { branchId, item } of allCopies)
        store.eraser.replaceItem(branchId, this.#emptied(item as ToolItem))
      for (const id of losingTitle) this.#conversations.update(id, { title: '', titleItemId: undefined })
      alongside?.()
    })
    for (const { conversation, head } of showing) {
      const { transcript, lane, compaction } = conversation
      const { branchId } = transcript.history
      transcript.reload()
      // If this is stopped, the gap is folded when the next request needs it.
      lane.start({ kind: 'compaction' }, async (signal) => {
        if (transcript.history.branchId === branchId)
          await compaction.compactor.coverErasure({ head, erased }, signal)
      })
    }
  }

  /** A copy can be read, and so copied, in its turn. */
  #withCopies(items: readonly Placed[], known: readonly Placed[]): Placed[] {
    const seen = new Set([...items, ...known].map(({ item }) => item.id))
    const copies = [...new Map(known.map((copy) => [copy.item.id, copy])).values()]
    for (let sources = [...items, ...known]; sources.length > 0; copies.push(...sources)) {
      const earlier = sources
      sources = this.#store.items
        .copiesOf({ itemIds: earlier.map(({ item }) => item.id) })
        .filter((copy) => !seen.has(copy.item.id) && this.#mayQuote(copy, earlier))
      for (const { item } of sources) seen.add(item.id)
    }
    return copies
  }

  /** A result that does not record its sources may quote anything before it on its branch. */
  #mayQuote({ branchId, item }: Placed, sources: readonly Placed[]): boolean {
    if (item.role === 'tool' && item.sources) return true
    const history = this.#store.branches.history(branchId)
    return sources.some(
      (source) => source.item.seq < item.seq && history.ownerOf(source.item.seq) === source.branchId,
    )
  }

  #emptied({ id, seq, role, callId, toolName, createdAt }: ToolItem): Item {
    const result = { role, callId, toolName, createdAt, text: REMOVED, sources: [] }
    return { ...result, id, seq, tokens: countMessage(result, this.#count) }
  }

  #branchesHolding(items: readonly Placed[]): Branch[] {
    return items.flatMap(({ branchId, item }) => this.#store.branches.holding(branchId, item.seq))
  }

  #conversationsOf(branches: readonly Branch[]): string[] {
    const ids = new Set(branches.flatMap((branch) => branch.conversationId ?? []))
    return [...ids].filter((id) => !this.#store.conversations.isStaged(id))
  }
}
