import { PleatError, toFailure } from '../../src/failures/failure.ts'
import { LIMITS } from '../../src/limits.ts'
import { attachmentView } from '../../src/protocol/item-view.ts'
import type { ThreadState } from '../../src/protocol/views.ts'
import type { QueuedItem } from '../storage/outbox.ts'
import type { Store } from '../storage/store.ts'
import { datesNow } from './compose.ts'
import type { OpenConversation } from './open-conversation.ts'

const NEVER_FITS = new Set(['message-too-large', 'system-too-large', 'too-many-bytes'])

type Parts = Pick<OpenConversation, 'id' | 'transcript' | 'draft' | 'lane' | 'turns' | 'changed'>

/** Messages that were sent while the conversation was busy. Each joins the branch once, in order (M5). */
export class Outbox {
  readonly #queue: Store['outbox']
  readonly #parts: Parts
  readonly #id: string
  /** The messages that have a place in the lane. */
  readonly #scheduled = new Set<string>()

  constructor(queue: Store['outbox'], parts: Parts) {
    this.#queue = queue
    this.#parts = parts
    this.#id = parts.id
  }

  get isEmpty(): boolean {
    return this.#queue.idsOf(this.#id).length === 0
  }

  state(): Pick<ThreadState, 'outbox' | 'outboxHeld'> {
    const outbox = this.#queue
      .of(this.#id)
      .map(({ id, text, attachments = [] }) => ({ id, text, attachments: attachments.map(attachmentView) }))
    return { outbox, outboxHeld: outbox.length > 0 && this.#isHeld }
  }

  /** Stores the message in one transaction with `alongside`. */
  add(message: QueuedItem, alongside: () => void): void {
    const { transcript } = this.#parts
    if (this.#queue.idsOf(this.#id).length >= LIMITS.queuedMessages)
      throw new PleatError('over-limit', `At most ${LIMITS.queuedMessages} messages can wait.`)
    transcript.transaction(() => {
      this.#queue.add(this.#id, message)
      alongside()
    })
  }

  withdraw(messageId: string): void {
    if (!this.#queue.remove(this.#id, messageId))
      throw new PleatError('invalid-input', 'That message has been sent already.')
    this.#parts.changed()
  }

  /** After a failure, the next message would hide its cause and be merged with the unanswered one. */
  hold(): void {
    if (!this.isEmpty) this.#parts.transcript.updateAnyway({ outboxHeld: true })
  }

  release(): void {
    if (this.#isHeld) this.#parts.transcript.updateAnyway({ outboxHeld: undefined })
    this.schedule()
  }

  /** Gives a place in the lane to each message that has none, such as those that a restart left. */
  schedule(): void {
    const { lane, turns } = this.#parts
    for (const id of this.#isHeld ? [] : this.#queue.idsOf(this.#id)) {
      if (this.#scheduled.has(id)) continue
      this.#scheduled.add(id)
      lane.start({ kind: 'turn' }, async (signal) => {
        this.#scheduled.delete(id)
        if (!this.#isHeld && !lane.closed && this.#deliver(id)) await turns.answer(signal)
      })
    }
  }

  get #isHeld(): boolean {
    return this.#parts.transcript.conversation.outboxHeld ?? false
  }

  /** Says whether the message joined the branch. It may have been withdrawn, or the model changed while it waited. */
  #deliver(id: string): boolean {
    const { transcript, turns } = this.#parts
    const message = this.#queue.of(this.#id).find((queued) => queued.id === id)
    if (!message) return false
    try {
      turns.checkAnswerable(message)
      turns.begin({ ...message, ...datesNow() }, () => this.#queue.remove(this.#id, id))
      return true
    } catch (error) {
      const failure = toFailure(error)
      transcript.updateAnyway({ lastTurn: { failure } })
      if (NEVER_FITS.has(failure.code)) this.#handBack(message)
      this.hold()
      return false
    }
  }

  #handBack(message: QueuedItem): void {
    const { transcript, draft } = this.#parts
    transcript.transaction(() => {
      this.#queue.remove(this.#id, message.id)
      draft.takeBack(message)
    })
    transcript.emit({ type: 'state', state: draft.state() })
  }
}
