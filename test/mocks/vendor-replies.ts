// Each vendor's stream for one reply: reasoning with a signature, then a text or a call of the tool `look`.
import { eventStream } from './fake-fetch.ts'

export interface VendorReply {
  signature?: string
  /** The id of a call. Without it, the reply is the text "Done." */
  callId?: string
  /** The whole prompt, and how much of it was read from the cache. */
  prompt?: number
  cached?: number
}

export function anthropicReply({ signature, callId, prompt = 0, cached = 0 }: VendorReply): Response {
  const block = (index: number, content_block: object, ...deltas: object[]) => [
    { type: 'content_block_start', index, content_block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ]
  const usage = {
    input_tokens: prompt - cached,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: 0,
  }
  const thinking = [
    { type: 'thinking_delta', thinking: 'Hmm.' },
    { type: 'signature_delta', signature },
  ]
  return eventStream([
    { type: 'message_start', message: { id: 'msg', role: 'assistant', usage } },
    ...(signature ? block(0, { type: 'thinking', thinking: '' }, ...thinking) : []),
    ...(callId
      ? block(
          1,
          { type: 'tool_use', id: callId, name: 'look', input: {} },
          { type: 'input_json_delta', partial_json: '{}' },
        )
      : block(1, { type: 'text', text: '' }, { type: 'text_delta', text: 'Done.' })),
    {
      type: 'message_delta',
      delta: { stop_reason: callId ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: 100 },
    },
    { type: 'message_stop' },
  ])
}

/** xAI's Responses API has the same shape. */
export function openAiReply({ signature, callId, prompt = 0, cached = 0 }: VendorReply): Response {
  const item = (output_index: number, item: object, ...between: object[]) => [
    { type: 'response.output_item.added', output_index, item },
    ...between,
    { type: 'response.output_item.done', output_index, item },
  ]
  const call = {
    type: 'function_call',
    id: 'fc_1',
    call_id: callId,
    name: 'look',
    arguments: '{}',
    status: 'completed',
  }
  const message = { type: 'message', id: 'msg_1', role: 'assistant', status: 'completed', content: [] }
  const place = { item_id: 'msg_1', output_index: 1, content_index: 0 }
  const text = { type: 'response.output_text.delta', ...place, delta: 'Done.' }
  const reasoning = { type: 'reasoning', id: `rs_${signature}`, summary: [], status: 'completed' }
  const usage = { input_tokens: prompt, input_tokens_details: { cached_tokens: cached }, output_tokens: 100 }
  const response = { id: 'resp', object: 'response', created_at: 1, model: 'model', output: [] }
  return eventStream([
    { type: 'response.created', response },
    ...(signature ? item(0, { ...reasoning, encrypted_content: signature }) : []),
    ...(callId ? item(1, call) : item(1, { ...message, phase: 'final_answer' }, text)),
    { type: 'response.completed', response: { ...response, status: 'completed', usage } },
  ])
}

export function googleReply({ signature, callId, prompt = 0, cached = 0 }: VendorReply): Response {
  const answer = callId ? { functionCall: { name: 'look', args: {} } } : { text: 'Done.' }
  const parts = [
    { text: 'Hmm.', thought: true },
    { ...answer, thoughtSignature: signature },
  ]
  const usageMetadata = {
    promptTokenCount: prompt,
    cachedContentTokenCount: cached,
    candidatesTokenCount: 40,
    thoughtsTokenCount: 60,
  }
  return eventStream([
    { candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata },
  ])
}

export function completionsReply(deltas: object[], usage?: object): Response {
  const chunks = deltas.map((delta) => ({ choices: [{ delta }] }))
  return eventStream([...chunks, { choices: [{ delta: {}, finish_reason: 'stop' }], usage }])
}

/** In OpenRouter's dialect, whose signed reasoning comes in fragments. */
export function openRouterReply({ signature, callId, prompt = 0, cached = 0 }: VendorReply): Response {
  const fragment = (more: object) => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...more }] })
  const thinking = [
    { reasoning: 'Hm', ...fragment({ text: 'Hm' }) },
    { reasoning: 'm.', ...fragment({ text: 'm.' }) },
    fragment({ signature }),
  ]
  const call = { tool_calls: [{ index: 0, id: callId, function: { name: 'look', arguments: '{}' } }] }
  const usage = {
    prompt_tokens: prompt,
    prompt_tokens_details: { cached_tokens: cached },
    completion_tokens: 100,
  }
  return completionsReply([...(signature ? thinking : []), callId ? call : { content: 'Done.' }], usage)
}
