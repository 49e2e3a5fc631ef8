import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { toFailure } from '../../src/failures/failure.ts'
import { HostRequest } from '../../src/headless/host-request.ts'
import { loadTokenCounter } from '../../src/text/counter.ts'
import { parseAddress } from '../providers/address.ts'
import { networkFetch } from '../providers/network.ts'
import { readChatBody } from './chat-body.ts'
import { createModelFinder } from './client-models.ts'
import { Conversations } from './conversations.ts'
import type { Proxy, ProxyOptions } from './proxy.ts'
import { allowPage, sendError, sendFailure, whyForeign } from './responses.ts'
import { SavedStates } from './saved-states.ts'
import { takeNotes, withNotes } from './system-notes.ts'
import { callUpstream } from './upstream.ts'

const DEFAULT_PORT = 7532

export async function serve(options: ProxyOptions): Promise<Proxy> {
  const { log = () => {} } = options
  const address = parseAddress(options.baseUrl)
  const baseUrl = new URL(address).pathname === '/' ? `${address}/v1` : address
  const count = await loadTokenCounter()
  const saved = await SavedStates.open(options.dataDir)
  const conversations = new Conversations(saved, count, log)
  const fetch = networkFetch()
  const findModels = createModelFinder({ ...options, baseUrl }, fetch, log)

  async function complete(
    request: IncomingMessage,
    response: ServerResponse,
    url: string,
    signal: AbortSignal,
  ) {
    const body = await readChatBody(request)
    const { tools, maxOutputTokens } = body
    const { authorization } = request.headers
    const client = saved.clientOf(authorization)
    const models = await findModels(client, authorization, body.model)
    const { messages, notes } = takeNotes(body.messages, models.window)
    const conversation = conversations.find(client, messages, body.size, models)
    const extras = { system: notes, tools, maxOutputTokens, signal }
    let prepared = await new HostRequest(conversation, messages, extras).prepare()
    for (;;) {
      const sent = body.withMessages(withNotes(prepared.messages, notes))
      const reply = await callUpstream(fetch, url, request, sent, signal)
      const next = reply.refusal && (await prepared.retry(reply.refusal).catch(() => undefined))
      if (!next) {
        const inputTokens = await reply.relay(response)
        if (!reply.refusal) prepared.finish(inputTokens)
        return
      }
      reply.discard()
      prepared = next
    }
  }

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refusal = whyForeign(request)
    if (refusal) return sendError(response, 403, 'forbidden', refusal)
    allowPage(request, response)
    if (request.method === 'OPTIONS') return void response.writeHead(204).end()

    const left = new AbortController()
    response.once('close', () => response.writableEnded || left.abort())
    const { pathname = '', search = '' } = URL.parse(`http://localhost${request.url}`) ?? {}
    const route = `${request.method} ${pathname.replace(/\/+/g, '/').replace(/\/$/, '')}`
    if (route === 'POST /v1/chat/completions')
      return complete(request, response, `${baseUrl}/chat/completions${search}`, left.signal)
    if (route !== 'GET /v1/models')
      return sendError(
        response,
        404,
        'not_found',
        'The proxy serves POST /v1/chat/completions and GET /v1/models.',
      )
    const reply = await callUpstream(fetch, `${baseUrl}/models${search}`, request, undefined, left.signal)
    await reply.relay(response)
  }

  const server = createServer((request, response) => {
    respond(request, response).catch((error: unknown) =>
      // A reply that broke off must not look as if it had ended.
      response.headersSent ? response.destroy() : sendFailure(response, toFailure(error)),
    )
  })
  await listen(server, options.port, log).catch((error: unknown) => {
    saved.close()
    throw error
  })
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    async close() {
      conversations.close()
      server.close().closeAllConnections()
      await once(server, 'close')
      saved.close()
    },
  }
}

async function listen(server: Server, port: number | undefined, log: (line: string) => void): Promise<void> {
  try {
    await once(server.listen(port ?? DEFAULT_PORT, '127.0.0.1'), 'listening')
  } catch (error) {
    if (port !== undefined) throw error
    await once(server.listen(0, '127.0.0.1'), 'listening')
    log(`Port ${DEFAULT_PORT} is taken, so this run uses ${(server.address() as AddressInfo).port}.`)
  }
}
