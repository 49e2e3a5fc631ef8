import { type StreamResult, transformed } from '../../../src/ai-sdk/model.ts'
import { PleatError } from '../../../src/failures/failure.ts'
import { responseError, WHOLE_JSON, withoutKey } from '../endpoint.ts'
import { errorIn } from './chat-chunk.ts'
import type { Client, ClientSettings } from './client.ts'

const foreign = (): PleatError => new PleatError('not-an-api', "(It is not in this provider's format.)")

/**
 * A gateway may answer a request for a stream with one JSON object. The client is then called again without streaming,
 * and is given the answer that is already here.
 */
export async function streamOrWhole(
  { fetch: send, apiKey }: ClientSettings,
  connect: (send: typeof fetch) => Promise<Client>,
): Promise<StreamResult> {
  let whole: unknown
  const { model, options, mend } = await connect(async (input, init) => {
    if (whole) return Response.json(whole)
    const response = await send(input, init)
    if (response.headers.get('content-type') !== WHOLE_JSON) return response
    whole = await response.json().catch(() => ({}))
    // This ends the call that expects events.
    throw foreign()
  })
  try {
    return transformed(await model.doStream(options), mend)
  } catch (error) {
    if (!whole) throw error
  }
  if (errorIn({ data: whole, isError: false }))
    throw responseError(200, withoutKey(JSON.stringify(whole), apiKey))
  const { simulateStreamingMiddleware, wrapLanguageModel } = await import('ai')
  const simulated = wrapLanguageModel({ model, middleware: simulateStreamingMiddleware() })
  return transformed(await simulated.doStream(options).then(undefined, () => Promise.reject(foreign())), mend)
}
