import { randomUUID } from 'node:crypto'
import type { StreamPart } from '../../src/ai-sdk/model.ts'
import { textDataOf } from '../../src/ai-sdk/prompt.ts'
import type { AssistantItem, ProviderData, Reasoning, ReplyPart, ToolCall } from '../../src/history/item.ts'
import { splitReasoning } from '../../src/memory/summary/reasoning.ts'

const USUAL_ORDER = /^(?:reasoning )*(?:text )?(?:call )*$/

/** Text that is new to a reply, and where it goes. */
export interface Delta {
  field: 'text' | 'reasoning'
  offset: number
  text: string
}

/** Gathers a model's stream into the text, reasoning and calls of one reply, in the order in which they came. */
export class ReplyContent {
  readonly #reasoning: Reasoning[] = []
  /** Blocks that have not ended, by the stream's id for them, which a later block may use again. */
  readonly #openBlocks = new Map<string, Reasoning>()
  readonly #calls: ToolCall[] = []
  readonly #parts: ReplyPart[] = []
  #text = ''
  #textData: ProviderData | undefined
  #reasoningLength = 0

  get hasCalls(): boolean {
    return this.#calls.length > 0
  }

  get hasAnswer(): boolean {
    return this.hasCalls || this.#text.trim() !== ''
  }

  /** What `part` would add to what is shown. */
  deltaOf(part: StreamPart): Delta | undefined {
    if (!('delta' in part) || !part.delta) return undefined
    if (part.type === 'text-delta') return { field: 'text', offset: this.#text.length, text: part.delta }
    if (part.type !== 'reasoning-delta') return undefined
    return { field: 'reasoning', offset: this.#reasoningLength, text: part.delta }
  }

  add(part: StreamPart): void {
    const delta = 'delta' in part ? part.delta : ''
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
        return this.#addText(delta, textDataOf(part.providerMetadata))
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        this.#addReasoning(part.id, delta, part.providerMetadata as ProviderData | undefined)
        if (part.type === 'reasoning-end') this.#openBlocks.delete(part.id)
        return
      case 'tool-call':
        if (part.providerExecuted) return
        this.#parts.push({ type: 'call', index: this.#calls.length })
        this.#calls.push({
          id: part.toolCallId || randomUUID(),
          name: part.toolName,
          arguments: part.input,
          providerData: part.providerMetadata as ProviderData | undefined,
        })
    }
  }

  /** The calls of a reply that did not complete are never run, so they are left out. */
  soFar(): Pick<AssistantItem, 'text' | 'reasoning'> {
    const reasoning = this.#reasoning.map((block) => ({ ...block }))
    return { text: this.#text, ...(reasoning.length > 0 && { reasoning }) }
  }

  whole(): Pick<AssistantItem, 'text' | 'reasoning' | 'toolCalls' | 'parts' | 'providerData'> {
    const toolCalls = this.hasCalls ? { toolCalls: this.#calls } : {}
    // Reasoning that has only a closing tag is known for what it is only now.
    const stray = this.#reasoning.length === 0 ? splitReasoning(this.#text) : undefined
    if (stray?.reasoning && (stray.answer || this.hasCalls))
      return { text: stray.answer, reasoning: [{ text: stray.reasoning }], ...toolCalls }
    const isUsual = USUAL_ORDER.test(this.#parts.map(({ type }) => `${type} `).join(''))
    return {
      ...this.soFar(),
      ...toolCalls,
      ...(!isUsual && { parts: this.#parts }),
      ...(this.#textData && { providerData: this.#textData }),
    }
  }

  #addText(delta: string, providerData: ProviderData | undefined): void {
    this.#text += delta
    this.#textData = providerData ?? this.#textData
    if (delta && this.#parts.at(-1)?.type !== 'text') this.#parts.push({ type: 'text', length: 0 })
    const last = this.#parts.at(-1)
    if (last?.type !== 'text') return
    last.length += delta.length
    if (this.#textData) last.providerData = this.#textData
  }

  #addReasoning(id: string, delta: string, providerData: ProviderData | undefined): void {
    let block = this.#openBlocks.get(id)
    if (!block) {
      this.#openBlocks.set(id, (block = { text: '' }))
      this.#parts.push({ type: 'reasoning', index: this.#reasoning.push(block) - 1 })
    }
    if (providerData) block.providerData = providerData
    block.text += delta
    this.#reasoningLength += delta.length
  }
}
