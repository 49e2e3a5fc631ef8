import { callModel } from '../../src/ai-sdk/call-model.ts'
import { toPrompt } from '../../src/ai-sdk/prompt.ts'
import type { Compactor } from '../../src/compaction/compactor.ts'
import type { ModelLimits } from '../../src/context/model-limits.ts'
import { Attempts } from '../../src/failures/attempts.ts'
import { classifyError, type ProviderFault } from '../../src/failures/classify.ts'
import { PleatError } from '../../src/failures/failure.ts'
import type { AssistantItem } from '../../src/history/item.ts'
import type { Assembled } from '../../src/request/assemble.ts'
import { unlessAborted } from '../../src/unless-aborted.ts'
import { callSettings, type ChatModel, noticeOf } from '../models/chat-model.ts'
import { type Ending, Reply } from './reply.ts'
import type { Services } from './services.ts'
import type { Transcript } from './transcript.ts'

export interface Answerer {
  chat: ChatModel
  modelLimits: ModelLimits
}

interface RoundParts extends Pick<Services, 'store' | 'toolbox' | 'compaction' | 'count' | 'options'> {
  transcript: Transcript
  compactor: Compactor
  model(): Answerer
  notify(notice: string): void
}

/** A request with the model that it was built for. */
interface Attempt extends Answerer {
  assembled: Assembled
  maxOutputTokens: number
  /** Stores the cut that a trial request was built with. */
  keep?: () => void
}

/** One round: a request that fits, and its reply. It throws only if nothing of a reply arrived. */
export async function requestReply(parts: RoundParts, signal: AbortSignal): Promise<AssistantItem> {
  let attempt = await prepare(parts, signal)
  let attempts = new Attempts(attempt.modelLimits)
  for (;;) {
    const outcome = await stream(parts, attempt, attempts, signal)
    if ('role' in outcome) return outcome
    const { assembled, maxOutputTokens, chat } = attempt
    const next = await attempts.afterFailure(
      outcome,
      { rawTokens: assembled.rawTokens, maxOutputTokens },
      signal,
    )
    // Even the same request is built afresh, since text may have been deleted during the wait (H5, J3).
    attempt = await (next.kind === 'trial'
      ? prepareTrial(parts, next.window, attempts, signal)
      : prepare(parts, signal))
    if (attempt.chat.key !== chat.key) attempts = new Attempts(attempt.modelLimits)
    else if (next.kind === 'resend')
      attempt.maxOutputTokens = Math.min(attempt.maxOutputTokens, next.maxOutputTokens)
  }
}

async function prepare(parts: RoundParts, signal: AbortSignal): Promise<Attempt> {
  const { store, compactor } = parts
  const { branchId, projectId } = parts.transcript.conversation
  await unlessAborted(store.indexed(projectId === undefined ? branchId : undefined), signal)
  const assembled = await compactor.prepareRequest(signal).catch((error: unknown) => {
    // Stopping a turn that waits for a summary stops the summary.
    compactor.cancelTask()
    throw error
  })
  return { assembled, ...parts.model(), maxOutputTokens: assembled.request.maxOutputTokens }
}

/** A request under a smaller window, for a server that refuses without saying why (R4). */
async function prepareTrial(
  parts: RoundParts,
  window: number,
  attempts: Attempts,
  signal: AbortSignal,
): Promise<Attempt> {
  const trial = await parts.compactor.prepareSmaller(window, signal).catch(() => {
    throw new PleatError(attempts.failure)
  })
  return { ...trial, ...parts.model(), maxOutputTokens: trial.assembled.request.maxOutputTokens }
}

/** The reply, however it ended, or else why none began. */
async function stream(
  parts: RoundParts,
  { assembled, chat, modelLimits, maxOutputTokens, keep }: Attempt,
  attempts: Attempts,
  signal: AbortSignal,
): Promise<AssistantItem | ProviderFault> {
  const { transcript, store, count } = parts
  const { request, prefix } = assembled
  const recalled = assembled.recalled.map(({ title: _title, ...passage }) => passage)
  const { definitions } = parts.toolbox.offer(modelLimits, transcript.conversation.window)
  const call = {
    prompt: toPrompt(request, (image) => store.attachments.original(image.id)),
    ...(definitions.length > 0 && { tools: definitions }),
    ...callSettings(chat, transcript.conversation),
    maxOutputTokens,
    abortSignal: signal,
  }
  const isFirstRound = request.messages.at(-1)?.role === 'user'
  const wait = parts.compaction.backgroundCalls.beforeReply(chat)
  const reply = new Reply({
    transcript,
    count,
    heading: { model: chat.name, ...(isFirstRound && recalled.length > 0 && { recalled }) },
    origin: { modelKey: chat.key, prefix },
    onStart() {
      wait.began()
      keep?.()
    },
  })

  let ending: Ending
  try {
    const { reason, usage } = await callModel(
      chat.languageModel,
      call,
      parts.options.replyTimeoutMs,
      (part) => {
        const notice = part.type === 'stream-start' && noticeOf(part.warnings)
        if (notice) parts.notify(notice)
        reply.take(part)
      },
    )
    if (attempts.answered(assembled, usage?.input) === 'truncated')
      parts.notify(truncated(request.tokens, usage!.input))
    if (!reply.hasAnswer && (reason === 'complete' || !reply.started)) throw new PleatError('empty-reply')
    ending = {
      usage: usage && { ...usage, cost: chat.costOf?.(usage) },
      ...(reason === 'cut-off' && { status: 'cut-off' }),
    }
  } catch (error) {
    if (!reply.started) signal.throwIfAborted()
    const fault = classifyError(error)
    if (!reply.started) return fault
    if (!signal.aborted) modelLimits.refused(assembled.rawTokens, maxOutputTokens, fault)
    ending = signal.aborted ? { status: 'stopped' } : { status: 'failed', failure: fault.failure }
  } finally {
    wait.ended()
  }
  return reply.end(ending)
}

function truncated(sent: number, read: number): string {
  return `The server read only ${read} of about ${sent} tokens, so this reply may have missed part of the conversation. Later requests will be compacted to fit. To use more, raise the server's context length.`
}
