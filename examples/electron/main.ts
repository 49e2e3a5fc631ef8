import { join } from 'node:path'
import { app, BrowserWindow, ipcMain, protocol } from 'electron'
import { servePorts } from 'pleat-chat/electron'
import { createAssetHandler, createService, openAiCompatibleModel } from 'pleat-chat/main'

const pageUrl = 'app://chat/'
protocol.registerSchemesAsPrivileged([{ scheme: 'app', privileges: { standard: true, secure: true } }])

void app.whenReady().then(async () => {
  const model = await openAiCompatibleModel({ baseUrl: process.env.BASE_URL!, model: process.env.MODEL })
  const service = await createService({ dataDir: join(app.getPath('userData'), 'chats'), model })
  servePorts(service, { ipcMain, pageUrl })
  protocol.handle('app', createAssetHandler(join(import.meta.dirname, '../dist')))
  const preload = join(import.meta.dirname, 'preload.cjs')
  await new BrowserWindow({ webPreferences: { preload } }).loadURL(pageUrl)
})
