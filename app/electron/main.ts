import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { app, BrowserWindow, dialog, ipcMain, net, protocol, safeStorage } from 'electron'
import { safeStorageKeyStore, servePorts } from 'pleat-chat/electron'
import { createAssetHandler, createService, defaultDataDir } from 'pleat-chat/main'
import { shellPath } from 'shell-path'
import { setMenus } from './menus.ts'
import { openWindow, PAGE_URL, restrictSessions } from './window.ts'

const SHELL_WAIT_MS = 3000
const dataDir = defaultDataDir()

/** An app opened from an icon lacks the login shell's PATH, where tool servers' commands such as npx and uvx are. */
async function adoptShellPath(): Promise<void> {
  if (process.platform === 'win32') return
  process.env.PATH = [await shellPath(), process.env.PATH].filter(Boolean).join(':')
}

async function start(): Promise<void> {
  // A shell that is slow, or waits for input, must not hold up the window. Its PATH still serves a later Retry.
  await Promise.race([adoptShellPath(), sleep(SHELL_WAIT_MS, undefined, { ref: false })])
  const service = await createService({
    dataDir,
    generateTitles: true,
    keyStore: safeStorageKeyStore(safeStorage, join(dataDir, 'keys')),
    // Chromium's network stack knows the system's proxy and certificates.
    // A Request made here would be collected, and take the signal that stops the call with it.
    fetch: (input, init) =>
      net.fetch(input instanceof URL ? input.href : input, { ...init, cache: 'no-store' }),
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
