import { readDate } from '../formats/dates.ts'
import { bodyOf, type CompactionItem, type Item, type MessageDraft } from '../history/item.ts'
import { createMemoryIndex, type MemoryIndex } from '../history/search/memory-index.ts'
import { fieldsOf } from '../messages/fields.ts'
import type { MessageFormat } from '../messages/format.ts'
import { at } from '../messages/malformed.ts'
import type { TokenCounter } from '../text/counter.ts'
import { fingerprint } from '../text/fingerprint.ts'
import { type HostTraits, toHostItem } from './host-item.ts'
import { match, record, sizeOf } from './snapshot.ts'

/** A message's own id and date. */
export interface Identity {
  id?: string | number
  createdAt?: string | number | Date
}

/** All that decides which items a message becomes. */
export interface Reading {
  format: MessageFormat
  count: TokenCounter
  /** With it, a user's item has the date on which it was sent. */
  timeZone?: string
}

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
  #index: { index: MemoryIndex; reader: { items: Item[] } } | undefined

  constructor(reading: Reading) {
    this.reading = reading
  }

  get messageCount(): number {
    return this.#starts.length
  }

  get index(): MemoryIndex {
    if (this.#index) return this.#index.index
    const reader = {
      items: this.items,
      get length() {
        return reader.items.length
      },
      read: (from: number, to: number): Item[] => reader.items.slice(from, to),
    }
    return (this.#index = { index: createMemoryIndex(reader), reader }).index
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
    this.#index = undefined
    if (fork.#index) fork.#index.reader.items = fork.items
    fork.#index?.index.truncate(item)
    return fork
  }

  /** Throws `Malformed`, and then adds nothing. `beforeItem` may add the rows that belong before each item. */
  add(message: unknown, identity: Identity, beforeItem: () => void): void {
    const { format, count, timeZone } = this.reading
    const snapshot: unknown[] = []
    record(message, snapshot)
    const items = format.read(message).map((item) => toHostItem(item, format, count))
    const createdAt = dateOf(identity)
    const externalId = identity.id === undefined ? undefined : String(identity.id)

    beforeItem()
    const start = { item: this.items.length, snapshot: this.#snapshot.length, size: this.size }
    const index = this.#starts.push({ ...start, isItemless: items.length === 0 }) - 1
    for (const entry of snapshot) {
      this.#snapshot.push(entry)
      this.size += sizeOf(entry)
    }
    for (const [place, { draft, tokens, traits }] of items.entries()) {
      beforeItem()
      const seq = this.items.length
      const digest = fingerprint(`${this.origins.at(-1)?.digest ?? ''} ${contentOf(draft)}`)
      const own = externalId && (place === 0 ? externalId : `${externalId}#${place}`)
      const id = own && !this.#ids.has(own) ? own : `${seq}:${digest}`
      const item: Item = { ...draft, id, seq, tokens, createdAt, externalId }
      if (item.role === 'tool') item.toolName ||= this.#toolNameOf(item.callId)
      if (item.role === 'user' && timeZone && createdAt) item.today = dayIn(timeZone, createdAt)
      if (traits.providerSummaryTokens > 0) this.providerSummaries.push(seq)
      this.#ids.add(id)
      this.items.push(item)
      this.origins.push({ ...traits, digest, source: { message: index, place, of: items.length } })
    }
  }

  addRow(row: CompactionItem): void {
    this.items.push(row)
    this.origins.push({ digest: this.origins.at(-1)?.digest ?? '' })
  }

  #toolNameOf(callId: string): string {
    const round = this.items.findLast(({ role }) => role === 'assistant' || role === 'user')
    return (round?.role === 'assistant' && round.toolCalls?.find(({ id }) => id === callId)?.name) || 'tool'
  }
}

export function defaultIdentity(message: unknown): Identity {
  const { id, createdAt, metadata } = fieldsOf(message)
  return { id, createdAt: createdAt ?? fieldsOf(metadata).createdAt } as Identity
}

function dateOf({ createdAt }: Identity): string | undefined {
  try {
    return readDate(createdAt instanceof Date ? createdAt.getTime() : createdAt)
  } catch (error) {
    throw at('createdAt', error)
  }
}

/** What a summary can depend on. Reasoning and cache marks are left out, since clients drop and move them. */
function contentOf(draft: MessageDraft): string {
  const sizes = draft.role === 'user' ? draft.attachments?.map((file) => file.bytes).join() : undefined
  return `${draft.role} ${sizes ?? ''} ${bodyOf(draft)}`
}

function dayIn(timeZone: string, instant: string): string {
  // Swedish spells a date as ISO does.
  return new Date(instant).toLocaleDateString('sv', { timeZone })
}
