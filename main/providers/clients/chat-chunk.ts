import type { StreamEvent } from './stream-events.ts'

type Fields = Record<string, unknown>

const isObject = (value: unknown): value is Fields => typeof value === 'object' && value !== null
const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {})
const firstChoice = ({ choices }: Fields): Fields => fieldsOf(Array.isArray(choices) ? choices[0] : undefined)
const count = (value: unknown): number => (typeof value === 'number' ? value : 0)

/** The error that an event reports, wherever its server puts it. Nothing that the model wrote is part of it. */
export function errorIn({ data, isError }: StreamEvent): unknown {
  if (isError) return data
  const event = fieldsOf(data)
  const miniMax = fieldsOf(event.base_resp).status_code ? event.base_resp : undefined
  const nested = [event.error, firstChoice(event).error, fieldsOf(event.x_groq).error, miniMax].find(
    (error) => (isObject(error) ? Object.values(error).some(Boolean) : error),
  )
  if (event.choices) return nested
  const isLabelled = [event.type, event.object, event.status].includes('error')
  const hasErrorCode = event.code && Number(event.code) !== 200
  const isBare = event.detail || event.errors || (hasErrorCode && (event.message || event.msg))
  return nested || isLabelled || isBare ? event : undefined
}

function usageOf(usage: Fields): Fields {
  const details = fieldsOf(usage.prompt_tokens_details)
  const cached = count(details.cached_tokens ?? usage.prompt_cache_hit_tokens)
  const stated = count(usage.prompt_tokens)
  return {
    // More cached tokens than input means that the server left them out of it.
    prompt_tokens: cached > stated ? stated + cached : stated,
    // Google counts reasoning in the total but not in the completion.
    completion_tokens: Math.max(
      count(usage.completion_tokens),
      count(usage.total_tokens) - stated - (cached > stated ? cached : 0),
    ),
    total_tokens: count(usage.total_tokens),
    prompt_tokens_details: { cached_tokens: cached, cache_write_tokens: details.cache_write_tokens },
  }
}

function callOf(given: unknown, position: number | undefined): Fields {
  const call = fieldsOf(given)
  const { name, arguments: input } = fieldsOf(call.function)
  return {
    ...call,
    index: call.index ?? position,
    type: 'function',
    function: { name, arguments: isObject(input) ? JSON.stringify(input) : input },
  }
}

export interface ChatChunk {
  choices: { index: 0; delta: Fields; finish_reason?: string }[]
  usage?: Fields
  /** Where Groq's client reads the usage. */
  x_groq?: { usage: Fields }
}

/**
 * An event in the one shape that every client reads, or nothing if it carries neither content nor usage. A whole
 * `message` counts only if nothing was streamed before it, since some servers repeat it at the end.
 */
export function chunkOf(data: unknown, hasStreamed: boolean): ChatChunk | undefined {
  const event = fieldsOf(data)
  const choice = firstChoice(event)
  const endsEmpty = choice.finish_reason && Object.keys(fieldsOf(choice.delta)).length === 0
  const whole = !hasStreamed && isObject(choice.message) && (!choice.delta || endsEmpty)
  const { role: _role, tool_calls: calls, ...delta } = fieldsOf(whole ? choice.message : choice.delta)
  // The older completions API, which some servers still answer in.
  if (typeof choice.text === 'string' && !choice.delta && !choice.message) delta.content = choice.text
  if (Array.isArray(calls)) delta.tool_calls = calls.map((call, at) => callOf(call, whole ? at : undefined))
  const stated = choice.finish_reason
  const finish =
    typeof stated === 'string' && stated && stated !== 'null' ? stated : whole ? 'stop' : undefined
  const choices =
    finish || Object.keys(delta).length > 0 ? [{ index: 0 as const, delta, finish_reason: finish }] : []

  const reported = [fieldsOf(event.x_groq).usage, event.usage, choice.usage].find(isObject)
  if (!reported) return choices.length > 0 ? { choices } : undefined
  const usage = usageOf(reported)
  return { choices, usage, x_groq: { usage } }
}
