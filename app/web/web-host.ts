import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { createRequire } from 'node:module'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { type Connectable, createAssetHandler, serveWebSocket } from 'pleat-chat/main'

export interface WebHost {
  /** Carries this launch's token in its fragment, which a browser sends to no server. */
  url: string
  /** Leaves the service open. */
  close(): Promise<void>
}

interface WebHostOptions {
  /** Any free port by default. */
  port?: number
  pageDir?: string
  token?: string
}

const builtPage = join(createRequire(import.meta.url).resolve('pleat-chat/package.json'), '../dist/page')

/** Serves the app to browsers on this computer. */
export async function startWebHost(service: Connectable, options: WebHostOptions = {}): Promise<WebHost> {
  const { pageDir = builtPage, token = randomBytes(24).toString('base64url') } = options
  const assets = createAssetHandler(pageDir)

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!namesLoopback(request))
      return void response.writeHead(403).end('Open the address that Pleat printed.')
    const answer = await assets(new Request(`http://localhost${request.url}`, { method: request.method }))
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.bytes())
  }

  const server = createServer((request, response) => {
    respond(request, response).catch(() => response.writeHead(400).end())
  })
  const closeSockets = serveWebSocket(service, {
    server,
    authorize: (request, query) => namesLoopback(request) && isSame(query.get('token') ?? '', token),
  })
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening')

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/#token=${token}`,
    async close() {
      closeSockets()
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}

/** A site whose name was pointed at 127.0.0.1 still sends that name. Any port will do, for a forwarded one. */
function namesLoopback(request: IncomingMessage): boolean {
  return /^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(request.headers.host ?? '')
}

function isSame(given: string, secret: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(secret)]
  return a.length === b.length && timingSafeEqual(a, b)
}
