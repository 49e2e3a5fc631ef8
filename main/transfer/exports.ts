import { randomUUID } from 'node:crypto'
import { setImmediate as pause } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { PleatError } from '../../src/failures/failure.ts'
import type { CommandInput, CommandResult } from '../../src/protocol/commands.ts'
import type { Store } from '../storage/store.ts'

const PIECE_LENGTH = 256 * 1024
const ABANDONED_AFTER_MS = 60_000

/** Exports that a client is fetching in pieces. */
export class Exports {
  readonly #store: Store
  /** By the `next` that asks for them. A piece is kept for a while after it is sent, in case it is asked for again. */
  readonly #pieces = new LRUCache<string, () => CommandResult<'export'>>({
    max: 32,
    ttl: ABANDONED_AFTER_MS,
    ttlAutopurge: true,
  })

  constructor(store: Store) {
    this.#store = store
  }

  async piece({ conversationId, format, next }: CommandInput<'export'>): Promise<CommandResult<'export'>> {
    // A caller in this process would otherwise fetch every piece without letting anything else run.
    if (next !== undefined) await pause()
    this.#store.conversations.get(conversationId)
    if (next === undefined) {
      const { writers } = await import('./export-text.ts')
      return this.#take(writers[format](this.#store, conversationId))
    }
    const piece = this.#pieces.get(next)
    if (!piece) throw new PleatError('stale', 'The export was interrupted.')
    return piece()
  }

  close(): void {
    this.#pieces.clear()
  }

  /** `text` is what the last piece left of a long record. */
  #take(records: Iterator<string>, text = ''): CommandResult<'export'> {
    while (text.length < PIECE_LENGTH) {
      const record = records.next()
      if (record.done) return { text }
      text += record.value
    }
    const end = endOfPiece(text, PIECE_LENGTH)
    const next = randomUUID()
    let following: CommandResult<'export'> | undefined
    this.#pieces.set(next, () => (following ??= this.#take(records, text.slice(end))))
    return { text: text.slice(0, end), next }
  }
}

/** `end`, or one past it if that would part a surrogate pair. */
export function endOfPiece(text: string, end: number): number {
  return (text.codePointAt(end - 1) ?? 0) > 0xffff ? end + 1 : end
}
