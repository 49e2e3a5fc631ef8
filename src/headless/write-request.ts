import type { Item } from '../history/item.ts'
import type { Card } from '../history/records.ts'
import { type Fields, paragraphs } from '../messages/fields.ts'
import type { LayoutPart } from '../request/layout.ts'
import { type ItemEdit, onlyProviderSummary, rewriteMessage, textMessage } from './rewrite-message.ts'
import type { Transcript } from './transcript.ts'

/** Keeps the roles alternating around the summary, so that none of the host's messages has to change. */
const ACKNOWLEDGEMENT = 'Noted.'
/** Room for two of those, which the core's count does not have. */
export const ADDED_TOKENS = 14

/**
 * The request in the host's shape. A message that is not cut down or recalled into is the host's own object (A1).
 * Reasoning that is bound to what precedes it is left out before the position `boundFrom` (R2).
 */
export function writeRequest(
  layout: readonly LayoutPart[],
  transcript: Transcript,
  messages: readonly Fields[],
  boundFrom: number,
): Fields[] {
  const writer = new RequestWriter(transcript, messages)
  writer.open(layout)
  let before = ''
  for (const part of layout) {
    if (part.kind === 'pins' || part.kind === 'summary') writer.addRecord(part.text)
    else if (part.kind !== 'item') before = paragraphs([before, part.text])
    else if (part.item.role !== 'compaction') {
      const isUser = part.item.role === 'user'
      writer.addItem(part.item, part.card, isUser ? before : '', part.item.seq < boundFrom)
      if (isUser) before = ''
    }
  }
  return writer.finish()
}

class RequestWriter {
  readonly #transcript: Transcript
  readonly #messages: readonly Fields[]
  readonly #written: Fields[] = []
  #lastRole: Item['role'] | undefined
  /** Pins and summary that wait for the next item. */
  #record = ''
  /** Neighbouring items of one message that wait to be written together. */
  #run: { message: number; of: number; edits: ItemEdit[]; changed: boolean } | undefined

  constructor(transcript: Transcript, messages: readonly Fields[]) {
    this.#transcript = transcript
    this.#messages = messages
  }

  /** A provider's own summary stays when its message is folded, since nothing else may hold what came before it. */
  open(layout: readonly LayoutPart[]): void {
    const { origins, providerSummaries, reading } = this.#transcript
    this.#addItemless(0)
    const seq = providerSummaries.findLast((at) => origins[at]!.source!.message < this.#messages.length)
    if (seq === undefined || layout.some((part) => part.kind === 'item' && part.item.seq === seq)) return
    const { message, place } = origins[seq]!.source!
    this.#written.push(onlyProviderSummary(reading.format, this.#messages[message]!, place))
    this.#lastRole = 'assistant'
  }

  addRecord(text: string): void {
    this.#endRun()
    this.#record = paragraphs([this.#record, text])
  }

  addItem(item: Item, card: Card | undefined, before: string, isUnbound: boolean): void {
    const { source, boundReasoning } = this.#transcript.origins[item.seq]!
    const { message, place, of } = source!
    if (this.#run?.message !== message) this.#endRun()
    this.#endRecord(item.role)
    const dropsReasoning = isUnbound && Boolean(boundReasoning)
    const run = (this.#run ??= { message, of, edits: [], changed: false })
    run.edits.push({ place, card, before, dropsReasoning })
    run.changed ||= Boolean(card || before || dropsReasoning)
    this.#lastRole = item.role
  }

  finish(): Fields[] {
    this.#endRun()
    this.#endRecord(undefined)
    return this.#written
  }

  #endRun(): void {
    if (!this.#run) return
    const { message, of, edits, changed } = this.#run
    const original = this.#messages[message]!
    this.#run = undefined
    if (!changed && edits.length === of) this.#written.push(original)
    else this.#written.push(...rewriteMessage(this.#transcript.reading.format, original, edits))
    if (edits.at(-1)!.place === of - 1) this.#addItemless(message + 1)
  }

  /** A message with no item of its own, such as an approval, goes wherever the one before it goes. */
  #addItemless(from: number): void {
    for (let at = from; at < this.#messages.length && this.#transcript.isItemless(at); at++)
      this.#written.push(this.#messages[at]!)
  }

  #endRecord(nextRole: Item['role'] | undefined): void {
    if (!this.#record) return
    const { format } = this.#transcript.reading
    const add = (role: 'user' | 'assistant', text: string): void =>
      void this.#written.push(textMessage(format, role, text, `pleat-${this.#written.length}`))
    if (this.#lastRole && this.#lastRole !== 'assistant') add('assistant', ACKNOWLEDGEMENT)
    add('user', this.#record)
    if (nextRole && nextRole !== 'assistant') add('assistant', ACKNOWLEDGEMENT)
    this.#record = ''
  }
}
