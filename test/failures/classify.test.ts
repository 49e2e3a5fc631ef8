import { APICallError, RetryError } from 'ai'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { classifyError } from '../../src/failures/classify.ts'
import { PleatError } from '../../src/failures/failure.ts'

function httpError(statusCode: number, body: unknown, responseHeaders = {}) {
  const responseBody = typeof body === 'string' ? body : JSON.stringify(body)
  const request = { url: 'https://provider.test', requestBodyValues: { prompt: 'rate limit, billing' } }
  return new APICallError({ message: 'Failed', statusCode, responseBody, responseHeaders, ...request })
}
const saying = (status: number, message: string, more = {}) =>
  httpError(status, { error: { message, ...more } })
const kindOf = (error: unknown) => classifyError(error).failure.code

describe('R4: an overflow is recognised, with its numbers', () => {
  test.each([
    ['Maximum context length is 9000 tokens, but your messages resulted in 9500 tokens.', 9000, 9500],
    [
      'Maximum context length is 9000 tokens; you requested 9900 (7000 in the messages, 900 in the functions, 2000 in the completion)',
      9000,
      7900,
    ],
    [
      'Maximum context length is 9000 tokens. You requested 2000 output tokens and your prompt contains at least 7001 input tokens.',
      9000,
      7001,
    ],
    [
      'max_tokens is too large: 2000. The maximum context length is 9000 tokens and your request has 7500 input tokens (2000 > 9000 - 7500).',
      9000,
      7500,
    ],
    ['max_tokens=16000 cannot be greater than max_model_len=max_total_tokens=9000.', 9000, undefined],
    ['The prompt is too long: 9500 tokens > 9000 maximum', 9000, 9500],
    ['Input and max_tokens exceed context limit: 8000 + 2000 > 9000', 9000, 8000],
    ['Input token count (9500) exceeds the maximum number of tokens allowed (9000)', 9000, 9500],
    ['Input token count exceeds the maximum number of tokens allowed 9000', 9000, undefined],
    [
      'Input tokens exceed the configured limit of 9000 tokens. Your messages resulted in 9500 tokens.',
      9000,
      9500,
    ],
    ["Input (9500 tokens) is longer than the model's context length (9000 tokens)", 9000, 9500],
    ["Input length (9500) exceeds the model's maximum context length (9000)", 9000, 9500],
    ['Input length 9500 exceeds the maximum allowed input length of 9000 tokens', 9000, 9500],
    ['Prompt token count of 9500 exceeds the limit of 9000', 9000, 9500],
    ['The prompt has 9,500 tokens, but the configured context size is 9,000 tokens', 9000, 9500],
    ['The prompt contains 9500 tokens, too large for a model with 9000 maximum context length', 9000, 9500],
    ['The prompt is too long: 9500, model maximum context length: 9000', 9000, 9500],
    ['The prompt (length 9500) is longer than the maximum model length of 9000', 9000, 9500],
    ['Maximum prompt length is 9000, but the request contains 9500 tokens', 9000, 9500],
    ['Request exceeded model token limit: 9000 (requested: 9500)', 9000, 9500],
    ['Reduce the length of the messages. Current length is 9500 while limit is 9000', 9000, 9500],
    [
      '`inputs` tokens + `max_new_tokens` must be <= 9000. Given: 8000 `inputs` tokens and 2000 `max_new_tokens`',
      9000,
      8000,
    ],
    ['Range of input length should be [1, 9000]', 9000, undefined],
    ['Request body too large for this model. Max size: 9000 tokens.', 9000, undefined],
    [
      'Over the maximum context length of 9000 tokens. In total 9900 tokens: 7900 tokens from the input messages and 2000 tokens for the completion.',
      9000,
      7900,
    ],
    ['You passed 9500 input tokens, but the context length is only 9000 tokens', 9000, 9500],
    ['The input token count is 9500 but the model only supports up to 9000', 9000, 9500],
    ['This request has 9500 tokens; the model accepts at most 9000', 9000, 9500],
    ['Context length 9500 exceeds the limit of 9000', 9000, undefined],
    ['Input and maximum output tokens (9500) exceeded the context window limit (9000)', 9000, undefined],
    ['The context window exceeds limit (2013)', undefined, undefined],
    ['Prompt too long; exceeded max context length by 500 tokens', undefined, undefined],
    ['The input is too long for the requested model', undefined, undefined],
    ['Context size has been exceeded', undefined, undefined],
    ['Total tokens of image and text exceed max message tokens', undefined, undefined],
    ['Prompt exceeds max length', undefined, undefined],
    ['max_tokens must be at least 1, got -40', undefined, undefined],
    ['输入超出了模型的上下文长度', undefined, undefined],
  ])('%s', (message, limit, promptTokens) => {
    for (const error of [saying(400, message), saying(500, message), { message }, message]) {
      expect(classifyError(error)).toMatchObject({ failure: { code: 'overflow' }, limit, promptTokens })
    }
  })

  test('from a code or from fields alone', () => {
    expect(kindOf(saying(400, 'No.', { code: 'context_length_exceeded' }))).toBe('overflow')
    const fields = { type: 'exceed_context_size_error', n_ctx: 512, n_prompt_tokens: 700 }
    expect(classifyError({ message: 'No.', ...fields })).toMatchObject({ limit: 512, promptTokens: 700 })
  })

  test('inside any wrapping', () => {
    const inner = { error: { message: 'prompt is too long: 9500 tokens > 9000 maximum' } }
    const direct = httpError(400, inner)
    for (const error of [
      httpError(400, [inner]),
      httpError(413, inner),
      httpError(400, { error: inner.error.message }),
      httpError(422, { detail: inner.error.message }),
      saying(502, 'Provider returned error', { metadata: { raw: JSON.stringify(inner) } }),
      saying(500, `Upstream said: ${JSON.stringify(inner)}`),
      { type: 'response.failed', response: inner },
      new Error('Wrapped', { cause: direct }),
      new RetryError({
        message: 'Rate limit',
        reason: 'errorNotRetryable',
        errors: [saying(429, 'Slow'), direct],
      }),
    ]) {
      expect(classifyError(error)).toMatchObject({ failure: { code: 'overflow' }, limit: 9000 })
    }
  })
})

