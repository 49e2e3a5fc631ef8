import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { app, BrowserWindow, dialog, ipcMain, net, protocol, safeStorage } from 'electron'
import { safeStorageKeyStore, servePorts } from 'pleat-chat/electron'
import { createAssetHandler, createService, defaultDataDir } from 'pleat-chat/main'
import { setMenus } from './menus.ts'
import { openWindow, PAGE_URL, restrictSessions } from './window.ts'

const dataDir = defaultDataDir()

// An app opened from the Finder lacks the shell's PATH, where tool servers' commands such as npx are.
if (process.platform === 'darwin') process.env.PATH += ':/opt/homebrew/bin:/usr/local/bin'

async function start(): Promise<void> {
  const service = await createService({
    dataDir,
    keyStore: safeStorageKeyStore(safeStorage, join(dataDir, 'keys')),
    // Chromium's network stack knows the system's proxy and certificates.
    fetch: (input, init) => net.fetch(new Request(input, { ...init, cache: 'no-store' })),
  })
  protocol.handle('app', createAssetHandler(join(import.meta.dirname, '../dist/page')))
  servePorts(service, { ipcMain, pageUrl: PAGE_URL })
  setMenus()

  app.on('activate', show)
  app.on('second-instance', show)
  app.on('window-all-closed', () => {
    if (process.platform !== 'darwin') app.quit()
  })
  // Everything is saved as it happens. Closing only ends replies and tool servers in good order.
  app.once('will-quit', (event) => {
    event.preventDefault()
    void service.close().finally(() => app.exit())
  })
  show()
}

function show(): void {
  const [window] = BrowserWindow.getAllWindows()
  if (!window) return void openWindow().catch(fail)
  if (window.isMinimized()) window.restore()
  window.focus()
}

function fail(error: unknown): void {
  const message = error instanceof Error ? error.message : String(error)
  console.error(message)
  dialog.showErrorBox('Pleat could not start', message)
  app.exit(1)
}

try {
  // Electron's lock goes by this folder, so there is one instance for each data folder.
  const profile = join(dataDir, 'desktop')
  mkdirSync(profile, { recursive: true, mode: 0o700 })
  app.setName('Pleat')
  app.setPath('userData', profile)
  if (app.requestSingleInstanceLock()) {
    protocol.registerSchemesAsPrivileged([
      { scheme: 'app', privileges: { standard: true, secure: true, supportFetchAPI: true } },
    ])
    restrictSessions()
    // Never await this at the top level: the app is not ready until this module has finished.
    app.whenReady().then(start).catch(fail)
  } else {
    app.quit()
  }
} catch (error) {
  fail(error)
}
