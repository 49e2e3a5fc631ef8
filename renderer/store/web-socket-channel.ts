import ReconnectingWebSocket from 'partysocket/ws'
import type { Channel } from '../../src/protocol/channel.ts'

/** A channel over a WebSocket that reconnects by itself, until `close` is called. */
export function createWebSocketChannel(url: string | URL): Channel & { close(): void } {
  const socket = new ReconnectingWebSocket(String(url), [], {
    minReconnectionDelay: 250,
    maxReconnectionDelay: 3000,
  })
  let everOpen = false
  socket.addEventListener('open', () => (everOpen = true))

  return {
    send(frame) {
      // After a break the client sends again on open; queueing too would send everything twice.
      if (!everOpen || socket.readyState === socket.OPEN) socket.send(frame)
    },
    listen(listener) {
      const listening = new AbortController()
      const { signal } = listening
      let broken = everOpen
      const onClose = (): void => {
        broken = true
        listener.onClose?.()
      }
      socket.addEventListener('message', (event) => listener.onFrame(String(event.data)), { signal })
      socket.addEventListener('open', () => broken && listener.onOpen?.(), { signal })
      socket.addEventListener('close', onClose, { signal })
      return () => listening.abort()
    },
    close: () => socket.close(),
  }
}
