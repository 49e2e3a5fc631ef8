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
function responseError(statusCode: number, responseBody: string): Error {
  return Object.assign(new Error(), { statusCode, responseBody })
}

/** Every request to a provider goes through this, so that its key goes nowhere else and never comes back. */
export function guardedFetch({ baseUrl, key, fetch }: Endpoint): typeof globalThis.fetch {
  const withoutKey = (body: string) => (key && key.length > 7 ? body.replaceAll(key, '[hidden]') : body)
  return async (input, init) => {
    const owner = ownerOf(baseUrl)
    if (owner && !key)
      throw new PleatError(
        'key-rejected',
        `(${owner.name} needs one: enter it, or set ${owner.keyVariable}.)`,
      )

    const response = await fetch(input, { ...init, redirect: 'error' })
    const { ok, status, statusText, headers } = response
    if (ok && !headers.get('content-type')?.includes('json')) return response

    const body = await response.text()
    // Some servers answer 200 with an error, where a client that expects events would find nothing at all.
    if (ok && /^\s*\{\s*"error"\s*:\s*["{]/.test(body)) throw responseError(status, withoutKey(body))
    return new Response(ok ? body : withoutKey(body), { status, statusText, headers })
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
