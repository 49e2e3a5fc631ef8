import { type RequestContext, tokensIn } from '../context/request-context.ts'
import type { FoldSource, SummaryWriter } from '../context/summarizer.ts'
import { PleatError } from '../failures/failure.ts'
import { isMessage, type Item } from '../history/item.ts'
import type { ProposedPins } from '../history/pin.ts'
import type { Checkpoint } from '../history/records.ts'
import { batchesOf, newestUserItem } from '../history/turns.ts'
import { carryPins } from '../memory/pins/carried-pins.ts'
import { fitPins, pinsFor } from '../memory/pins/choose-pins.ts'
import { boundSummary, shareBudget } from '../memory/summary/bound.ts'
import { compressRequest } from '../memory/summary/compress-prompt.ts'
import { foldRequest } from '../memory/summary/fold-prompt.ts'
import { createQuickSummary } from '../memory/summary/quick-summary.ts'
import { readFoldReply } from '../memory/summary/read-reply.ts'
import { withoutRecords } from '../memory/summary/records.ts'
import { foldedWorks, gatherWorksInSteps, workLines } from '../memory/works/gather-works.ts'
import { createPacer } from '../pace.ts'
import { clipToTokens } from '../text/counter.ts'
import { type CallTerms, callWriter, type NotCalled } from './call-writer.ts'
import { checkpointAfter } from './plan/checkpoint.ts'
import type { Plan } from './plan/plan.ts'
import type { Outline } from './plan/reuse.ts'
import { backgroundRoom, callRoom } from './plan/stage-room.ts'
import type { Step } from './plan/step.ts'

/** A quick summary keeps at most this share of what it folds, so that even a small fold frees room. */
const QUICK_SHARE = 0.5

export type Written = { kind: 'written'; checkpoint: Checkpoint } | NotCalled

type ModelStep = Extract<Step, { kind: 'model' }>

/** Makes the checkpoint of one step: its summary, within the bound, and its pins. It stores nothing. */
export async function writeCheckpoint(
  context: RequestContext,
  plan: Plan,
  { head, step, outline }: { head: Checkpoint | undefined; step: Step; outline: Outline },
  terms: CallTerms,
): Promise<Written> {
  const { history, count, budget, policy } = context
  const reply =
    step.kind === 'model' ? await askModel(context, sourceOf(context, plan, head, step), terms) : undefined
  if (reply && reply.kind !== 'accepted') return reply

  // A quick summary can cover a hundred thousand items, and must not hold up other work for all that time.
  const pace = createPacer(terms.signal)
  const gathering = gatherWorksInSteps(history, foldedWorks(history, head), step.sources)
  let progress = gathering.next()
  for (; !progress.done; progress = gathering.next()) await pace()
  const gathered = progress.value
  const shares = {
    userRecords: outline.userRecords,
    works: workLines(gathered),
    budgetTokens: budget.summary,
    count,
  }
  const earlier = withoutRecords(head?.summary ?? '', head?.userRecords ?? [])

  const quickRoom = Math.floor(count(earlier) + QUICK_SHARE * tokensIn(history, step.sources))
  const quick =
    step.kind === 'quick'
      ? createQuickSummary({
          previous: earlier,
          focus: plan.focus,
          budgetTokens: Math.min(shareBudget(shares).room, quickRoom),
          count,
        })
      : undefined

  let instructions = plan.knownPins ?? head?.instructions ?? []
  let messageCount = 0
  for (const batch of batchesOf(history, step.sources)) {
    quick?.add(batch)
    messageCount += batch.filter(isMessage).length
    if (!plan.knownPins)
      instructions = carryPins(
        instructions,
        batch,
        policy,
        reply?.proposed ?? plan.proposed,
        context.carriedRules,
      )
    await pace()
  }

  const compressor =
    plan.quick || quick || !policy.compressSummaries ? undefined : (context.compressor ?? context.writer)
  const bounded = await boundSummary({
    ...shares,
    written: reply?.summary ?? quick?.text(instructions) ?? earlier,
    compress:
      compressor && ((records, budgetTokens) => compress(context, compressor, records, budgetTokens, terms)),
    trusted: Boolean(compressor?.trusted),
  })
  return {
    kind: 'written',
    checkpoint: checkpointAfter(history, head, outline, {
      ...bounded,
      messageCount,
      instructions,
      foldedWorks: gathered,
    }),
  }
}

/** All that the model is given (F1). */
function sourceOf(
  context: RequestContext,
  plan: Plan,
  head: Checkpoint | undefined,
  step: ModelStep,
): FoldSource {
  const { history, count } = context
  const room = backgroundRoom(context, context.writer!)
  // Rounds that are folded without their user message make no sense alone.
  const rounds = step.messages.find(
    (item: Item, index) => item.role !== 'user' && (index === 0 || item.seq > (plan.insideTurn ?? Infinity)),
  )
  const question = rounds && newestUserItem(history, rounds.seq)?.text
  const reference = question ? clipToTokens(question, Math.floor(room * 0.75), count, 'start') : undefined
  const pins = fitPins(
    context,
    pinsFor(context, head),
    Math.min(context.budget.pins, room - count(reference ?? '')),
  )
  return {
    previousSummary: head?.summary ?? '',
    sourceItemIds: step.messages.map((message) => message.id),
    messages: step.messages,
    pins: pins.filter((pin) => !pin.suspended),
    focus: plan.focus,
    reference,
  }
}

/** A reply that is no summary of its source gets one more try (F8). */
async function askModel(
  { writer, budget, count }: RequestContext,
  source: FoldSource,
  terms: CallTerms,
): Promise<{ kind: 'accepted'; summary: string; proposed: ProposedPins } | NotCalled> {
  const budgetTokens = budget.summary
  const trusted = Boolean(writer!.trusted)
  const maxOutputTokens = callRoom(writer!, budgetTokens).outputTokens
  for (const isRetry of [false, true]) {
    const request = foldRequest(source, { budgetTokens, maxOutputTokens, trusted, isRetry, count })
    const outcome = await callWriter(
      writer!,
      { kind: 'fold', source, budgetTokens, ...request },
      terms,
      count,
    )
    if (outcome.kind !== 'answered') return outcome
    const reply = readFoldReply(outcome.text, source, trusted)
    if (reply.kind === 'accepted') return reply
    if (reply.reason === 'empty') throw new PleatError('empty-reply')
  }
  throw new PleatError('not-a-summary')
}

/** Whatever goes wrong, the newest records are kept instead (B2). */
async function compress(
  { count }: RequestContext,
  writer: SummaryWriter,
  summary: string,
  budgetTokens: number,
  terms: CallTerms,
): Promise<string | undefined> {
  const subject = {
    kind: 'compress' as const,
    summary,
    budgetTokens,
    ...compressRequest(summary, budgetTokens),
  }
  const outcome = await callWriter(writer, subject, { ...terms, attempts: undefined }, count).catch(
    () => undefined,
  )
  return outcome?.kind === 'answered' ? outcome.text : undefined
}
