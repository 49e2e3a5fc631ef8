import { setTimeout as sleep } from 'node:timers/promises'
import { callModel } from '../../src/ai-sdk/call-model.ts'
import { toPrompt } from '../../src/ai-sdk/prompt.ts'
import { MOST_REFUSALS } from '../../src/context/model-limits.ts'
import { classifyError, type ProviderFault } from '../../src/failures/classify.ts'
import { failure, PleatError } from '../../src/failures/failure.ts'
import type { AssistantItem } from '../../src/history/item.ts'
import type { Assembled } from '../../src/request/assemble.ts'
import type { Thread } from '../service/thread.ts'
import { Reply } from './reply.ts'
import type { RightOfWay } from './right-of-way.ts'

/** The pauses before a busy or failing server is asked again. It is the user's to decide after that. */
const RETRY_DELAYS_MS = [400, 1200]
const LONGEST_RETRY_MS = 15_000
const WITHOUT_IMAGES =
  'The server refused an image, so the model answers without seeing the images. Choose a model that reads images, or attach a smaller one.'

/** One round: a request that fits, and its reply. It throws only if nothing of a reply arrived. */
export async function requestReply(
  thread: Thread,
  way: RightOfWay,
  signal: AbortSignal,
): Promise<AssistantItem> {
  for (let refusals = 0, retries = 0; ;) {
    await thread.service.store.items.indexer.finishLongItems()
    const assembled = await thread.compactor.prepareRequest(signal)
    thread.status.set({ activity: 'replying' })
    const outcome = await stream(thread, assembled, way, signal)
    if ('item' in outcome) return outcome.item

    const { fault, learned } = outcome
    if (learned && ++refusals <= MOST_REFUSALS) continue
    const passing = fault.failure.code === 'rate-limited' || fault.failure.code === 'server-error'
    const delay = RETRY_DELAYS_MS[retries++]
    if (!passing || delay === undefined || (fault.retryAfterMs ?? 0) > LONGEST_RETRY_MS)
      throw new PleatError(fault.failure)
    await sleep(fault.retryAfterMs ?? delay, undefined, { signal })
  }
}

async function stream(
  thread: Thread,
  { request, rawTokens, unsureTokens, recalled, prefix }: Assembled,
  way: RightOfWay,
  signal: AbortSignal,
): Promise<{ item: AssistantItem } | { fault: ProviderFault; learned: boolean }> {
  const { store, toolbox, options } = thread.service
  const { chat, modelLimits } = thread.models()
  if (!chat) throw new PleatError('no-model')
  const { definitions } = toolbox.offer(modelLimits, thread.conversation.window)
  const call = {
    prompt: toPrompt(request, (image) => store.attachments.imageBytes(image.id)),
    ...(definitions.length > 0 && { tools: definitions }),
    maxOutputTokens: request.maxOutputTokens,
    abortSignal: signal,
  }
  const isFirstRound = request.messages.at(-1)?.role === 'user'
  const reply = new Reply(thread, {
    model: chat.name,
    ...(isFirstRound && recalled.length > 0 && { recalled }),
  })
  const origin = { modelKey: chat.key, prefix }
  const claim = way.claim(chat)
  // A slow model's first word is the moment to show the new meter; an instant one's is not worth the work.
  const meter = setTimeout(() => thread.status.publishContext(), 20)

  let ending: Pick<AssistantItem, 'status' | 'failure' | 'usage'>
  try {
    const { reason, usage } = await callModel(chat.languageModel, call, options.replyTimeoutMs, (part) => {
      if (part.type === 'stream-start' && part.warnings.some(leftOutImages))
        thread.status.set({ notice: WITHOUT_IMAGES })
      reply.take(part)
      if (reply.started) claim.answered()
    })
    if (modelLimits.accepted(rawTokens, usage?.input, unsureTokens) === 'truncated')
      thread.status.set({ notice: truncated(request.tokens, usage!.input) })
    if (!reply.hasAnswer && (reason === 'complete' || !reply.started)) throw new PleatError('empty-reply')
    ending = {
      usage: usage && { ...usage, cost: chat.costOf?.(usage) },
      ...(reason === 'cut-off' && { status: 'cut-off' }),
    }
  } catch (error) {
    const fault = signal.aborted ? { failure: failure('cancelled') } : classifyError(error)
    const learned = modelLimits.refused(rawTokens, request.maxOutputTokens, fault)
    if (!reply.started) return { fault, learned }
    ending = signal.aborted ? { status: 'stopped' } : { status: 'failed', failure: fault.failure }
  } finally {
    clearTimeout(meter)
    claim.release()
  }
  return { item: (await reply.end(ending, origin))! }
}

function leftOutImages(warning: { type: string; feature?: string }): boolean {
  return warning.type === 'unsupported' && warning.feature === 'images'
}

function truncated(sent: number, read: number): string {
  return `The server read only ${read} of about ${sent} tokens, so this reply may have missed part of the conversation. Later requests will be compacted to fit. To use more, raise the server's context length.`
}
