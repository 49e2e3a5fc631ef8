import { toPrompt } from '../../src/ai-sdk/prompt.ts'
import { PleatError } from '../../src/failures/failure.ts'
import type { History, ReadonlyHistory } from '../../src/history/history.ts'
import { isMessage, type Item } from '../../src/history/item.ts'
import { includes, type Range, sizeOf, union } from '../../src/history/ranges.ts'
import { SketchHistory } from '../../src/history/sketch-history.ts'
import { current } from '../../src/compaction/plan/candidate.ts'
import type { Compactor } from '../../src/compaction/compactor.ts'
import { inForce, type RequestContext } from '../../src/context/request-context.ts'
import { internalsOf } from '../service/internals.ts'
import { isBulky } from '../../src/memory/cards/card.ts'
import type { Service } from '../service/service.ts'
import { isRunning } from '../storage/items.ts'
import { brokenRule } from './prompt-rules.ts'

/**
 * Checks a conversation's stored state and its next request against the guarantees. It returns one line for each that
 * is broken, starting with its name, so a test can expect an empty list. It reads the whole conversation.
 */
export async function checkGuarantees(service: Service, conversationId: string): Promise<string[]> {
  const conversation = internalsOf.get(service)?.conversations.get(conversationId)
  if (!conversation) throw new PleatError('invalid-input', 'The service must come from createService.')
  const { compactor } = conversation.compaction
  const { history } = conversation.transcript
  const context = compactor.context()
  const items = context.history.read(0, context.history.length)
  const stuck = conversation.lane.busy ? undefined : items.find(isRunning)
  return [
    ...(items.some((item, seq) => item.seq !== seq) ? ['H1: an item is missing from the transcript'] : []),
    ...(stuck ? [`E2: the row at ${stuck.seq} is running in an idle conversation`] : []),
    ...(meterAgrees(context, history) ? [] : ['R1: the meter has drifted from the request']),
    ...checkChain(context.history),
    ...checkFold(context.history, items),
    ...(await checkRequest(compactor, items, history.segments.at(-1)!.from)),
  ]
}

function meterAgrees(context: RequestContext, history: History): boolean {
  const { size } = current(context)
  const afresh = current({ ...context, history: new SketchHistory(history) }).size
  return size.fits === afresh.fits && (!size.fits || size.used === afresh.used)
}

function* checkChain(history: ReadonlyHistory): Generator<string> {
  const { head } = inForce(history)
  if (history.cut()?.headId !== head?.id) yield 'H2: the cut names a checkpoint that is gone'
  let covered: Range[] = []
  let total = 0
  for (
    let link = head;
    link;
    link = link.previousId === undefined ? undefined : history.checkpoint(link.previousId)
  ) {
    covered = union(covered, link.sources)
    total += sizeOf(link.sources)
    const { after, budget } = link.provenance.bound
    if (after > budget && link.provenance.author !== 'user')
      yield `B2: a summary of ${after} tokens is over its budget of ${budget}`
  }
  if (total !== sizeOf(covered)) yield 'H2: an item is a source of two checkpoints'
  if (JSON.stringify(covered) !== JSON.stringify(head?.folded ?? []))
    yield 'H2: a folded item is a source of no checkpoint'
}

function* checkFold(history: ReadonlyHistory, items: Item[]): Generator<string> {
  const { head, pins, cards } = inForce(history)
  const isFolded = (seq: number): boolean => includes(head?.folded ?? [], seq)
  if ((head?.folded.at(-1)?.to ?? 0) > items.length)
    yield 'H4: the cut folds items that this branch does not hold'
  for (const { itemId, seq } of [...pins, ...cards]) {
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

async function checkRequest(compactor: Compactor, items: Item[], fork: number): Promise<string[]> {
  const context = compactor.context()
  const { head } = inForce(context.history)
  // A request that cannot be made is a named failure, which breaks nothing.
  const next = await compactor.inspect().catch((error: unknown) => {
    if (!(error instanceof PleatError)) throw error
  })
  if (!next) return []
  const { request, recalled, folded } = next
  const broken: string[] = []
  const rule = brokenRule(toPrompt(request, () => new Uint8Array(1)))
  if (rule) broken.push(`R2: ${rule}`)
  if (request.tokens + request.maxOutputTokens > context.budget.limits.window)
    broken.push('R1: the request is over the window')

  const sent = request.messages.flatMap((message) => message.itemIds)
  const held = new Set(sent)
  if (held.size !== sent.length) broken.push('H2: an item is sent twice')
  for (const item of items.slice(context.start).filter(isMessage)) {
    const isFolded = includes(folded, item.seq)
    if (isFolded && held.has(item.id)) broken.push(`H2: the item at ${item.seq} is both folded and sent`)
    if (!isFolded && !held.has(item.id) && item.text.trim())
      broken.push(`H2: the item at ${item.seq} is neither folded nor sent`)
  }
  const newest = items.findLast((item) => item.role === 'user')
  const carrier = newest && request.messages.find((message) => message.itemIds.includes(newest.id))
  const foldedBefore = newest !== undefined && includes(head?.folded ?? [], newest.seq)
  // A side conversation, or a deletion, can leave a branch whose last user message was folded while it was not the last.
  const excused =
    foldedBefore && (newest.seq < fork || items.slice(newest.seq).some(({ role }) => role === 'erased'))
  if (newest?.text.trim() && !excused && !carrier?.text.includes(newest.text))
    broken.push('F4: the newest user message is not sent')
  for (const { seq, itemId } of recalled.filter((passage) => !passage.conversationId)) {
    const item = items[seq]
    // The request may hold only a part of a file or result.
    if (item?.id !== itemId || (held.has(itemId) && !isBulky(item)))
      broken.push(`R6: the item at ${seq} should not be recalled`)
  }
  return broken
}
