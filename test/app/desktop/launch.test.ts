// Launches the real, packaged Electron app. Build it first: npm run package -- --dir
import { globSync } from 'node:fs'
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { chromium, type Page } from 'playwright-core'
import { expect, onTestFinished, test, vi } from 'vitest'
import { button, chatIn, see } from '../../browser/app.ts'
import { startModelServer } from '../../mocks/model-server.ts'
import { root, start } from '../run-pleat.ts'

const EXECUTABLES = ['linux*/pleat-desktop', 'mac*/Pleat.app/Contents/MacOS/Pleat', 'win*/Pleat.exe']
const KEY = 'a-key-for-the-mock'
const ENDLESS = { text: 'On and on. ', ending: 'endless', chunkDelayMs: 50 } as const

async function temporaryFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'pleat-desktop-'))
  onTestFinished(() => rm(folder, { recursive: true, maxRetries: 5 }))
  return folder
}

async function launch(dataDir: string) {
  const [executable] = globSync(EXECUTABLES, { cwd: join(root, 'release') })
  if (!executable) throw new Error('There is no build in release/. Run: npm run package -- --dir')
  const portFile = join(dataDir, 'desktop/DevToolsActivePort')
  await rm(portFile, { force: true })
  // The fuses rule out Playwright's own launcher, which needs Node's inspector.
  const app = start(join(root, 'release', executable), ['--remote-debugging-port=0'], {
    env: { PLEAT_DATA: dataDir },
  })
  onTestFinished(() => app[Symbol.asyncDispose]())
  void app.stderr.then(console.error)

  const browser = await vi.waitFor(
    async () => chromium.connectOverCDP(`http://127.0.0.1:${parseInt(await readFile(portFile, 'utf8'))}`),
    { timeout: 60_000, interval: 500 },
  )
  const page = await vi.waitUntil(() => browser.contexts()[0]?.pages()[0], 30_000)
  async function quit() {
    // The app may be gone before it has answered.
    await (await browser.newBrowserCDPSession()).send('Browser.close').catch(() => {})
    expect(await app.status).toBe(0)
  }
  return { page, main: chatIn(page.getByRole('main')), quit }
}

/** Sets up a mock server that needs a key, and opens a conversation. */
async function connect(page: Page) {
  const server = await startModelServer({ key: KEY })
  onTestFinished(() => server.close())
  const dialog = page.getByRole('dialog')
  await button(page, /^Connect a model/).click()
  await dialog.getByRole('combobox', { name: 'Provider' }).selectOption('custom')
  await dialog.getByLabel('Address').fill(server.baseUrl)
  await dialog.getByLabel('API key').fill(KEY)
  await button(dialog, 'Save').click()
  await button(dialog, 'Done').click()
  await button(page, /^Start a conversation/).click()
  await page.getByRole('meter').waitFor()
  return server
}

test('the packaged app opens its page, which reaches the service', async () => {
  const { page } = await launch(await temporaryFolder())
  await page.getByRole('button', { name: /sample/i }).click()
  await button(page, 'Compact').click()
  await see(page, 'Compacted')
  expect(page.url()).toMatch(/^app:\/\/pleat\//)
  expect(await page.evaluate('typeof require + typeof process')).toBe('undefinedundefined')
})

// On Linux this needs a keyring, without which a key is held for one run by design.
test('a key outlasts a restart', async () => {
  const dataDir = await temporaryFolder()
  const first = await launch(dataDir)
  const server = await connect(first.page)
  await first.quit()
  const { main } = await launch(dataDir)
  server.enqueue('Still here.')
  await main.send('Hello')
  await see(main.area, 'Still here.')
})

test('a reply is copied, and a conversation is downloaded', async () => {
  const { page, main } = await launch(await temporaryFolder())
  ;(await connect(page)).enqueue('Worth keeping.')
  await main.send('Hello')
  await see(main.area, 'Worth keeping.')
  await main.idle()
  await main.act('Worth keeping.', 'Copy')
  await button(main.area, 'Copied').waitFor()
  // The page may write to the clipboard but not read it.
  await main.box.press('ControlOrMeta+v')
  await expect.poll(() => main.box.inputValue()).toBe('Worth keeping.')

  await button(page, 'Conversation menu').click()
  await page.getByRole('menuitem', { name: 'Export' }).click()
  const download = page.waitForEvent('download')
  await button(page, /^Markdown/).click()
  expect(await readFile(await (await download).path(), 'utf8')).toContain('Worth keeping.')
})

test('Stop ends the request at the server', async () => {
  const { page, main } = await launch(await temporaryFolder())
  const server = await connect(page)
  server.enqueue(ENDLESS)
  await main.send('Hello')
  // Long enough for garbage collection, which is what can lose a signal.
  await see(main.area, /(?:On and on\.\s*){100}/)
  await button(main.area, 'Stop').click()
  await expect.poll(() => server.requests[0].aborted).toBe(true)
})

test('quitting in mid-reply keeps what had arrived', async () => {
  const dataDir = await temporaryFolder()
  const first = await launch(dataDir)
  const server = await connect(first.page)
  server.enqueue(ENDLESS)
  await first.main.send('Hello')
  await see(first.main.area, /(?:On and on\.\s*){3}/)
  await first.quit()
  await expect.poll(() => server.requests[0].aborted).toBe(true)

  const { main } = await launch(dataDir)
  await see(main.area, /(?:On and on\.\s*){3}/)
  await main.idle()
})
