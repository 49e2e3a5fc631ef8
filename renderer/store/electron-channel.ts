import type { Channel } from '../../src/protocol/channel.ts'

/** A channel to Electron's main process. The preload script must forward the port that this posts to the window. */
export function createElectronChannel(): Channel {
  const { port1: port, port2: farEnd } = new MessageChannel()
  window.postMessage('pleat:connect', '*', [farEnd])

  return {
    send: (frame) => port.postMessage(frame),
    listen(listener) {
      const listening = new AbortController()
      const { signal } = listening
      port.addEventListener('message', (event) => listener.onFrame(String(event.data)), { signal })
      port.addEventListener('close', () => listener.onClose?.(), { signal })
      port.start()
      return () => listening.abort()
    },
  }
}
