import { dayOf, isMessage, type Message, sliceOfBody } from '../../history/item.ts'
import type { Passage } from '../../history/passage.ts'
import { type Range, sizeOf, subtract, union } from '../../history/ranges.ts'
import { partOf, type PassageKey, seqOf } from '../../history/search/passage-key.ts'
import { type Passages, passagesOf } from '../../history/search/passages.ts'
import { memoize } from '../memoize.ts'
import type { RecallInput } from './recall-input.ts'

/** Estimates, to fill the room without rendering at every step. The result is counted for real. */
const TOKENS = { frame: 25, date: 10, excerpt: 6, handle: 5, note: 10, source: 14 }

/** The passages chosen so far, in groups that are sent whole or not at all, and the room that they take. */
export class Selection {
  readonly groups: Passage[][] = []
  spent = TOKENS.frame
  readonly #input: RecallInput
  readonly #taken: Map<number, readonly Range[]>
  readonly #days = new Set<string | undefined>([undefined])
  readonly #sources = new Set<string | undefined>([undefined])

  constructor(input: RecallInput) {
    this.#input = input
    this.#taken = new Map(input.held)
  }

  /** The message at a position, cut into passages. One with a large attachment is costly to read again. */
  readonly read = memoize((seq: number): (Passages & { item: Message }) | undefined => {
    const [item] = this.#input.history.read(seq, seq + 1)
    return item && isMessage(item) ? { ...passagesOf(item), item } : undefined
  })

  textOf(key: PassageKey): string {
    const passages = this.read(seqOf(key))
    if (!passages || partOf(key) >= passages.count) return ''
    const { from, to } = passages.at(partOf(key))
    return sliceOfBody(passages.item, from, to)
  }

  /** Whether the request or this selection has all of a passage already (R6). */
  holds({ seq, from, to }: Passage): boolean {
    const missing = subtract([{ from, to }], this.#taken.get(seq) ?? [])
    const item = this.read(seq)?.item
    return !item || missing.every((range) => !sliceOfBody(item, range.from, range.to).trim())
  }

  tokensOf(passage: Passage): number {
    const { item, length: whole, tokensPerCharacter } = this.read(passage.seq)!
    const length = sizeOf(subtract([passage], this.#taken.get(passage.seq) ?? []))
    const isInRun = [-1, 0, 1].some((step) => this.#taken.has(passage.seq + step))
    return (
      // A count has the overhead of a message in it, which is more than a speaker's tag.
      Math.max(1, Math.floor(length * tokensPerCharacter) - 1) +
      (passage.to - passage.from < whole ? TOKENS.excerpt : 0) +
      (this.#days.has(dayOf(item)) ? 0 : TOKENS.date) +
      (isInRun ? 0 : TOKENS.handle) +
      (passage.note ? TOKENS.note : 0) +
      (this.#sources.has(this.#sourceOf(passage)) ? 0 : TOKENS.source)
    )
  }

  /** Takes a passage with its corrections and the later words on any instruction in it, if all fit the room (W3, P3). */
  take(passage: Passage, corrections: readonly Passage[] = []): boolean {
    const laterWords = [passage, ...corrections].flatMap(this.#input.laterWords)
    const needed = [...corrections, ...laterWords].filter((one) => !this.holds(one))
    const group = [passage, ...needed]
    if (group.reduce((sum, one) => sum + this.tokensOf(one), this.spent) > this.#input.room) return false
    this.add(group)
    return true
  }

  add(group: readonly Passage[]): void {
    this.groups.push(group.filter((passage) => this.#add(passage)))
  }

  #sourceOf({ seq }: Passage): string | undefined {
    return this.#input.history.sourceOf(seq)?.conversationId
  }

  #add(passage: Passage): boolean {
    if (this.holds(passage)) return false
    this.spent += this.tokensOf(passage)
    this.#taken.set(passage.seq, union(this.#taken.get(passage.seq) ?? [], [passage]))
    this.#sources.add(this.#sourceOf(passage))
    this.#days.add(dayOf(this.read(passage.seq)!.item))
    return true
  }
}
