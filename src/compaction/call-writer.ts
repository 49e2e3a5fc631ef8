import type { Writer } from '../context/request-context.ts'
import type { SummaryReply, SummaryTask } from '../context/summarizer.ts'
import { Attempts } from '../failures/attempts.ts'
import { classifyError } from '../failures/classify.ts'
import { PleatError } from '../failures/failure.ts'
import type { Without } from '../history/item.ts'
import type { TokenCounter } from '../text/counter.ts'
import { unlessAborted } from '../unless-aborted.ts'
import { callRoom, ENVELOPE_TOKENS } from './plan/stage-room.ts'

/** Enough for a model that thinks before it writes, and a limit on what one that never stops can cost. */
const THINKING_TOKENS = 8000
/** Our count of the input may be this far below the server's. */
const COUNT_ERROR = 1.08

/** What every call of one run has in common. */
export interface CallTerms extends Pick<SummaryTask, 'trigger' | 'deferred' | 'signal'> {
  onCall: () => void
  /** What has been tried so far. Absent: this call is the first. */
  attempts?: Attempts
}

type Question = Without<SummaryTask, keyof CallTerms | 'maxOutputTokens'>

/** Why a call has to be planned again. */
export type NotCalled =
  /** It was not sent, being `excess` tokens too large (R1). */
  | { kind: 'too-large'; excess: number }
  /** The server could not take it, and its limits are now known better, or calls are to be tried under `window`. */
  | { kind: 'refused'; window?: number }

/** Makes one call, with all the free room for its reply. An error and a cut-off reply throw (F7). */
export async function callWriter(
  writer: Writer,
  question: Question,
  {
    onCall,
    attempts = new Attempts(writer.modelLimits, { waits: false }),
    trigger,
    deferred,
    signal,
  }: CallTerms,
  count: TokenCounter,
): Promise<{ kind: 'answered'; text: string } | NotCalled> {
  const tokens = count(question.instructions) + count(question.prompt)
  const { inputTokens, outputTokens } = callRoom(writer, question.budgetTokens)
  if (tokens > inputTokens) return { kind: 'too-large', excess: tokens - inputTokens }
  signal.throwIfAborted()
  const raw = tokens + ENVELOPE_TOKENS
  const { window, maxOutput, scale } = writer.modelLimits.current(writer.window)
  const free = Math.min(
    Math.floor(window - raw * scale * COUNT_ERROR),
    maxOutput,
    outputTokens + THINKING_TOKENS,
    writer.modelLimits.allowedOutput(raw),
  )
  let maxOutputTokens = Math.max(outputTokens, free)

  let answer: string | SummaryReply | undefined
  while (answer === undefined) {
    onCall()
    try {
      answer =
        (await unlessAborted(
          writer.summarize({ ...question, maxOutputTokens, trigger, deferred, signal }),
          signal,
        )) ?? ''
    } catch (error) {
      signal.throwIfAborted()
      const next = await attempts.afterFailure(
        classifyError(error),
        { rawTokens: raw, maxOutputTokens },
        signal,
      )
      if (next.kind !== 'resend')
        return { kind: 'refused', window: next.kind === 'trial' ? next.window : undefined }
      maxOutputTokens = next.maxOutputTokens
    }
  }
  const reply = typeof answer === 'string' ? { text: answer } : answer
  // A server that silently read only part has not seen every source. One low reading is no proof, so it is heeded once.
  const read = attempts.answered({ rawTokens: raw }, reply.inputTokens)
  if (read === 'truncated') return { kind: 'refused' }
  if (read === 'doubtful' && !writer.window) return { kind: 'refused', window: reply.inputTokens }
  if (reply.cutOff) throw new PleatError('summary-cut-off')
  return { kind: 'answered', text: reply.text }
}
