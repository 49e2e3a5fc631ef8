import { PleatError } from '../../../src/failures/failure.ts'
import { responseError, WHOLE_JSON, withoutKey } from '../endpoint.ts'
import { errorIn } from './chat-chunk.ts'
import type { ClientSettings, Middleware } from './middleware.ts'

/**
 * A gateway may answer a request for a stream with one JSON object. The client is then called again without streaming,
 * and is given the answer that is already here. The `fetch` is for one call.
 */
export function wholeAnswers({ fetch: send, apiKey }: ClientSettings): {
  fetch: typeof fetch
  asStream: Middleware
} {
  let whole: unknown
  const foreign = (): PleatError => new PleatError('not-an-api', "(It is not in this provider's format.)")
  return {
    async fetch(input, init) {
      if (whole) return Response.json(whole)
      const response = await send(input, init)
      if (!response.ok || response.headers.get('content-type') !== WHOLE_JSON) return response
      whole = await response.json().catch(() => ({}))
      // This ends the call that expects events.
      throw foreign()
    },
    asStream: {
      async wrapStream(call) {
        try {
          return await call.doStream()
        } catch (error) {
          if (!whole) throw error
        }
        if (errorIn({ data: whole, isError: false }))
          throw responseError(200, withoutKey(JSON.stringify(whole), apiKey))
        const { simulateStreamingMiddleware } = await import('ai')
        return simulateStreamingMiddleware().wrapStream!(call).then(undefined, () =>
          Promise.reject(foreign()),
        )
      },
    },
  }
}