describe('fault 21, R4: a look-alike is never taken for an overflow', () => {
  test.each([
    ['rate-limited', 429, ''],
    ['rate-limited', 429, 'Over the rate limit of 20,000 input tokens per minute. Reduce the prompt length.'],
    [
      'rate-limited',
      429,
      'Rate limit on tokens per min: Limit 30000, Used 29000, Requested 4000. See https://provider.test/billing',
    ],
    [
      'rate-limited',
      429,
      'Quota exceeded, check your plan and billing details. Metric: input_token_count, limit: 250000. Please retry in 12s.',
    ],
    ['rate-limited', 429, 'Token limit exceeded'],
    ['rate-limited', 400, 'Too many tokens, please wait before trying again'],
    ['rate-limited', 400, 'Exceeded model token limit: 8192 tokens per minute'],
    ['over-rate-cap', 413, 'Request too large on tokens per minute (TPM): Limit 6000, Requested 9000'],
    ['billing', 402, 'Prompt tokens limit exceeded: 27000 > 16000'],
    ['billing', 429, 'You exceeded your current quota; check your plan and billing details.'],
    ['billing', 400, 'Your credit balance is too low'],
    ['billing', 403, 'Your team has reached its monthly spending limit'],
    ['too-many-bytes', 413, '<html><head><title>413 Request Entity Too Large</title></head></html>'],
    ['too-many-bytes', 400, 'Request payload size exceeds the limit: 20971520 bytes'],
    [
      'too-many-bytes',
      400,
      'messages.0.content.1: image exceeds 5 MB maximum: 6000000 bytes > 5242880 bytes',
    ],
    ['too-many-bytes', 400, "Invalid 'messages[3].content': string too long. The maximum length is 1048576."],
    ['too-many-bytes', 400, 'Too many total text bytes: 9500000 > 9000000'],
    ['billing', 429, 'Quota exceeded for metric: requests, limit: 0. Please retry in 30s.'],
    ['billing', 403, 'Key limit exceeded (monthly limit)'],
    ['server-error', 500, 'Not enough memory for a context size of 131072'],
    ['request-refused', 400, "Invalid 'call_id': string too long. Expected a string with maximum length 64."],
    ['key-rejected', 401, 'No'],
    ['key-rejected', 400, 'API key not valid'],
    ['key-rejected', 403, 'Forbidden'],
    ['model-not-found', 404, 'Not Found'],
    ['model-not-found', 400, 'Model Not Exist'],
    ['model-not-found', 400, 'big-9 is not a valid model ID'],
    ['request-refused', 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."],
    [
      'request-refused',
      400,
      "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16.",
    ],
    ['request-refused', 400, "Invalid 'messages[2].tool_calls[0].id': too long, the maximum length is 40"],
    ['request-refused', 400, 'Invalid signature in thinking block'],
    ['request-refused', 400, 'This model does not support tools'],
    ['request-refused', 403, 'Your input was flagged by moderation'],
    ['request-refused', 404, 'No endpoints found that support image input'],
    ['request-refused', 500, 'Jinja Exception: roles must alternate'],
    ['server-error', 529, 'Overloaded'],
    ['server-error', 500, 'context deadline exceeded'],
    ['server-error', 500, 'The model requires more system memory (9 GiB) than is available'],
    ['timed-out', 504, 'Gateway Timeout'],
  ])('%s: %i %s', (kind, status, message) => {
    const fault = classifyError(saying(status, message))
    expect(fault.failure.code).toBe(kind)
    expect(fault.limit).toBeUndefined()
  })

  test.each([
    'max_tokens is too large: 8000. This model supports at most 4096 completion tokens.',
    'max_tokens: 8000 > 4096, which is the maximum allowed number of output tokens',
    '`max_tokens` must be less than or equal to `4096`; its maximum is less than the `context_window`',
    'The valid range of max_tokens is [1, 4096]',
    'maxOutputTokens is 8000, but the supported range is from 1 (inclusive) to 4097 (exclusive)',
    'max_completion_tokens: integer above maximum value, expected a value <= 4096, but got 8000',
    'max_completion_tokens is limited to 4096 for this model',
  ])('output-limit: %s', (message) => {
    expect(classifyError(saying(400, message))).toMatchObject({
      failure: { code: 'output-limit' },
      maxOutput: 4096,
    })
  })

  test("the user's words, echoed in the error, do not decide the kind", () => {
    const detail = [{ loc: ['body', 'messages'], msg: 'Field required', input: 'my prompt is too long' }]
    expect(kindOf(httpError(422, { detail }))).toBe('request-refused')
  })
})

test('a failed connection is told from a broken one, a timeout and a stop', () => {
  const caused = (message: string, code: string) =>
    new TypeError(message, { cause: Object.assign(new Error(code), { code }) })
  expect(kindOf(caused('fetch failed', 'ENOTFOUND'))).toBe('unreachable')
  expect(kindOf(caused('fetch failed', 'UND_ERR_CONNECT_TIMEOUT'))).toBe('unreachable')
  expect(kindOf(caused('fetch failed', 'UND_ERR_HEADERS_TIMEOUT'))).toBe('timed-out')
  expect(kindOf(caused('terminated', 'UND_ERR_SOCKET'))).toBe('stream-broken')
  expect(kindOf(new Error('net::ERR_CONNECTION_REFUSED'))).toBe('unreachable')
  expect(kindOf(new Error('net::ERR_INCOMPLETE_CHUNKED_ENCODING'))).toBe('stream-broken')
  expect(kindOf(new DOMException('Late', 'TimeoutError'))).toBe('timed-out')
  expect(kindOf(AbortSignal.abort().reason)).toBe('cancelled')
})

test('the wait comes from a header, a field or the words', () => {
  const waitOf = (error: unknown) => classifyError(error).retryAfterMs
  expect(waitOf(httpError(429, '', { 'retry-after': '7' }))).toBe(7000)
  expect(waitOf(httpError(503, '', { 'retry-after': '1', 'retry-after-ms': '250' }))).toBe(250)
  expect(waitOf(saying(429, 'Slow down', { details: [{ retryDelay: '9s' }] }))).toBe(9000)
  expect(waitOf(saying(429, 'Please try again in 1m2.5s. Thanks'))).toBe(62_500)
  expect(waitOf(saying(429, 'Try again in 120ms'))).toBe(120)
  expect(waitOf(httpError(429, ''))).toBeUndefined()
})

test('the message quotes the provider, clipped and without anything like a key', () => {
  const keys = ['sk-proj-abc123def', 'AIzaSyExample', 'hunter2hunter2', 'Zx81'.repeat(8), 'pa55word']
  const words = `Bad ${keys[0]} at ?key=${keys[1]}, Bearer ${keys[2]}, ${keys[3]}, https://me:${keys[4]}@x.test`
  const { message } = classifyError(
    saying(401, `${words} for claude-sonnet-4-5-20250929 ${'so '.repeat(9000)}`),
  ).failure
  expect(message).toContain('HTTP 401: Bad [hidden]')
  expect(message).toContain('claude-sonnet-4-5-20250929')
  for (const key of keys) expect(message).not.toContain(key)
  expect(message.length).toBeLessThan(600)
})

test('a PleatError passes as it is', () => {
  const error = new PleatError('timed-out', 'rate limit')
  expect(classifyError(error)).toEqual({ failure: error.failure })
})

test('any value at all gets a kind', async () => {
  const loop: Record<string, unknown> = { message: 'Again' }
  loop.cause = loop
  const shaped = fc.dictionary(
    fc.constantFrom('error', 'code', 'status', 'message', 'cause'),
    fc.anything({ withNullPrototype: true }),
  )
  const property = fc.property(fc.oneof(fc.anything(), shaped, fc.constant(loop)), (value) => {
    expect(classifyError(value).failure.message).not.toBe('')
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})
