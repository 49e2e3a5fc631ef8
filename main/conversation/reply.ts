import { randomUUID } from 'node:crypto'
import type { StreamPart } from '../../src/ai-sdk/model.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { AssistantItem } from '../../src/history/item.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import { ReplyContent } from './reply-content.ts'
import type { Transcript } from './transcript.ts'

/** A crash loses at most this much of a streaming reply. */
const SAVE_EVERY_MS = 250

export type Ending = Pick<AssistantItem, 'status' | 'failure' | 'usage'>

interface ReplyParts {
  transcript: Transcript
  count: TokenCounter
  heading: Pick<AssistantItem, 'model' | 'recalled'>
  origin: { modelKey: string; prefix: string }
  /** Called at the first content, before the reply takes its position. */
  onStart(): void
}

/** One assistant step as it streams. It shows from its first content on, and is stored a moment later. */
export class Reply {
  readonly #parts: ReplyParts
  readonly #content = new ReplyContent()
  #item: AssistantItem | undefined
  #saving: NodeJS.Timeout | undefined

  constructor(parts: ReplyParts) {
    this.#parts = parts
  }

  get started(): boolean {
    return this.#item !== undefined
  }

  get hasAnswer(): boolean {
    return this.#content.hasAnswer
  }

  take(part: StreamPart): void {
    const delta = this.#content.deltaOf(part)
    if (delta) {
      this.#parts.transcript.emit({ type: 'delta', itemId: this.#start().id, ...delta })
      this.#saving ??= setTimeout(() => this.#save(), SAVE_EVERY_MS)
    }
    this.#content.add(part)
    if (this.#content.hasCalls) this.#start()
  }

  /** Stores what arrived. Call it only once the reply has started. */
  end(ending: Ending): AssistantItem {
    clearTimeout(this.#saving)
    const { transcript, count, origin } = this.#parts
    const content = ending.status ? this.#content.soFar() : this.#content.whole()
    const item: AssistantItem = { ...this.#item!, ...content, status: undefined, ...ending }
    item.tokens = countMessage(item, count)
    if (!item.status && (item.toolCalls || item.reasoning || item.providerData)) {
      const visible = count((item.reasoning ?? []).map((part) => part.text).join(''))
      // Encrypted reasoning shows only in what the provider billed.
      const billed = item.reasoning ? (item.usage?.output ?? 0) - item.tokens : 0
      item.origin = { ...origin, reasoningTokens: Math.max(visible, billed) }
    }
    transcript.streaming = undefined
    transcript.settle(item)
    return item
  }

  #start(): AssistantItem {
    if (this.#item) return this.#item
    const { transcript, heading } = this.#parts
    this.#parts.onStart()
    this.#item = {
      id: randomUUID(),
      // Nothing else joins the branch while its turn runs, so the position is safe to take.
      seq: transcript.history.length,
      role: 'assistant',
      text: '',
      tokens: 0,
      status: 'streaming',
      createdAt: new Date().toISOString(),
      ...heading,
    }
    transcript.streaming = () => this.#now()
    transcript.show(this.#item)
    return this.#item
  }

  #now(): AssistantItem {
    const content = this.#content.soFar()
    // Counted properly when it ends.
    return { ...this.#item!, ...content, tokens: Math.ceil(content.text.length / 4) }
  }

  #save(): void {
    this.#saving = undefined
    try {
      this.#parts.transcript.history.update(this.#now())
    } catch {
      // The write at the end of the reply meets the same fault, and reports it.
    }
  }
}
