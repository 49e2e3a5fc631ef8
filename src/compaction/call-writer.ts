import { classifyError } from '../failures/classify.ts'
import { PleatError } from '../failures/failure.ts'
import { unlessAborted } from '../pace.ts'
import { countPaced, MESSAGE_OVERHEAD, type TokenCounter } from '../text/counter.ts'
import type { SummaryTask, SummaryWriter } from '../context/summarizer.ts'

const ENVELOPE_TOKENS = 3 * MESSAGE_OVERHEAD

/** What a writer's model may write for a summary of this budget, and the raw tokens left for instructions and prompt. */
export function roomOf(
  writer: SummaryWriter,
  budgetTokens: number,
): { maxOutputTokens: number; inputTokens: number } {
  const { window, maxOutput, scale } = writer.modelLimits.current()
  const maxOutputTokens = Math.max(16, Math.floor(Math.min(2 * budgetTokens * scale, maxOutput, window / 3)))
  return { maxOutputTokens, inputTokens: Math.floor((window - maxOutputTokens) / scale) - ENVELOPE_TOKENS }
}

export type CallOutcome =
  | { kind: 'written'; text: string }
  /** It was not sent, being `excess` tokens too large (R1). */
  | { kind: 'too-large'; excess: number }
  /** The server could not take it, and its limits are now known better. */
  | { kind: 'refused' }

/** Makes one call. An error, an empty reply and a cut-off reply all throw (F7). */
export async function callWriter(
  writer: SummaryWriter,
  task: SummaryTask,
  count: TokenCounter,
): Promise<CallOutcome> {
  const tokens = count(task.instructions) + (await countPaced(task.prompt, count))
  const excess = tokens - roomOf(writer, task.budgetTokens).inputTokens
  if (excess > 0) return { kind: 'too-large', excess }
  task.signal.throwIfAborted()

  const raw = tokens + ENVELOPE_TOKENS
  let answer
  try {
    answer = await unlessAborted(writer.summarize(task), task.signal)
  } catch (error) {
    task.signal.throwIfAborted()
    const fault = classifyError(error)
    if (writer.modelLimits.refused(raw, task.maxOutputTokens, fault)) return { kind: 'refused' }
    throw new PleatError(fault.failure)
  }
  const reply = typeof answer === 'string' ? { text: answer } : answer
  // A server that silently read only part has not seen every source.
  if (writer.modelLimits.accepted(raw, reply.inputTokens) === 'truncated') return { kind: 'refused' }
  if (reply.cutOff) throw new PleatError('summary-cut-off')
  if (!reply.text.trim()) throw new PleatError('empty-reply')
  return { kind: 'written', text: reply.text }
}
