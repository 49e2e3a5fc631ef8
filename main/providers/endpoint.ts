import * as z from 'zod/mini'
import { classifyError } from '../../src/failures/classify.ts'
import { PleatError } from '../../src/failures/failure.ts'
import { ownerOf, type Preset } from './presets.ts'

/** A server, and the means to call it. */
export interface Endpoint {
  preset: Preset
  baseUrl: string
  key?: string
  fetch: typeof fetch
}

/** Carries a response to `classifyError` as the AI SDK's own errors do. */
export function responseError(statusCode: number, responseBody: string): Error {
  return Object.assign(new Error(), { statusCode, responseBody })
}

/** The first character of a body that is not a space, since servers give any content type to any content. */
async function openingOf(body: ReadableStream<Uint8Array>): Promise<string | undefined> {
  const reader = body.getReader()
  const decoder = new TextDecoder()
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const [opening] = decoder.decode(next.value, { stream: true }).trimStart()
    if (!opening) continue
    reader.cancel().catch(() => {})
    return opening
  }
  return undefined
}

/** A short key would match ordinary words. */
export function withoutKey(text: string, key: string | undefined): string {
  return key && key.length > 7 ? text.replaceAll(key, '[hidden]') : text
}

/** The content type that `guardedFetch` gives an answer that is JSON and no stream, whatever the server called it. */
export const WHOLE_JSON = 'application/json; whole=true'

/** Every request to a provider goes through this, so that its key goes nowhere else and never comes back. */
export function guardedFetch({ baseUrl, key, fetch }: Endpoint): typeof globalThis.fetch {
  return async (input, init) => {
    const owner = ownerOf(baseUrl)
    if (owner && !key)
      throw new PleatError('key-missing', `(${owner.name} reads it from ${owner.keyVariable}.)`)

    const response = await fetch(input, { ...init, redirect: 'error' })
    const { ok, status, statusText, headers } = response
    const heading = { status, statusText, headers }
    if (!ok) return new Response(withoutKey(await response.text(), key), heading)
    if (!response.body) return response

    const [probe, body] = response.body.tee()
    const opening = await openingOf(probe)
    if (opening !== '<' && opening !== '{') return new Response(body, heading)
    const text = await new Response(body).text()
    // Some servers answer 200 with an error or a page, where a client that expects events would find nothing at all.
    if (/^\s*(?:<|\{\s*"error"\s*:\s*["{])/.test(text)) throw responseError(status, withoutKey(text, key))
    const whole = new Response(text, heading)
    whole.headers.set('content-type', WHOLE_JSON)
    return whole
  }
}

function headersFor({ preset, key = '' }: Endpoint): Record<string, string> {
  if (preset.wire === 'anthropic') return { 'x-api-key': key, 'anthropic-version': '2023-06-01' }
  if (preset.wire === 'google') return { 'x-goog-api-key': key }
  return key ? { authorization: `Bearer ${key}` } : {}
}

export interface Question {
  /** Relative to the base URL. */
  path: string
  /** Makes it a POST. */
  body?: object
  signal: AbortSignal
}

/** Asks a server about itself. Throws a `PleatError`. */
export async function ask<T>(
  endpoint: Endpoint,
  { path, body, signal }: Question,
  schema: z.ZodMiniType<T>,
): Promise<T> {
  let text: string
  try {
    const response = await guardedFetch(endpoint)(new URL(path, `${endpoint.baseUrl}/`).href, {
      method: body ? 'POST' : 'GET',
      headers: { ...headersFor(endpoint), ...(body && { 'content-type': 'application/json' }) },
      body: body && JSON.stringify(body),
      signal,
    })
    text = await response.text()
    if (!response.ok) throw responseError(response.status, text)
  } catch (error) {
    if (signal.aborted) throw new PleatError('unreachable', '(It did not answer in time.)')
    throw new PleatError(classifyError(error).failure)
  }
  try {
    return z.parse(schema, JSON.parse(text))
  } catch {
    throw new PleatError('model-not-found', '(What answers at this address does not list models.)')
  }
}

/** A size that a server may leave out, or state as null, zero or text. */
export const statedSize = z.catch(z.optional(z.int().check(z.positive())), undefined)
