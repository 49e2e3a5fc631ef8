import type { Attachment } from '../../src/history/item.ts'
import { attachmentView } from '../../src/protocol/item-view.ts'
import type { ThreadState } from '../../src/protocol/views.ts'
import type { Store } from '../storage/store.ts'
import type { Transcript } from './transcript.ts'

/** The message that the user is writing, as every client of the conversation shares it. */
export class Draft {
  readonly #store: Store
  readonly #id: string
  readonly #emit: Transcript['emit']

  constructor(store: Store, { id, emit }: Transcript) {
    this.#store = store
    this.#id = id
    this.#emit = emit
  }

  get text(): string {
    return this.#store.conversations.draft(this.#id)
  }

  state(): Pick<ThreadState, 'draft' | 'attachments'> {
    return { draft: this.text, attachments: this.#store.attachments.ofDraft(this.#id).map(attachmentView) }
  }

  /** Without `attachmentIds`, it keeps its files. */
  save(text: string, attachmentIds?: string[]): void {
    this.#store.conversations.saveDraft(this.#id, text)
    if (attachmentIds) this.#store.attachments.saveDraft(this.#id, attachmentIds)
  }

  /** Call in the transaction that stores the message. */
  clear(sent: readonly Attachment[] = []): void {
    const sentIds = sent.map(({ id }) => id)
    this.#store.attachments.takeOffDraft(this.#id, sentIds)
    this.save('')
  }

  /** Puts a queued message that can never be sent before what has been written since. */
  takeBack({ text, attachments = [] }: { text: string; attachments?: Attachment[] }): void {
    const fileIds = [...attachments, ...this.state().attachments].map(({ id }) => id)
    this.save([text, this.text].filter(Boolean).join('\n\n'), fileIds)
  }

  /** Tells the conversation's other clients. `sent` is the text of the message that cleared it. */
  share(sent?: string): void {
    this.#emit({ type: 'draft', ...this.state(), sent })
  }
}
