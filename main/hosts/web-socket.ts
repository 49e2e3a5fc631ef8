import type { IncomingMessage, Server } from 'node:http'
import type { Duplex } from 'node:stream'
import type { WebSocket, WebSocketServer } from 'ws'
import { LIMITS } from '../../src/limits.ts'
import type { Channel } from '../../src/protocol/channel.ts'
import type { Connectable } from './connectable.ts'

/** Where `serveWebSocket` listens, and whom it lets in. */
export interface WebSocketOptions {
  /** Your HTTP or HTTPS server. Upgrades to other paths are left to its other listeners. */
  server: Server
  /** `/ws` by default. */
  path?: string
  /** Decides who connects. Whoever it accepts can read and change every conversation and setting of the service. */
  authorize(this: void, request: IncomingMessage, query: URLSearchParams): boolean | Promise<boolean>
  /** Pages that may connect besides the server's own, such as `http://localhost:5173`. */
  origins?: readonly string[]
}

/** A character of a frame is at most three bytes of UTF-8. The service checks the exact length. */
const FRAME_BYTES = 3 * LIMITS.frameLength

// One large reply takes a moment to drain, so size alone does not show that a page has stopped reading.
const BEHIND_BYTES = 1024 * 1024
const MAX_FRAMES_WHILE_BEHIND = 1000
const MAX_UNSENT_BYTES = 256 * 1024 * 1024

/**
 * Serves pages that use `createWebSocketChannel`. A page from another origin is refused. One that stops reading is
 * dropped, and takes a new snapshot when it reconnects. Returns a function that closes every socket.
 */
export function serveWebSocket(service: Connectable, options: WebSocketOptions): () => void {
  const { server, path = '/ws', authorize, origins = [] } = options
  if (typeof authorize !== 'function') throw new TypeError('serveWebSocket needs the option "authorize".')
  let sockets: WebSocketServer | undefined
  let isClosed = false

  async function isAllowed(request: IncomingMessage, url: URL): Promise<boolean> {
    const { origin, host } = request.headers
    // Browsers always send an origin, and let any page open a socket to anywhere.
    const foreign = origin !== undefined && URL.parse(origin)?.host !== host && !origins.includes(origin)
    return !foreign && authorize(request, url.searchParams)
  }

  async function upgrade(request: IncomingMessage, stream: Duplex, head: Buffer, url: URL): Promise<void> {
    // Loaded here, so that a command that serves no page starts sooner.
    const ws = await import('ws')
    if (!(await isAllowed(request, url)) || isClosed) return refuse(stream, '403 Forbidden')
    sockets ??= new ws.WebSocketServer({ noServer: true, maxPayload: FRAME_BYTES })
    sockets.handleUpgrade(request, stream, head, (socket) => serve(service, socket))
  }

  function onUpgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const url = URL.parse(request.url ?? '', 'http://localhost')
    const ours = url?.pathname === path
    if (!ours && server.listenerCount('upgrade') > 1) return
    stream.on('error', () => stream.destroy())
    if (!ours) return refuse(stream, '404 Not Found')
    request.socket.setKeepAlive(true, 60_000)
    upgrade(request, stream, head, url).catch(() => refuse(stream, '500 Internal Server Error'))
  }

  server.on('upgrade', onUpgrade)
  return () => {
    server.off('upgrade', onUpgrade)
    for (const socket of sockets?.clients ?? []) socket.terminate()
    isClosed = true
  }
}

function refuse(stream: Duplex, status: string): void {
  stream.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`, () => stream.destroy())
}

function serve(service: Connectable, socket: WebSocket): void {
  // After a broken or oversized frame the socket closes itself, with a code that says why.
  socket.on('error', () => {})
  socket.once('close', service.connect(channelOver(socket)))
}

function channelOver(socket: WebSocket): Channel {
  let framesWhileBehind = 0
  return {
    send(frame) {
      if (socket.readyState !== socket.OPEN) return
      const unsent = socket.bufferedAmount
      framesWhileBehind = unsent > BEHIND_BYTES ? framesWhileBehind + 1 : 0
      if (framesWhileBehind > MAX_FRAMES_WHILE_BEHIND || unsent > MAX_UNSENT_BYTES) socket.terminate()
      else socket.send(frame)
    },
    listen(listener) {
      const onMessage = (data: Buffer): void => listener.onFrame(data.toString())
      const onClose = (): void => listener.onClose?.()
      socket.on('message', onMessage).on('close', onClose)
      return () => void socket.off('message', onMessage).off('close', onClose)
    },
  }
}
