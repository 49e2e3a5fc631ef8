import { PleatError } from '../failures/failure.ts'
import type { Usage } from '../history/item.ts'
import { unlessAborted } from '../unless-aborted.ts'
import { type CallOptions, currentModel, type ModelObject, type StreamPart } from './model.ts'

/** No token averages this many characters, so a stream that passes it is ignoring its output limit. */
const CHARACTERS_PER_TOKEN = 24
const LEAST_LENGTH_LIMIT = 400_000

export interface CallEnding {
  reason: 'complete' | 'cut-off'
  usage?: Usage
}

export function usageOf({
  inputTokens,
  outputTokens,
}: Extract<StreamPart, { type: 'finish' }>['usage']): Usage | undefined {
  if (!inputTokens.total) return undefined
  const { total: input, cacheRead, cacheWrite } = inputTokens
  return { input, output: outputTokens.total ?? 0, cacheRead, cacheWrite }
}

/**
 * Streams one call, with no retry. It throws for an error, a stream that breaks off, or `silenceMs` without content,
 * and it ends a stream that would never end.
 */
export async function callModel(
  model: ModelObject,
  options: CallOptions & { abortSignal: AbortSignal; maxOutputTokens: number },
  silenceMs: number,
  onPart: (part: StreamPart) => void,
): Promise<CallEnding> {
  const call = new AbortController()
  const abort = (): void => call.abort(options.abortSignal.reason)
  options.abortSignal.throwIfAborted()
  options.abortSignal.addEventListener('abort', abort)
  let heardAt = performance.now()
  const watch = (): void => {
    const left = heardAt + silenceMs - performance.now()
    if (left > 0) timer = setTimeout(watch, left)
    else call.abort(new PleatError('timed-out', `(Nothing came for ${Math.round(silenceMs / 1000)} s.)`))
  }
  let timer = setTimeout(watch, silenceMs)
  let reader: ReadableStreamDefaultReader<StreamPart> | undefined
  let drained = false

  const read = async (): Promise<CallEnding> => {
    const current = await currentModel(model)
    reader = (await current.doStream({ ...options, abortSignal: call.signal })).stream.getReader()
    let room = Math.max(LEAST_LENGTH_LIMIT, options.maxOutputTokens * CHARACTERS_PER_TOKEN)
    let ending: CallEnding | undefined
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      call.signal.throwIfAborted()
      const part = next.value
      if (part.type === 'error') throw part.error
      if (part.type === 'finish') ending = endingOf(part)
      const length =
        'delta' in part ? part.delta.length : part.type === 'tool-call' ? part.toolName.length + 1000 : 0
      if (length > 0) heardAt = performance.now()
      if ((room -= length) < 0) return { reason: 'cut-off' }
      onPart(part)
    }
    drained = true
    if (!ending) throw new PleatError('stream-broken')
    return ending
  }

  try {
    return await unlessAborted(read(), call.signal)
  } finally {
    clearTimeout(timer)
    options.abortSignal.removeEventListener('abort', abort)
    if (!drained) {
      call.abort()
      reader?.cancel().catch(() => {})
    }
  }
}

function endingOf({ finishReason, usage }: Extract<StreamPart, { type: 'finish' }>): CallEnding {
  const { unified, raw } = finishReason
  if (unified === 'content-filter')
    throw new PleatError('request-refused', "(The provider's content filter stopped the reply.)")
  const unexplained = unified === 'other' && raw === undefined && !usage.outputTokens.total
  if (unified === 'error' || unified === 'interrupted' || unexplained) throw new PleatError('stream-broken')
  return { reason: unified === 'length' ? 'cut-off' : 'complete', usage: usageOf(usage) }
}
