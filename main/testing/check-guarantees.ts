import { isDeepStrictEqual } from 'node:util'
import { PleatError } from '../../src/failures/failure.ts'
import { isMessage, type Item } from '../../src/history/item.ts'
import { includes, sizeOf, union } from '../../src/history/ranges.ts'
import type { Checkpoint } from '../../src/history/records.ts'
import { isBulky } from '../../src/memory/cards/card.ts'
import type { Inspection } from '../../src/protocol/context-views.ts'
import type { ItemView, ThreadState } from '../../src/protocol/views.ts'
import type { ChatCompletionsMessage } from '../../src/request/request.ts'
import type { Service } from '../service/service.ts'
import { brokenRule, type PromptMessage } from './prompt-rules.ts'
import { readArchive, readThread, type ShownBranch, shownBranch } from './read-conversation.ts'

/**
 * Checks a conversation's stored state and its next request against the guarantees. It returns one line for each that
 * is broken, starting with its name, so a test can expect an empty list. It opens the conversation as any client would,
 * and reads all of it.
 */
export async function checkGuarantees(
  service: Pick<Service, 'call'>,
  conversationId: string,
): Promise<string[]> {
  for (;;) {
    const before = await service.call('open', { conversationId })
    const [thread, archive, next] = await Promise.all([
      readThread(service, conversationId),
      readArchive(service, conversationId).catch(unlessNamed),
      // A request that cannot be made is a named failure, which breaks nothing.
      service.call('inspect', { conversationId }).catch(unlessNamed),
    ])
    // The readings belong together only if no turn or summary moved on between them.
    if (!isDeepStrictEqual(before, await service.call('open', { conversationId }))) continue
    if (!archive) return ['H1, H2: an item or checkpoint is gone, so the conversation cannot be exported']
    const branch = shownBranch(archive)
    return [
      ...checkThread(thread, before.length, before.state),
      ...checkChain(branch.chain),
      ...checkFold(branch, before.state),
      ...(next ? [...checkSize(next, before.state), ...checkRequest(next, branch)] : []),
    ]
  }
}

function unlessNamed(error: unknown): undefined {
  if (!(error instanceof PleatError) || error.failure.code === 'internal') throw error
}

function* checkThread(thread: ItemView[], length: number, { activity }: ThreadState): Generator<string> {
  if (thread.length !== length || thread.some((item, seq) => item.seq !== seq))
    yield 'H1: an item is missing from the transcript'
  const running = thread.find(
    (item) =>
      (item.role === 'assistant' && item.status === 'streaming') ||
      (item.role === 'compaction' && item.compaction.status === 'running'),
  )
  if (running && activity === 'idle') yield `E2: the row at ${running.seq} is running in an idle conversation`
}

function* checkChain(chain: Checkpoint[]): Generator<string> {
  for (const { provenance } of chain) {
    const { after, budget } = provenance.bound
    if (after > budget && provenance.author !== 'user')
      yield `B2: a summary of ${after} tokens is over its budget of ${budget}`
  }
  const sources = chain.flatMap((link) => link.sources)
  const covered = union([], sources)
  if (sizeOf(sources) !== sizeOf(covered)) yield 'H2: an item is a source of two checkpoints'
  if (!isDeepStrictEqual(covered, chain.at(-1)?.folded ?? []))
    yield 'H2: a folded item is a source of no checkpoint'
}

function* checkFold({ items, cut, chain }: ShownBranch, { context }: ThreadState): Generator<string> {
  const isFolded = (seq: number): boolean => includes(chain.at(-1)?.folded ?? [], seq)
  const { pins = [], cards = [] } = cut ?? {}
  // An archive leaves out the cuts and cards that reach past the end of their branch.
  if (cut?.id !== context.cutId || cards.length !== context.cardItemIds.length)
    yield 'H4: the cut names items that this branch does not hold'
  for (const { itemId, seq } of [...pins, ...context.pins, ...cards]) {
    const item = items[seq]
    if (item?.id !== itemId) yield `H4: a pin or card at ${seq} is from another branch`
    else if (item.role === 'erased') yield `H5: the erased item at ${seq} is still quoted`
  }
  for (const pin of pins) if (!isFolded(pin.seq)) yield `F2: the pinned item at ${pin.seq} is in the tail`
  let caller: Item | undefined
  for (const item of items.filter(isMessage)) {
    if (item.role !== 'tool') caller = item
    const answers =
      item.role === 'tool' &&
      caller?.role === 'assistant' &&
      caller.toolCalls?.some(({ id }) => id === item.callId)
    if (answers && isFolded(item.seq) !== isFolded(caller!.seq))
      yield `F6: the result at ${item.seq} is parted from its call`
  }
}

function* checkSize(next: Inspection, { meter }: ThreadState): Generator<string> {
  if (next.tokens + next.maxOutputTokens > meter.window) yield 'R1: the request is over the window'
  // The meter keeps a running count, and the inspector counts afresh. Only the inspector recalls.
  const agrees = isDeepStrictEqual({ ...next.parts, recall: 0 }, { ...meter.parts, recall: 0 })
  if (!next.afterCut && !agrees) yield 'R1: the meter has drifted from the request'
}

function* checkRequest(next: Inspection, { items, chain, fork }: ShownBranch): Generator<string> {
  const rule = brokenRule(next.messages.map(asPromptMessage))
  if (rule) yield `R2: ${rule}`

  const sent = next.itemIds.flat()
  const held = new Set(sent)
  if (held.size !== sent.length) yield 'H2: an item is sent twice'
  const messages = items.filter(isMessage)
  const opening = messages.findIndex(({ role }) => role !== 'system')
  for (const item of opening < 0 ? [] : messages.slice(opening)) {
    const isFolded = includes(next.folded, item.seq)
    if (isFolded && held.has(item.id)) yield `H2: the item at ${item.seq} is both folded and sent`
    if (!isFolded && !held.has(item.id) && item.text.trim())
      yield `H2: the item at ${item.seq} is neither folded nor sent`
  }

  const newest = items.findLast((item) => item.role === 'user')
  if (newest?.text.trim()) {
    const carrier = next.messages.find((_, index) => next.itemIds[index]!.includes(newest.id))
    const isSent = partsOf(carrier?.content).some(({ text }) => text?.includes(newest.text.toWellFormed()))
    // A side conversation, or a deletion, can leave a branch whose last user message was folded while it was not the last.
    const isExcused =
      includes(chain.at(-1)?.folded ?? [], newest.seq) &&
      (newest.seq < fork || items.slice(newest.seq).some(({ role }) => role === 'erased'))
    if (!isSent && !isExcused) yield 'F4: the newest user message is not sent'
  }

  for (const { seq, itemId } of next.recalled.filter((passage) => !passage.conversationId)) {
    const item = items[seq]
    // The request may hold only a part of a file or result.
    if (item?.id !== itemId || (held.has(itemId) && !isBulky(item)))
      yield `R6: the item at ${seq} should not be recalled`
  }
}

function partsOf(content: ChatCompletionsMessage['content'] | undefined): { type: string; text?: string }[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? [])
}

function asPromptMessage({
  role,
  content,
  tool_calls = [],
  tool_call_id,
}: ChatCompletionsMessage): PromptMessage {
  if (role === 'tool') return { role, content: [{ type: 'tool-result', toolCallId: tool_call_id }] }
  const calls = tool_calls.map(({ id }) => ({ type: 'tool-call', toolCallId: id }))
  return { role, content: [...partsOf(content), ...calls] }
}
