export interface Fetched {
  url: string
  headers: Record<string, string>
  redirect?: string
  // oxlint-disable-next-line typescript/no-explicit-any -- each provider's request has a shape of its own
  body: any
}

type Route = object | ((request: Fetched) => unknown)

/** A `fetch` that opens no connection. A route is found by how the address ends; any other address is refused. */
export function fakeFetch(routes: Record<string, Route>) {
  const requests: Fetched[] = []
  const fetch: typeof globalThis.fetch = async (input, init) => {
    const request = new Request(input, init)
    const text = await request.text()
    const { url, redirect } = request
    const fetched = {
      url,
      redirect,
      headers: Object.fromEntries(request.headers),
      body: text && JSON.parse(text),
    }
    requests.push(fetched)
    const route = Object.entries(routes).find(([end]) => url.replace(/\?.*/, '').endsWith(end))?.[1]
    if (!route) throw new TypeError('fetch failed', { cause: new Error('connect ECONNREFUSED') })
    const answer = typeof route === 'function' ? await route(fetched) : route
    return answer instanceof Response ? answer : Response.json(answer)
  }
  return { fetch, requests, routes }
}

export function eventStream(events: object[]): Response {
  const text = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')
  return new Response(text, { headers: { 'content-type': 'text/event-stream' } })
}

export function refusal(status: number, message: string): Response {
  return Response.json({ type: 'error', error: { type: 'invalid_request_error', message } }, { status })
}
