import type { ModelMessage } from 'ai'
import { ArrayHistory } from '../history/array-history.ts'
import type { CompactionProgress } from '../history/item.ts'
import { type Fields, paragraphs } from '../messages/fields.ts'
import { countSystemMessages } from '../messages/formats.ts'
import { naming } from '../messages/malformed.ts'
import { createPacer } from '../pace.ts'
import { type Identity, type ReadMessage, readMessage } from './read-message.ts'
import { restoreCheckpoints, restoreRecords, saveRecords } from './records.ts'
import { migrateRecords } from './released-state.ts'
import type { CompactorState, Records } from './state.ts'
import type { Transcript } from './transcript.ts'

/** A host's list of messages, and how it differs from the transcript: the first `same` stay, and `added` follow. */
type Change = Pick<FollowedHistory, 'system' | 'messages'> & { same: number; added: ReadMessage[] }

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

  constructor(
    transcript: Transcript,
    state: CompactorState | undefined,
    identify: (message: never, index: number) => Identity,
  ) {
    this.transcript = transcript
    this.#unopened = state
    this.#identify = identify
  }

  /** Reads and counts the messages that are new, letting other work run meanwhile. It changes nothing. */
  async read(given: readonly Fields[]): Promise<Change> {
    const { reading } = this.transcript
    const system = this.#readSystem(given)
    const offset = system.messages.length
    const messages = given.slice(offset)
    const same = this.transcript.matching(messages)
    const added: ReadMessage[] = []
    const pace = createPacer()
    for (let index = offset + same; index < given.length; index++) {
      const { id, createdAt } = this.#identify(given[index] as never, index)
      // The newest message is being sent now, and that is the date which the model most needs.
      const now = reading.timeZone && index === given.length - 1 ? Date.now() : undefined
      added.push(naming(index, () => readMessage(given[index], { id, createdAt: createdAt ?? now }, reading)))
      await pace()
    }
    return { system, messages, same, added }
  }

  /** Says whether `history` is now another one, as it is after anything but an append. */
  apply({ system, messages, same, added }: Change): boolean {
    const saved = this.#unopened ?? (same < this.messages.length ? this.records() : undefined)
    const transcript = same < this.transcript.messageCount ? this.transcript.fork(same) : this.transcript
    extend(transcript, added, saved && 'rows' in saved ? saved : undefined)

    Object.assign(this, { transcript, system, messages })
    if (saved) this.history = this.#newHistory()
    for (const item of transcript.items.slice(this.history.length)) this.history.appendPlaced(item)
    if (!saved) return false

    const given = [...system.messages, ...messages] as ModelMessage[]
    const records =
      'rows' in saved ? saved : migrateRecords(saved, given, transcript.origins, system.messages.length)
    restoreRecords(this.history, transcript.origins, records)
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
    return saveRecords(this.history, this.transcript.origins, this.transcript.rows)
  }

  /** Takes up summaries that another request wrote, for the next fold to use (M6). */
  adopt(summaries: Pick<Records, 'checkpoints' | 'digests'>): void {
    restoreCheckpoints(this.history, this.transcript.origins, summaries)
  }

  /** Adds or updates a compaction's row. Only a history that shares its transcript with none may have rows. */
  putRow(id: string, compaction: CompactionProgress): void {
    const started = this.transcript.rows.findLast((row) => row.id === id)
    const blank = { id, seq: this.history.length, text: '', tokens: 0, createdAt: new Date().toISOString() }
    const row = { ...(started ?? blank), role: 'compaction' as const, compaction }
    this.transcript.putRow(row)
    if (!started) this.history.appendPlaced(row)
  }

  #newHistory(): ArrayHistory {
    return new ArrayHistory(() => this.transcript.index)
  }

  #readSystem(given: readonly Fields[]): FollowedHistory['system'] {
    const messages = given.slice(0, countSystemMessages(given))
    const { format } = this.transcript.reading
    const items = messages.flatMap((message, index) => naming(index, () => format.read(message)))
    return { messages, text: paragraphs(items.map(({ draft }) => draft.text)) }
  }
}

/** Adds messages, and among them each saved row whose predecessors are unchanged. */
function extend(transcript: Transcript, messages: readonly ReadMessage[], saved: Records | undefined): void {
  const rows = new Map(saved?.rows.map((row) => [row.seq, row]))
  const addRows = (): void => {
    for (let row; (row = rows.get(transcript.items.length)) && saved?.digests[row.seq] === transcript.digest;)
      transcript.putRow(row)
  }
  for (const message of messages) transcript.add(message, addRows)
  addRows()
}
