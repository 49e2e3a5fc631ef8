import type { RequestContext, Writer } from '../../context/request-context.ts'
import { foldRequest } from '../../memory/summary/fold-prompt.ts'
import { MESSAGE_OVERHEAD } from '../../text/counter.ts'

export const MAX_STAGES = 8
/** What a chat template adds to a summary call. */
export const ENVELOPE_TOKENS = 3 * MESSAGE_OVERHEAD
/** Models overshoot the length that they are asked for, and a reply that is cut off is lost. */
const OUTPUT_MARGIN = 1.5
/** What pins and a user message given as reference may take of a summary call's input, together. */
const BACKGROUND = { share: 0.08, most: 1200 }

/** The output that a call is sure to have for a summary of this budget, and the raw tokens left for its input. */
export function callRoom(
  writer: Writer,
  budgetTokens: number,
): { outputTokens: number; inputTokens: number } {
  const { window, maxOutput, scale } = writer.modelLimits.current(writer.window)
  const outputTokens = Math.max(
    16,
    Math.floor(Math.min(OUTPUT_MARGIN * budgetTokens * scale, maxOutput, window / 3)),
  )
  return { outputTokens, inputTokens: Math.floor((window - outputTokens) / scale) - ENVELOPE_TOKENS }
}

export function backgroundRoom({ budget }: RequestContext, writer: Writer): number {
  return Math.min(
    BACKGROUND.most,
    Math.floor(BACKGROUND.share * callRoom(writer, budget.summary).inputTokens),
  )
}

/** The room for sources in one call. It allows for a full summary, so that it stays the same from stage to stage. */
export function stageRoom(
  context: RequestContext,
  writer: Writer,
  previousSummary = '',
  focus?: string,
): number {
  const { count, budget } = context
  const { outputTokens: maxOutputTokens, inputTokens } = callRoom(writer, budget.summary)
  const { instructions, prompt } = foldRequest(
    { previousSummary: '…', focus, pins: [], sourceItemIds: [], messages: [] },
    { budgetTokens: budget.summary, maxOutputTokens, trusted: Boolean(writer.trusted), isRetry: true, count },
  )
  const summary = Math.max(budget.summary, count(previousSummary))
  return inputTokens - count(instructions) - count(prompt) - backgroundRoom(context, writer) - summary
}

/** About how many calls the model would need to fold this many tokens. */
export function estimateCalls(context: RequestContext, tokens: number): number {
  const room = Math.max(1, context.writer ? stageRoom(context, context.writer) : 0)
  // Whole turns never fill a stage to the brim.
  return Math.ceil((tokens <= room ? tokens : tokens * 1.25) / room)
}
