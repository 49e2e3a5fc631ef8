import type { ReadonlyHistory } from '../../history/history.ts'
import type { Item } from '../../history/item.ts'
import type { Passage } from '../../history/passage.ts'
import type { ItemSource, OtherConversations } from '../../history/search/other-conversations.ts'
import type { PassageIndex } from '../../history/search/passage-index.ts'
import { KEYS_PER_ITEM } from '../../history/search/passage-key.ts'
import { handleOf, seqOfHandle } from '../cards/card.ts'
import { memoize } from '../memoize.ts'

type Branch = Pick<ReadonlyHistory, 'read' | 'index' | 'length'>

/**
 * All that recall can reach, as one history: the other conversations of a project, and after them this branch. Inside
 * recall a `seq` is a position in this line. Outside a project the two are the same. Positions follow time only within
 * one conversation: conversations overlap, and an export lists the newest first.
 */
export class Reach {
  /** The position of the branch's first item. */
  readonly start: number
  readonly index: PassageIndex
  readonly #branch: Branch
  readonly #others: OtherConversations | undefined
  /** Not a number for an item without a date. */
  readonly #timeAt = memoize((position: number) =>
    Date.parse(this.read(position, position + 1)[0]?.createdAt ?? ''),
  )

  constructor(branch: Branch, others?: OtherConversations) {
    const start = (this.start = others?.length ?? 0)
    const shift = start * KEYS_PER_ITEM
    this.#branch = branch
    this.#others = others
    this.index = !others
      ? branch.index
      : {
          find(terms, { from, to }, limit) {
            const inBranch = { from: Math.max(0, from - start), to: to - start }
            const own = to > start ? branch.index.find(terms, inBranch, limit).map((key) => key + shift) : []
            if (from >= start || own.length >= limit) return own
            return own.concat(others.index.find(terms, { from, to: Math.min(start, to) }, limit - own.length))
          },
          opening(position) {
            const key =
              position < start ? others.index.opening(position) : branch.index.opening(position - start)
            return key === undefined || position < start ? key : key + shift
          },
        }
  }

  get length(): number {
    return this.start + this.#branch.length
  }

  read(from: number, to: number): Item[] {
    const { start } = this
    if (start === 0) return this.#branch.read(from, to)
    const before =
      from < Math.min(start, to) ? this.#others!.read(Math.max(0, from), Math.min(start, to)) : []
    const own = to > start ? this.#branch.read(Math.max(0, from - start), to - start) : []
    return [...before, ...own.map((item) => this.fromBranch(item))]
  }

  /** Something of the branch, at its position here. */
  fromBranch<Placed extends { seq: number }>(placed: Placed): Placed {
    return this.start === 0 ? placed : { ...placed, seq: placed.seq + this.start }
  }

  /** Nothing for an item of the branch. */
  sourceOf(position: number): ItemSource | undefined {
    return position < this.start ? this.#others!.sourceOf(position) : undefined
  }

  /** Whether two positions are in one conversation. */
  areTogether(a: number, b: number): boolean {
    return this.sourceOf(a)?.conversationId === this.sourceOf(b)?.conversationId
  }

  /** Below zero if the item at `a` was written first. The branch's own count as the newest. */
  compare(a: number, b: number): number {
    if (a >= this.start || b >= this.start || this.areTogether(a, b)) return a - b
    return this.#timeAt(a) - this.#timeAt(b) || a - b
  }

  inOrder<Placed extends { seq: number }>(placed: readonly Placed[]): Placed[] {
    return placed.toSorted((a, b) => this.compare(a.seq, b.seq))
  }

  /** The lowest position of an item that may have been written after this one. */
  earliestAfter(position: number): number {
    return position < this.start ? 0 : position
  }

  /** A passage as it is stored and shown: by its own conversation, which it names (J2). */
  toStored(passage: Passage): Passage {
    const source = this.sourceOf(passage.seq)
    if (!source) return { ...passage, seq: passage.seq - this.start }
    const { seq, conversationId, title, isFile } = source
    const createdAt = this.read(passage.seq, passage.seq + 1)[0]?.createdAt
    return {
      ...passage,
      seq,
      conversationId,
      title,
      ...(createdAt && { createdAt }),
      ...(isFile && { isFile }),
    }
  }

  /** Nothing if its conversation is out of reach by now (J3). */
  fromStored(passage: Passage): Passage | undefined {
    if (passage.conversationId === undefined) return this.fromBranch(passage)
    const seq = this.#others?.positionOf(passage.conversationId, passage.seq)
    return seq === undefined ? undefined : { ...passage, seq }
  }

  /** A handle is used in later turns, when positions have moved, so it names a branch and a place on it. */
  handleOf(position: number): string {
    const source = this.sourceOf(position)
    return source ? `other-${source.branchId}-${source.seq}` : handleOf(position - this.start)
  }

  positionOfHandle(handle: string): number | undefined {
    const other = /^\s*other-(\d{1,9})-(\d{1,9})\s*$/.exec(handle)
    if (other) return this.#others?.positionOf(Number(other[1]), Number(other[2]))
    const seq = seqOfHandle(handle)
    return seq === undefined ? undefined : seq + this.start
  }
}
