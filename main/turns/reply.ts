import { randomUUID } from 'node:crypto'
import type { StreamPart } from '../../src/ai-sdk/model.ts'
import { textDataOf } from '../../src/ai-sdk/prompt.ts'
import type { AssistantItem, ProviderData, Reasoning, ToolCall } from '../../src/history/item.ts'
import { countPaced } from '../../src/text/counter.ts'
import { countMessagePaced } from '../../src/history/count-message.ts'
import type { Thread } from '../service/thread.ts'

/** A crash loses at most this much of a streaming reply. */
const SAVE_EVERY_MS = 250

type Ending = Pick<AssistantItem, 'status' | 'failure' | 'usage'>

/** One assistant step as it streams. It shows from its first content on, and is stored a moment later. */
export class Reply {
  readonly #thread: Thread
  readonly #heading: Pick<AssistantItem, 'model' | 'recalled'>
  readonly #reasoning = new Map<string, Reasoning>()
  readonly #calls: ToolCall[] = []
  #item: AssistantItem | undefined
  #text = ''
  #textData: ProviderData | undefined
  #reasoningLength = 0
  #saving: NodeJS.Timeout | undefined

  constructor(thread: Thread, heading: Pick<AssistantItem, 'model' | 'recalled'>) {
    this.#thread = thread
    this.#heading = heading
  }

  get started(): boolean {
    return this.#item !== undefined
  }

  get hasAnswer(): boolean {
    return this.#calls.length > 0 || this.#text.trim() !== ''
  }

  take(part: StreamPart): void {
    if (part.type === 'text-start' || part.type === 'text-delta' || part.type === 'text-end') {
      this.#textData = textDataOf(part.providerMetadata) ?? this.#textData
      if (part.type !== 'text-delta' || !part.delta) return
      this.#delta('text', this.#text.length, part.delta)
      this.#text += part.delta
    } else if (
      part.type === 'reasoning-start' ||
      part.type === 'reasoning-delta' ||
      part.type === 'reasoning-end'
    ) {
      const block = this.#reasoning.get(part.id) ?? { text: '' }
      if (part.providerMetadata) block.providerData = part.providerMetadata as ProviderData
      this.#reasoning.set(part.id, block)
      if (part.type !== 'reasoning-delta' || !part.delta) return
      this.#delta('reasoning', this.#reasoningLength, part.delta)
      block.text += part.delta
      this.#reasoningLength += part.delta.length
    } else if (part.type === 'tool-call' && !part.providerExecuted) {
      this.#start()
      const providerData = part.providerMetadata as ProviderData | undefined
      this.#calls.push({
        id: part.toolCallId || randomUUID(),
        name: part.toolName,
        arguments: part.input,
        providerData,
      })
    }
  }

  /** Stores what arrived. The calls of a reply that did not complete are never run, so they are not kept. */
  async end(
    ending: Ending,
    origin: { modelKey: string; prefix: string },
  ): Promise<AssistantItem | undefined> {
    clearTimeout(this.#saving)
    if (!this.#item) return undefined
    const { count } = this.#thread.service
    const item: AssistantItem = { ...this.#now(), status: undefined, ...ending }
    if (!item.status && this.#calls.length > 0) item.toolCalls = this.#calls
    item.tokens = await countMessagePaced(item, count)
    if (!item.status && this.#textData) item.providerData = this.#textData
    if (!item.status && (item.toolCalls || item.reasoning || item.providerData)) {
      const visible = await countPaced((item.reasoning ?? []).map((part) => part.text).join(''), count)
      // Encrypted reasoning shows only in what the provider billed.
      const billed = item.reasoning ? (item.usage?.output ?? 0) - item.tokens : 0
      item.origin = { ...origin, reasoningTokens: Math.max(visible, billed) }
    }
    this.#thread.streaming = undefined
    this.#thread.settle(item)
    return item
  }

  #start(): AssistantItem {
    if (this.#item) return this.#item
    const createdAt = new Date().toISOString()
    const empty = {
      id: randomUUID(),
      role: 'assistant',
      text: '',
      tokens: 0,
      status: 'streaming',
      createdAt,
    } as const
    // Nothing else joins the branch while its turn runs, so the position is safe to take.
    this.#item = { ...empty, ...this.#heading, seq: this.#thread.history.length }
    this.#thread.streaming = () => this.#now()
    this.#thread.show(this.#item)
    return this.#item
  }

  #delta(field: 'text' | 'reasoning', offset: number, text: string): void {
    this.#thread.emit({ type: 'delta', itemId: this.#start().id, field, offset, text })
    this.#saving ??= setTimeout(() => this.#save(), SAVE_EVERY_MS)
  }

  #now(): AssistantItem {
    const reasoning = [...this.#reasoning.values()].map((block) => ({ ...block }))
    // Counted properly when it ends.
    const tokens = Math.ceil(this.#text.length / 4)
    return { ...this.#item!, text: this.#text, tokens, ...(reasoning.length > 0 && { reasoning }) }
  }

  #save(): void {
    this.#saving = undefined
    try {
      this.#thread.history.update(this.#now())
    } catch {
      // The write at the end of the reply meets the same fault, and reports it.
    }
  }
}
