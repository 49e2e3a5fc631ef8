import { imageTokens } from '../history/count-message.ts'
import type { AssistantItem, Item, ToolCall, ToolItem, UserItem } from '../history/item.ts'
import type { Card } from '../history/records.ts'
import { wholeAttachments } from '../memory/cards/card.ts'
import { CALL_OVERHEAD, MESSAGE_OVERHEAD, type TokenCounter } from '../text/counter.ts'
import { frame } from '../text/frame.ts'
import type { RequestCall, RequestImage, RequestMessage } from './request.ts'

const NO_OPENING = '(The conversation starts here.)'
export const NO_RESULT = '(This call did not finish, so there is no result.)'
const NO_OUTPUT = '(No output.)'
export const NO_REPLY = '(The turn ended here.)'

/** Turns whatever a log holds into messages that every provider accepts (R2), and counts them as it goes. */
export class MessageList {
  readonly messages: RequestMessage[] = []
  /** Raw tokens of the items and of what had to be added around them. */
  tokens = 0
  /** How many of them are images, reasoning and the markup of tool calls. */
  unsureTokens = 0
  readonly #count: TokenCounter
  readonly #modelKey: string | undefined
  readonly #callIds = new Set<string>()
  /** Calls of the open round that have no result yet, with the id that each has in the log. */
  #unanswered: { logId: string; call: RequestCall }[] = []

  /** The model with `modelKey` gets its own call ids and signatures back as it wrote them. */
  constructor(count: TokenCounter, modelKey?: string) {
    this.#modelKey = modelKey
    this.#count = count
  }

  add(item: Item, card?: Card, withReasoning = false): void {
    this.tokens += card?.tokens ?? item.tokens
    if (item.role === 'user') this.#addUser(item, card)
    else if (item.role === 'assistant') this.#addAssistant(item, withReasoning)
    else if (item.role === 'tool') this.#addResult(item, card?.text ?? item.text)
    else if (item.role === 'system') this.#addNote('From the system:', item.text, item.id)
  }

  /** Adds text on the user's side, joined to a neighbouring user message. The caller counts it. */
  addUserText(text: string, itemIds: string[] = [], images: RequestImage[] = []): void {
    if (!text.trim() && images.length === 0) return
    this.closeRound()
    if (this.messages.at(-1)?.role === 'tool') {
      this.messages.push({
        role: 'assistant',
        text: this.#filler(NO_REPLY),
        itemIds: [],
        calls: [],
        reasoning: [],
      })
    }
    const last = this.messages.at(-1)
    if (last?.role !== 'user') return void this.messages.push({ role: 'user', text, itemIds, images })
    last.text = joined(last.text, text)
    last.itemIds.push(...itemIds)
    last.images.push(...images)
  }

  closeRound(): void {
    for (const { call } of this.#unanswered.splice(0))
      this.#pushResult(call, this.#filler(NO_RESULT), [], true)
  }

  #addUser(item: UserItem, card: Card | undefined): void {
    const images: RequestImage[] = []
    let files = ''
    for (const file of wholeAttachments(item, card)) {
      if (file.kind === 'image') {
        images.push({ id: file.id, mediaType: file.mediaType, bytes: file.bytes })
        this.unsureTokens += imageTokens(file.width, file.height)
      } else files = joined(files, frame('attachment', file.name, file.text))
    }
    this.addUserText(joined(joined(files, card?.text ?? ''), item.text), [item.id], images)
  }

  #addAssistant(item: AssistantItem, withReasoning: boolean): void {
    const text = item.text.trim() ? item.text : ''
    if (!text && !item.toolCalls?.length) return
    this.closeRound()
    if (this.messages.length === 0) this.addUserText(this.#filler(NO_OPENING))
    this.#unanswered = (item.toolCalls ?? []).map((call) => ({
      logId: call.id,
      call: this.#requestCall(call, item),
    }))
    const calls = this.#unanswered.map(({ call }) => call)
    const reasoning = withReasoning ? (item.reasoning ?? []) : []
    const reasoningTokens = withReasoning ? (item.origin?.reasoningTokens ?? 0) : 0
    this.tokens += reasoningTokens
    this.unsureTokens += reasoningTokens + calls.length * (CALL_OVERHEAD + MESSAGE_OVERHEAD)

    const providerData = this.#isOwn(item) ? item.providerData : undefined
    // The order of the parts, and what came with each, matter only to the model that wrote them.
    const parts = this.#isOwn(item) && text === item.text ? item.parts : undefined
    const last = this.messages.at(-1)
    if (last?.role !== 'assistant') {
      const itemIds = [item.id]
      return void this.messages.push({
        role: 'assistant',
        text,
        itemIds,
        calls,
        reasoning,
        providerData,
        parts,
      })
    }
    Object.assign(last, { text: joined(last.text, text), calls, reasoning, providerData, parts: undefined })
    last.itemIds.push(item.id)
  }

  #addResult(item: ToolItem, text: string): void {
    const at = this.#unanswered.findIndex(({ logId }) => logId === item.callId)
    const call = at < 0 ? undefined : this.#unanswered.splice(at, 1)[0]?.call
    if (call)
      this.#pushResult(call, text.trim() ? text : this.#filler(NO_OUTPUT), [item.id], item.isError ?? false)
    else this.#addNote("A tool's output, not the user's words:", text, item.id)
  }

  #pushResult(call: RequestCall, text: string, itemIds: string[], isError: boolean): void {
    this.messages.push({ role: 'tool', text, itemIds, callId: call.id, toolName: call.name, isError })
  }

  #addNote(introduction: string, text: string, itemId: string): void {
    if (!text.trim()) return
    this.tokens += this.#count(frame('note', introduction, ''))
    this.addUserText(frame('note', introduction, text), [itemId])
  }

  #requestCall(call: ToolCall, item: AssistantItem): RequestCall {
    const accepted = this.#isOwn(item) ? /./ : /^[\w-]{1,40}$/
    let id = call.id
    for (let n = 0; !accepted.test(id) || this.#callIds.has(id); n++) id = `call_${item.seq}_${n}`
    this.#callIds.add(id)
    const { input, wrapped } = inputOf(call)
    if (wrapped) this.tokens += Math.max(0, this.#count(JSON.stringify(input)) - this.#count(call.arguments))
    const name = call.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'tool'
    return { id, name, input, providerData: call.providerData }
  }

  #isOwn({ origin }: AssistantItem): boolean {
    return origin !== undefined && origin.modelKey === this.#modelKey
  }

  #filler(text: string): string {
    this.tokens += MESSAGE_OVERHEAD + this.#count(text)
    return text
  }
}

function joined(first: string, second: string): string {
  return first && second ? `${first}\n\n${second}` : first || second
}

/** Providers want an object, whatever the model wrote. */
function inputOf(call: ToolCall): { input: Record<string, unknown>; wrapped: boolean } {
  try {
    const value: unknown = JSON.parse(call.arguments.trim() || '{}')
    if (value && typeof value === 'object' && !Array.isArray(value))
      return { input: value as Record<string, unknown>, wrapped: false }
  } catch {
    // Not JSON: it is sent as one text argument.
  }
  return { input: { input: call.arguments }, wrapped: true }
}
