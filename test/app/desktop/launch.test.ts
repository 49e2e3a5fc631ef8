// Launches the real, packaged Electron app. Build it first: npm run package -- --dir
import { globSync } from 'node:fs'
import { mkdtemp, readFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { chromium } from 'playwright-core'
import { expect, test, vi } from 'vitest'
import { root, start } from '../run-pleat.ts'

const EXECUTABLES = ['linux*/pleat-desktop', 'mac*/Pleat.app/Contents/MacOS/Pleat', 'win*/Pleat.exe']

test('the packaged app opens its page, which reaches the service', async () => {
  const [executable] = globSync(EXECUTABLES, { cwd: join(root, 'release') })
  if (!executable) throw new Error('There is no build in release/. Run: npm run package -- --dir')
  const dataDir = await mkdtemp(join(tmpdir(), 'pleat-desktop-'))
  // The fuses rule out Playwright's own launcher, which needs Node's inspector.
  await using app = start(join(root, 'release', executable), ['--remote-debugging-port=0'], {
    env: { PLEAT_DATA: dataDir },
  })
  void app.stderr.then(console.error)

  const portFile = join(dataDir, 'desktop/DevToolsActivePort')
  const browser = await vi.waitFor(
    async () => chromium.connectOverCDP(`http://127.0.0.1:${parseInt(await readFile(portFile, 'utf8'))}`),
    { timeout: 60_000, interval: 500 },
  )
  const page = await vi.waitUntil(() => browser.contexts()[0]?.pages()[0], 30_000)
  await page.getByRole('button', { name: /sample/i }).click()
  await page.getByRole('button', { name: 'Compact', exact: true }).click()
  await page.getByText('Compacted', { exact: true }).waitFor()

  expect(page.url()).toMatch(/^app:\/\/pleat\//)
  expect(await page.evaluate('typeof require + typeof process')).toBe('undefinedundefined')
  await browser.close()
})
