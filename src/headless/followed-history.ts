import type { ModelMessage } from 'ai'
import { PleatError } from '../failures/failure.ts'
import { ArrayHistory } from '../history/array-history.ts'
import type { CompactionItem, CompactionProgress } from '../history/item.ts'
import { type Fields, fieldsOf, paragraphs } from '../messages/fields.ts'
import { at, Malformed, quoted } from '../messages/malformed.ts'
import { restoreCheckpoints, restoreRecords, saveRecords } from './records.ts'
import { migrateRecords } from './released-state.ts'
import type { CompactorState, Records } from './state.ts'
import type { Identity, Transcript } from './transcript.ts'

/** A history that follows a host's list of messages, whatever the host does to it. */
export class FollowedHistory {
  transcript: Transcript
  history = this.#newHistory()
  /** The leading system messages. They are no items, since hosts change them from turn to turn. */
  system: { messages: readonly Fields[]; text: string } = { messages: [], text: '' }
  /** The other messages, as last given. */
  messages: readonly Fields[] = []
  readonly #identify: (message: never, index: number) => Identity
  /** Until the first messages come, there is nothing to check it against. */
  #unopened: CompactorState | undefined
  #rows = new Map<string, CompactionItem>()

  constructor(
    transcript: Transcript,
    state: CompactorState | undefined,
    identify: (message: never, index: number) => Identity,
  ) {
    this.transcript = transcript
    this.#unopened = state
    this.#identify = identify
  }

  /** Says whether `history` is now another one, as it is after anything but an append. */
  follow(given: readonly Fields[]): boolean {
    if (!Array.isArray(given))
      throw new PleatError('invalid-input', `The messages must be a list, but are ${quoted(given)}.`)
    const system = this.#readSystem(given)
    const messages = given.slice(system.messages.length)
    const same = this.transcript.matching(messages)
    const saved = this.#unopened ?? (same < this.messages.length ? this.records() : undefined)
    const transcript = same < this.transcript.messageCount ? this.transcript.fork(same) : this.transcript
    const known = saved && 'rows' in saved ? saved : undefined
    this.#extend(transcript, messages, system.messages.length, known)

    Object.assign(this, { transcript, system, messages })
    if (saved) this.history = this.#newHistory()
    for (const item of transcript.items.slice(this.history.length)) this.history.appendPlaced(item)
    if (!saved) return false

    const records =
      'rows' in saved
        ? saved
        : migrateRecords(saved, given as ModelMessage[], transcript.origins, system.messages.length)
    restoreRecords(this.history, transcript.origins, records)
    const rows = records.rows.filter(({ id, seq }) => transcript.items[seq]?.id === id)
    this.#rows = new Map(rows.map((row) => [row.id, row]))
    this.#unopened = undefined
    return true
  }

  /** The index, in the host's list, of the message that the item at `seq` came from, or that a row follows. */
  messageAt(seq: number): number | undefined {
    const { origins } = this.transcript
    while (origins[seq] && !origins[seq]!.source) seq--
    const source = origins[seq]?.source
    return source && this.system.messages.length + source.message
  }

  records(): Records {
    return saveRecords(this.history, this.transcript.origins, [...this.#rows.values()])
  }

  /** Takes up summaries that another request wrote, for the next fold to use (M6). */
  adopt(summaries: Pick<Records, 'checkpoints' | 'digests'>): void {
    restoreCheckpoints(this.history, this.transcript.origins, summaries)
  }

  /** Adds or updates a compaction's row. Only a history that shares its transcript with none may have rows. */
  putRow(id: string, compaction: CompactionProgress): CompactionItem {
    const started = this.#rows.get(id)
    const blank = { id, seq: this.history.length, text: '', tokens: 0, createdAt: new Date().toISOString() }
    const row = { ...(started ?? blank), role: 'compaction' as const, compaction }
    this.#rows.set(id, row)
    if (started) return (this.transcript.items[row.seq] = row)
    this.transcript.addRow(row)
    this.history.appendPlaced(row)
    return row
  }

  #newHistory(): ArrayHistory {
    return new ArrayHistory(() => this.transcript.index)
  }

  #readSystem(given: readonly Fields[]): FollowedHistory['system'] {
    const end = given.findIndex(
      (message) => !/^(?:system|developer)$/.test(`${fieldsOf(message).role as string}`),
    )
    const messages = end < 0 ? [...given] : given.slice(0, end)
    const { format } = this.transcript.reading
    const items = messages.flatMap((message, index) => naming(index, () => format.read(message)))
    return { messages, text: paragraphs(items.map(({ draft }) => draft.text)) }
  }

  #extend(transcript: Transcript, messages: readonly Fields[], offset: number, saved?: Records): void {
    const rows = new Map(saved?.rows.map((row) => [row.seq, row]))
    const addRows = (): void => {
      for (let row; (row = rows.get(transcript.items.length));) {
        if (saved?.digests[row.seq] !== (transcript.origins.at(-1)?.digest ?? '')) return
        transcript.addRow(row)
      }
    }
    for (let index = transcript.messageCount; index < messages.length; index++) {
      const message = messages[index]
      const identity = this.#identify(message as never, offset + index)
      // The newest message is being sent now, and that is the date which the model most needs.
      const now = transcript.reading.timeZone && index === messages.length - 1 ? Date.now() : undefined
      const dated = { ...identity, createdAt: identity.createdAt ?? now }
      naming(offset + index, () => transcript.add(message, dated, addRows))
    }
    addRows()
  }
}

/** Turns a fault in a message into a failure that names the message. */
export function naming<Result>(index: number, read: () => Result): Result {
  try {
    return read()
  } catch (error) {
    if (!(error instanceof Malformed)) throw error
    at(`messages[${index}]`, error)
    throw new PleatError('invalid-input', `In ${error.describe()}`)
  }
}
