import type { Item } from '../history/item.ts'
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
  const { origins, providerSummaries, reading } = transcript
  const { format } = reading
  const written: Fields[] = []
  let lastRole: Item['role'] | undefined
  /** Pins and summary that wait for the next item, and other text of Pleat's that waits for the user's next words. */
  let record = ''
  let before = ''
  /** Neighbouring items of one message that wait to be written together. */
  let run: { message: number; of: number; edits: ItemEdit[] } | undefined

  /** A message with no item of its own, such as an approval, goes wherever the one before it goes. */
  function writeItemless(from: number): void {
    for (let at = from; at < messages.length && transcript.isItemless(at); at++) written.push(messages[at]!)
  }

  function writeRun(): void {
    if (!run) return
    const { message, of, edits } = run
    run = undefined
    const isWhole =
      edits.length === of && !edits.some((edit) => edit.card || edit.before || edit.dropsReasoning)
    written.push(...(isWhole ? [messages[message]!] : rewriteMessage(format, messages[message]!, edits)))
    if (edits.at(-1)!.place === of - 1) writeItemless(message + 1)
  }

  function writeRecord(nextRole?: Item['role']): void {
    const say = (role: string, text: string): number =>
      written.push(textMessage(format, role, text, `pleat-${written.length}`))
    if (lastRole && lastRole !== 'assistant') say('assistant', ACKNOWLEDGEMENT)
    say('user', record)
    if (nextRole && nextRole !== 'assistant') say('assistant', ACKNOWLEDGEMENT)
    record = ''
  }

  writeItemless(0)
  // A provider's own summary stays when its message is folded, since nothing else may hold what came before it.
  const theirs = providerSummaries.findLast((seq) => origins[seq]!.source!.message < messages.length)
  if (theirs !== undefined && !layout.some((part) => part.kind === 'item' && part.item.seq === theirs)) {
    const { message, place } = origins[theirs]!.source!
    written.push(onlyProviderSummary(format, messages[message]!, place))
    lastRole = 'assistant'
  }

  for (const part of layout) {
    if (part.kind === 'pins' || part.kind === 'summary') record = paragraphs([record, part.text])
    else if (part.kind !== 'item') before = paragraphs([before, part.text])
    else if (part.item.role !== 'compaction') {
      const { role, seq } = part.item
      const { message, place, of } = origins[seq]!.source!
      if (record || run?.message !== message) writeRun()
      if (record) writeRecord(role)
      const dropsReasoning = seq < boundFrom && Boolean(origins[seq]!.boundReasoning)
      run ??= { message, of, edits: [] }
      run.edits.push({ place, card: part.card, before: role === 'user' ? before : '', dropsReasoning })
      if (role === 'user') before = ''
      lastRole = role
    }
  }
  writeRun()
  if (record) writeRecord()
  return written
}
