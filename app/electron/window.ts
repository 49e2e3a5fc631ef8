import { join } from 'node:path'
import { app, BrowserWindow, nativeTheme, shell } from 'electron'

export const PAGE_URL = 'app://pleat/'

const isAllowed = (permission: string): boolean => permission === 'clipboard-sanitized-write'

/** Call it before the app is ready, so that it applies from a session's first moment. */
export function restrictSessions(): void {
  app.on('session-created', (session) => {
    session.setPermissionCheckHandler((_contents, permission) => isAllowed(permission))
    session.setPermissionRequestHandler((_contents, permission, answer) => answer(isAllowed(permission)))
    // Outside macOS the spell checker fetches a dictionary from Google for each language, even while it is off.
    if (process.platform !== 'darwin') session.setSpellCheckerLanguages([])
  })
}

export async function openWindow(): Promise<void> {
  const window = new BrowserWindow({
    title: 'Pleat',
    width: 1280,
    height: 840,
    minWidth: 420,
    minHeight: 480,
    autoHideMenuBar: true,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#181818' : '#ffffff',
    webPreferences: {
      preload: join(import.meta.dirname, 'preload.cjs'),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      spellcheck: process.platform === 'darwin',
    },
  })
  const { webContents } = window

  webContents.on('will-navigate', (event) => {
    // The page's own reload counts as a navigation.
    if (event.url === webContents.getURL()) return
    event.preventDefault()
    openInBrowser(event.url)
  })
  webContents.setWindowOpenHandler(({ url }) => {
    openInBrowser(url)
    return { action: 'deny' }
  })
  webContents.on('preload-error', (_event, _path, error) => console.error('The preload failed:', error))
  webContents.on('render-process-gone', (_event, { reason }) => console.error(`The page ended: ${reason}`))

  try {
    await window.loadURL(PAGE_URL)
  } catch (error) {
    // Closing or reloading the window while it loads rejects too.
    if (!window.isDestroyed() && (error as { code?: string }).code !== 'ERR_ABORTED') throw error
  }
}

/** Links come from models and imports. Any other scheme could start a program. */
function openInBrowser(address: string): void {
  const url = URL.parse(address)
  if (url?.protocol === 'https:' || url?.protocol === 'http:')
    shell.openExternal(url.href).catch(console.error)
}
