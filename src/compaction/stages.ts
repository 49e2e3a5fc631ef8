import { PleatError } from '../failures/failure.ts'
import { subtract } from '../history/ranges.ts'
import type { Checkpoint } from '../history/records.ts'
import type { Pin } from '../history/pin.ts'
import { batchesOf } from '../history/turns.ts'
import { ownTurn } from '../pace.ts'
import { cardsById, inForce, type RequestContext, tokensIn } from '../context/request-context.ts'
import { type CallOutcome, callWriter, roomOf } from './call-writer.ts'
import { FOLD_INSTRUCTIONS, foldPrompt, parseReply } from '../memory/summary/prompts.ts'
import type { FoldSource, SummaryWriter } from '../context/summarizer.ts'
import { clipToTokens } from '../text/counter.ts'
import { candidateFor, squeezed } from './candidate.ts'
import { carryPins } from '../memory/pins/carried-pins.ts'
import { fitPins, pinsFor } from '../memory/pins/choose-pins.ts'
import type { FoldPlan } from './plan-fold.ts'
import { planReach, planStage, type StageInput, type StageSources } from './plan-stage.ts'
import type { Run } from './run.ts'

/** The most of a summary call's input that pins, and the user message given as reference, may each take. */
const CONTEXT_SHARE = 0.1

type RunState = Pick<Run, 'context' | 'head'> & { options: { focus?: string } }

/** Rungs 2 and 3: one call if it fits, otherwise stages. It throws a named failure, keeping the stages it finished. */
export async function foldByModel(run: Run, writer: SummaryWriter, plan: FoldPlan): Promise<void> {
  const { history, count } = run.context
  const startTokens = count(run.head?.summary ?? '')
  let foldedTokens = 0
  let excess = 0
  let plannedFor: number | undefined
  let staged = run.calls > 0

  for (;;) {
    const pending = subtract(plan.pending, run.head?.folded ?? [])
    if (pending.length === 0) return
    await run.pace()
    if (count(run.head?.summary ?? '') > 1.25 * run.context.budget.summary) await run.rebound(true)
    const input = stageInput(run, writer, { ...plan, pending }, excess)
    if (input.roomTokens <= 0) throw new PleatError('turn-too-large')
    const stage = planStage(input)
    staged ||= stage.kind !== 'fold' || !stage.final

    if (staged && run.stages === run.maxStages) throw new PleatError('too-many-stages')
    if (staged && (plannedFor === undefined || input.roomTokens < plannedFor)) {
      plannedFor = input.roomTokens
      const { beyond } = planReach(input, run.maxStages - run.stages)
      if (beyond.length > 0) {
        foldedTokens += tokensIn(history, beyond)
        await ownTurn()
        await run.foldQuickly(beyond, 'too-long')
        continue
      }
    }
    if (stage.kind === 'refuse') {
      foldedTokens += tokensIn(history, stage.ranges)
      await run.foldQuickly(stage.ranges, stage.reason === 'unresolved' ? 'unresolved' : 'turn-too-large')
      continue
    }

    if (staged) run.options.onStage?.({ index: run.stages + 1, maxStages: run.maxStages, final: stage.final })
    const outcome = await summarize(run, writer, sourceOf(run, writer, plan, stage.sources))
    if (outcome.kind === 'too-large') {
      excess += outcome.excess
      continue
    }
    if (staged) run.stages++
    if (outcome.kind === 'refused') {
      staged = true
      run.replan()
      continue
    }

    const checkpoint = await checkpointFrom(run, writer, stage.sources, outcome.text)
    foldedTokens += tokensIn(history, stage.sources.ranges)
    // Early stages of a staged run may be small; it is the whole fold that has to gain.
    if (stage.final && !run.options.aside && count(checkpoint.summary) >= startTokens + foldedTokens) {
      throw new PleatError('no-progress')
    }
    if (run.stages === run.maxStages && !run.options.aside) {
      if (!squeezed(run.context, candidateFor(run.context, checkpoint)).size.fits)
        throw new PleatError('no-room')
    }
    run.accept(checkpoint)
  }
}

