import type { Item } from '../../src/history/item.ts'
import type { Range } from '../../src/history/ranges.ts'
import type { ItemSource, OtherConversations } from '../../src/history/search/other-conversations.ts'
import type { PassageIndex } from '../../src/history/search/passage-index.ts'
import { KEYS_PER_ITEM, type PassageKey, seqOf } from '../../src/history/search/passage-key.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import { itemKey, lastStarted, type Segment, segmentUpTo } from '../storage/item-key.ts'
import { allOf } from '../storage/search-index.ts'
import type { Store } from '../storage/store.ts'

/** A conversation that another may draw on, with the stretches of storage that its branch is made of. */
export interface Source {
  conversationId: string
  updatedAt: string
  segments: readonly Segment[]
}

const branchOf = ({ segments }: Source): number => segments.at(-1)!.branchId

interface Stretch extends Segment {
  source: Source
  /** Add it to a `seq` to get a position. */
  shift: number
}

/** Other conversations laid end to end as one history, so that recall reads them as it reads a branch. */
export class JoinedConversations implements OtherConversations {
  readonly length: number
  readonly #store: Store
  readonly #sources: readonly Source[]
  readonly #named = new Map<string, StoredConversation>()
  /** In the order of their keys, and without overlap. */
  readonly #stretches: Stretch[] = []

  /** Items that several sources share appear once, and those of `own` not at all. */
  constructor(store: Store, sources: readonly Source[], own: readonly Segment[]) {
    this.#store = store
    this.#sources = sources
    const covered = new Map(own.map(({ branchId, to }) => [branchId, to]))
    const parts = sources.flatMap((source) => source.segments.map((segment) => ({ segment, source })))
    let length = 0
    for (const { segment, source } of parts.toSorted((a, b) => a.segment.branchId - b.segment.branchId)) {
      const { branchId, to } = segment
      const from = covered.get(branchId) ?? segment.from
      if (from >= to) continue
      covered.set(branchId, to)
      this.#stretches.push({ branchId, from, to, source, shift: length - from })
      length += to - from
    }
    this.length = length
  }

  readonly index: PassageIndex = {
    find: (terms, range, limit) => {
      const stretches = this.#within(range)
      this.#store.items.indexNow(stretches)
      return this.#store.index
        .find(allOf(terms), stretches, limit)
        .map(({ branchId, key }) => this.#shifted(branchId, key))
    },
    opening: (position) => {
      const [stretch] = this.#within({ from: position, to: position + 1 })
      const key = stretch && this.#store.index.opening({ branchId: stretch.branchId, seq: stretch.from })
      return key === undefined ? undefined : this.#shifted(stretch!.branchId, key)
    },
  }

  read(from: number, to: number): Item[] {
    return this.#within({ from, to }).flatMap((stretch) =>
      this.#store.items
        .read(stretch.branchId, stretch.from, stretch.to)
        .map((item) => ({ ...item, seq: item.seq + stretch.shift })),
    )
  }

  newest(count: number): Range[] {
    const byUse = this.#stretches.toSorted(
      ({ source: a }, { source: b }) => Number(a.updatedAt > b.updatedAt) - Number(a.updatedAt < b.updatedAt),
    )
    const ranges: Range[] = []
    for (let left = count; left > 0 && byUse.length > 0;) {
      const { from, to, shift } = byUse.pop()!
      ranges.push({ from: Math.max(from, to - left) + shift, to: to + shift })
      left -= to - from
    }
    return ranges.toSorted((a, b) => a.from - b.from)
  }

  sourceOf(position: number): ItemSource {
    const { source, shift } = this.#stretches[this.#stretchAt(position)]!
    const { conversationId } = source
    const named = this.#named.get(conversationId) ?? this.#store.conversations.get(conversationId)
    this.#named.set(conversationId, named)
    return {
      conversationId,
      branchId: branchOf(source),
      title: named.title,
      isFile: named.hidden ?? false,
      seq: position - shift,
    }
  }

  positionOf(id: string | number, seq: number): number | undefined {
    const owner = this.#sources
      .filter((source) => (typeof id === 'string' ? source.conversationId : branchOf(source)) === id)
      .flatMap((source) => source.segments)
      .find(({ from, to }) => from <= seq && seq < to)
    const stretch = owner && this.#stretchHolding(owner.branchId, seq)
    return stretch && seq + stretch.shift
  }

  #shifted(branchId: number, key: PassageKey): PassageKey {
    return key + this.#stretchHolding(branchId, seqOf(key))!.shift * KEYS_PER_ITEM
  }

  #stretchHolding(branchId: number, seq: number): Stretch | undefined {
    const stretch = segmentUpTo(this.#stretches, itemKey(branchId, seq)) as Stretch | undefined
    return stretch?.branchId === branchId && seq < stretch.to ? stretch : undefined
  }

  #stretchAt(position: number): number {
    return lastStarted(this.#stretches, (stretch) => stretch.from + (stretch as Stretch).shift <= position)
  }

  #within({ from, to }: Range): readonly Stretch[] {
    if (from <= 0 && to >= this.length) return this.#stretches
    const parts = this.#stretches.slice(Math.max(0, this.#stretchAt(from)), this.#stretchAt(to - 1) + 1)
    // Only the two ends can stick out.
    for (const end of parts.length > 0 ? [0, parts.length - 1] : []) {
      const part = parts[end]!
      parts[end] = {
        ...part,
        from: Math.max(part.from, from - part.shift),
        to: Math.min(part.to, to - part.shift),
      }
    }
    return parts.filter((part) => part.from < part.to)
  }
}
