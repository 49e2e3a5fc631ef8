import type { CompactionItem, Item } from '../history/item.ts'
import { createMemoryIndex, type MemoryIndex } from '../history/search/memory-index.ts'
import { createPacer } from '../pace.ts'
import { fingerprint } from '../text/fingerprint.ts'
import type { HostTraits, Reading, ReadMessage } from './read-message.ts'
import { match, sizeOf } from './snapshot.ts'

/** Where an item came from. A compaction row has only a digest. */
export interface Origin extends Partial<HostTraits> {
  /** Stands for the content of this item and of all before it. */
  digest: string
  /** The place of its message, its own place among that message's items, and how many those are. */
  source?: { message: number; place: number; of: number }
}

/** A host's messages, read, counted and indexed once. It only grows, so any number of histories can share it. */
export class Transcript {
  readonly reading: Reading
  items: Item[] = []
  origins: Origin[] = []
  /** The positions of the items that hold a provider's own compaction. */
  providerSummaries: number[] = []
  /** About how many bytes of the host's text and files it holds on to. */
  size = 0
  #snapshot: unknown[] = []
  /** For each message, how long `items`, the snapshot and `size` were before it. */
  #starts: { item: number; snapshot: number; size: number; isItemless: boolean }[] = []
  #ids = new Set<string>()
  #index = createMemoryIndex()

  constructor(reading: Reading) {
    this.reading = reading
  }

  get messageCount(): number {
    return this.#starts.length
  }

  /** Stands for the content of all its items. */
  get digest(): string {
    return this.origins.at(-1)?.digest ?? ''
  }

  get index(): MemoryIndex {
    while (this.#index.addNext(this.items));
    return this.#index
  }

  /** Lets other work run meanwhile. The first search would otherwise index everything in one block. */
  async indexAhead(): Promise<void> {
    for (const pace = createPacer(); this.#index.addNext(this.items);) await pace()
  }

  /** The position of the first item of this message or a later one. */
  startOf(message: number): number {
    return this.#starts[message]?.item ?? this.items.length
  }

  isItemless(message: number): boolean {
    return this.#starts[message]!.isItemless
  }

  /** How many of the first messages are the ones that were read. */
  matching(messages: readonly unknown[]): number {
    const most = Math.min(messages.length, this.#starts.length)
    let same = 0
    for (let position = 0; same < most; same++) {
      position = match(messages[same], this.#snapshot, position)
      if (position < 0) break
    }
    return same
  }

  /** A transcript of the first messages. It takes the index along: this one makes another if it is still used. */
  fork(messageCount: number): Transcript {
    const { item, snapshot, size } = this.#starts[messageCount]!
    const fork = new Transcript(this.reading)
    fork.size = size
    fork.items = this.items.slice(0, item)
    fork.origins = this.origins.slice(0, item)
    fork.providerSummaries = this.providerSummaries.filter((seq) => seq < item)
    fork.#snapshot = this.#snapshot.slice(0, snapshot)
    fork.#starts = this.#starts.slice(0, messageCount)
    fork.#ids = new Set(fork.items.map(({ id }) => id))
    fork.#index = this.#index
    fork.#index.truncate(item)
    this.#index = createMemoryIndex()
    return fork
  }

  /** `beforeItem` may add the rows that belong before each item. */
  add({ snapshot, items }: ReadMessage, beforeItem: () => void): void {
    beforeItem()
    const start = { item: this.items.length, snapshot: this.#snapshot.length, size: this.size }
    const index = this.#starts.push({ ...start, isItemless: items.length === 0 }) - 1
    for (const entry of snapshot) {
      this.#snapshot.push(entry)
      this.size += sizeOf(entry)
    }
    for (const [place, { draft, tokens, traits, digest: own }] of items.entries()) {
      beforeItem()
      const seq = this.items.length
      const digest = fingerprint(`${this.digest} ${own}`)
      const hostId = draft.externalId && (place === 0 ? draft.externalId : `${draft.externalId}#${place}`)
      const id = hostId && !this.#ids.has(hostId) ? hostId : `${seq}:${digest}`
      const item: Item = { ...draft, id, seq, tokens }
      if (item.role === 'tool') item.toolName ||= this.#toolNameOf(item.callId)
      if (traits.providerSummaryTokens > 0) this.providerSummaries.push(seq)
      this.#ids.add(id)
      this.items.push(item)
      this.origins.push({ ...traits, digest, source: { message: index, place, of: items.length } })
    }
  }

  get rows(): CompactionItem[] {
    return this.items.filter((item) => item.role === 'compaction')
  }

  putRow(row: CompactionItem): void {
    this.origins[row.seq] ??= { digest: this.digest }
    this.items[row.seq] = row
  }

  #toolNameOf(callId: string): string {
    const round = this.items.findLast(({ role }) => role === 'assistant' || role === 'user')
    return (round?.role === 'assistant' && round.toolCalls?.find(({ id }) => id === callId)?.name) || 'tool'
  }
}