/** About how many calls a model would need to fold this many tokens. */
export function estimateCalls(context: RequestContext, writer: SummaryWriter, tokens: number): number {
  const room = Math.max(
    1,
    stageInput({ context, head: undefined, options: {} }, writer, { pending: [] }, 0).roomTokens,
  )
  // Whole turns never fill a stage to the brim.
  return Math.ceil((tokens <= room ? tokens : tokens * 1.25) / room)
}

function contextRoom(run: RunState, writer: SummaryWriter): number {
  return Math.floor(CONTEXT_SHARE * roomOf(writer, run.context.budget.summary).inputTokens)
}

/** The room is planned for a full summary and full pins, so that it stays the same from stage to stage. */
function stageInput(run: RunState, writer: SummaryWriter, plan: FoldPlan, excess: number): StageInput {
  const { history, count, budget } = run.context
  const pins = Math.min(budget.pins, contextRoom(run, writer))
  const empty = {
    ...framingOf(run, writer, plan),
    previousSummary: '…',
    pins: [],
    sourceItemIds: [],
    messages: [],
  }
  const overhead = count(FOLD_INSTRUCTIONS) + count(foldPrompt(empty, budget.summary)) + pins + excess
  const summary = Math.max(budget.summary, count(run.head?.summary ?? ''))
  const roomTokens = roomOf(writer, budget.summary).inputTokens - overhead - summary
  return { ...plan, history, cards: cardsById(inForce(history).cards), roomTokens }
}

function framingOf(
  run: RunState,
  writer: SummaryWriter,
  { insideTurn }: FoldPlan,
): Pick<FoldSource, 'focus' | 'reference'> {
  const { history, count } = run.context
  const opening = insideTurn === undefined ? undefined : history.read(insideTurn, insideTurn + 1)[0]
  const reference =
    opening?.role === 'user'
      ? clipToTokens(opening.text, contextRoom(run, writer), count, 'start')
      : undefined
  return { focus: run.options.focus, reference }
}

function sourceOf(run: Run, writer: SummaryWriter, plan: FoldPlan, sources: StageSources): FoldSource {
  const { context, head } = run
  const reachesTurn = sources.ranges.some((range) => range.to > (plan.insideTurn ?? Infinity))
  const { focus, reference } = framingOf(run, writer, plan)
  const pins: Pin[] = fitPins(
    context,
    pinsFor(context, head, head?.instructions),
    Math.min(context.budget.pins, contextRoom(run, writer)),
  )
  return {
    previousSummary: head?.summary ?? '',
    sourceItemIds: sources.messages.map((message) => message.id),
    messages: sources.messages,
    pins: pins.filter((pin) => !pin.suspended),
    focus,
    reference: reachesTurn ? reference : undefined,
  }
}

async function summarize(run: Run, writer: SummaryWriter, source: FoldSource): Promise<CallOutcome> {
  const { budget, count } = run.context
  const { maxOutputTokens } = roomOf(writer, budget.summary)
  const task = {
    kind: 'fold' as const,
    source,
    instructions: FOLD_INSTRUCTIONS,
    // A reply that is cut off is lost, so a low output limit lowers what is asked for.
    prompt: foldPrompt(source, Math.min(budget.summary, maxOutputTokens * 0.75)),
    ...run.callTerms(budget.summary, maxOutputTokens),
  }
  run.calls++
  const outcome = await callWriter(writer, task, count)
  if (outcome.kind === 'too-large') run.calls--
  return outcome
}

async function checkpointFrom(
  run: Run,
  writer: SummaryWriter,
  sources: StageSources,
  reply: string,
): Promise<Checkpoint> {
  const { history, policy } = run.context
  const { summary, ...picked } = parseReply(reply)
  if (!summary) throw new PleatError('empty-reply')
  let instructions = run.head?.instructions ?? []
  for (const batch of batchesOf(history, sources.ranges, 16)) {
    instructions = carryPins(instructions, batch, policy, picked)
    await run.pace()
  }
  const origin = { author: 'model' as const, model: writer.modelLimits.profile.name }
  return run.checkpoint(
    { sources: sources.ranges, messageCount: sources.messages.length, instructions },
    await run.bound(summary, true),
    origin,
  )
}
