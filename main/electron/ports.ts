import type { IpcMain, IpcMainEvent, IpcRenderer, MessageEvent, MessagePortMain } from 'electron'
import type { Channel } from '../../src/protocol/channel.ts'
import type { Connectable } from '../hosts/connectable.ts'

const CONNECT = 'pleat:connect'

/** Which windows `servePorts` answers. */
export interface PortOptions {
  /** Electron's `ipcMain`. */
  ipcMain: Pick<IpcMain, 'on' | 'off'>
  /** The address that you load, such as `app://chat/`. Only top frames on its host, or of that one file, connect. */
  pageUrl: string
}

/**
 * For the main process: serves every window whose page uses `createElectronChannel`. Call it before loading the page.
 * Returns a function that disconnects them all.
 */
export function servePorts(service: Connectable, { ipcMain, pageUrl }: PortOptions): () => void {
  if (!URL.canParse(pageUrl)) throw new TypeError('The option "pageUrl" must be a URL, such as app://chat/.')
  const trusted = siteOf(pageUrl)
  // A port that nothing refers to is collected, and that closes it.
  const open = new Map<MessagePortMain, () => void>()

  function close(port: MessagePortMain): void {
    const disconnect = open.get(port)
    if (!open.delete(port)) return
    disconnect?.()
    port.close()
  }

  function onConnect({ senderFrame, ports: [port] }: IpcMainEvent): void {
    if (!port) return
    if (!senderFrame || senderFrame.parent || siteOf(senderFrame.url) !== trusted) return port.close()
    open.set(port, service.connect(channelOver(port)))
    port.once('close', () => close(port))
    port.start()
  }

  ipcMain.on(CONNECT, onConnect)
  return () => {
    ipcMain.off(CONNECT, onConnect)
    for (const port of open.keys()) close(port)
  }
}

/** For the preload: hands the port that the page makes to the main process. It exposes nothing to the page. */
export function forwardPorts(ipcRenderer: Pick<IpcRenderer, 'postMessage'>): void {
  const page = globalThis.window
  page.addEventListener('message', (event) => {
    if (event.source === page && event.data === CONNECT)
      ipcRenderer.postMessage(CONNECT, null, [...event.ports])
  })
}

/** Not `origin`, which in Node is "null" for files and for every custom scheme alike. */
function siteOf(address: string): string | undefined {
  const url = URL.parse(address)
  if (!url) return undefined
  const wholeHost = url.host !== '' && url.protocol !== 'file:'
  return `${url.protocol}//${url.host}${wholeHost ? '' : url.pathname}`
}

function channelOver(port: MessagePortMain): Channel {
  return {
    send: (frame) => port.postMessage(frame),
    listen(listener) {
      const onMessage = ({ data }: MessageEvent): void => {
        if (typeof data === 'string') listener.onFrame(data)
      }
      const onClose = (): void => listener.onClose?.()
      port.on('message', onMessage).on('close', onClose)
      return () => void port.off('message', onMessage).off('close', onClose)
    },
  }
}
