import { readFileSync } from 'node:fs'
import { cp } from 'node:fs/promises'
import { join } from 'node:path'
import { type Browser, chromium, type Page } from 'playwright-core'
import { afterAll, afterEach, beforeAll, expect, inject, test, vi } from 'vitest'
import { fakeElectron } from '../app/fake-electron.ts'
import { root, start } from '../app/run-pleat.ts'
import { startModelServer } from '../mocks/model-server.ts'
import { succeed, typeCheck } from './install.ts'
import { launch } from './launch-desktop.ts'

const consumer = inject('consumer')
const LONG_REPLY = `Here is the answer. ${'It goes on at some length. '.repeat(25)}`

let browser: Browser
beforeAll(async () => {
  const executablePath = (await succeed(root, ['which', 'chromium'])).trim()
  browser = await chromium.launch({ executablePath })
})
afterAll(() => browser.close())
afterEach(() => void vi.unstubAllGlobals().unstubAllEnvs())

/** Copies an example into the other app, checks its length and types, and runs its build commands. */
async function build(name: string, ...programs: string[][]) {
  const folder = join(consumer, name)
  const listed = await succeed(root, ['git', 'ls-files', '-co', '--exclude-standard', `examples/${name}`])
  const files = listed.trim().split('\n')
  for (const file of files) await cp(join(root, file), join(consumer, file.replace('examples/', '')))
  expect(files.flatMap((file) => readFileSync(join(root, file), 'utf8').match(/\n/g)).length).toBeLessThan(60)
  await typeCheck(folder)
  for (const [program, ...args] of programs)
    await succeed(folder, [join(consumer, 'node_modules/.bin', program!), ...args])
  return folder
}

const startModel = () =>
  startModelServer({
    window: 4096,
    listsWindow: true,
    reply: ({ text }) => (text.includes('<transcript>') ? '- Some questions were answered.' : LONG_REPLY),
  })

async function send(page: Page, turn: number) {
  const box = page.getByRole('textbox', { name: 'Message' })
  await box.fill(`Question ${turn}`)
  await page.getByRole('button', { name: 'Send' }).click()
  await page.getByText(`Question ${turn}`, { exact: true }).waitFor()
}

async function chatAndCompact(page: Page) {
  for (let turn = 1; turn <= 8; turn++) await send(page, turn)
  await page.getByRole('meter', { name: 'Context' }).waitFor()
  await page.getByRole('button', { name: 'Compact', exact: true }).click()
  await page.getByText('Compacted', { exact: true }).first().waitFor()
  expect(await page.locator('.pleat-thread').evaluate((thread) => thread.clientHeight)).toBeGreaterThan(300)
}

test('the Electron example chats and compacts, with Chromium as its window', async () => {
  await using server = await startModel()
  const folder = await build('electron', ['tsdown'], ['vite', 'build'])
  const electron = fakeElectron()
  electron.seen.paths.userData = folder
  vi.stubEnv('BASE_URL', server.baseUrl)
  await launch(join(folder, 'out/main.mjs'), electron)
  const window = await vi.waitUntil(() => electron.seen.windows.find(({ url }) => url), 30_000)

  // Chromium has no app: scheme, and its ports cannot reach this process, so both are relayed.
  const page = await browser.newPage()
  await page.route('**/*', async (route) => {
    const file = await electron.load(new URL(new URL(route.request().url()).pathname, window.url).href)
    await route.fulfill({ headers: Object.fromEntries(file.headers), body: Buffer.from(await file.bytes()) })
  })
  const { port1: relay, port2 } = new MessageChannel()
  relay.onmessage = ({ data }) => page.evaluate(`port.postMessage(${JSON.stringify(data)})`).catch(() => {})
  await page.exposeFunction('toPreload', (data: string) =>
    window.runPreload().postMessage(data, '*', [port2]),
  )
  await page.exposeFunction('toMain', (data: string) => relay.postMessage(data))
  await page.addInitScript(`addEventListener('message', ({ data, ports }) => {
    toPreload(data)
    window.port = ports[0]
    port.onmessage = (event) => toMain(event.data)
  })`)
  await page.goto(server.origin)
  await chatAndCompact(page)
  relay.close()
})

test('the web example chats, compacts, and goes on when its server is back', async () => {
  await using model = await startModel()
  const cwd = await build('web', ['vite', 'build'])
  const env = { BASE_URL: model.baseUrl, TOKEN: 'example' }
  const page = await browser.newPage()
  {
    await using server = start(process.execPath, ['server.ts'], { cwd, env })
    await page.goto(await server.firstLine())
    await chatAndCompact(page)
  }
  await using server = start(process.execPath, ['server.ts'], {
    cwd,
    env: { ...env, PORT: new URL(page.url()).port },
  })
  await server.firstLine()
  model.enqueue('Back again.')
  await send(page, 9)
  await page.getByText('Back again.').waitFor()
  expect(model.requests.at(-1)!.text).toContain('Some questions were answered.')
})

test('the AI SDK example keeps all its messages, fits the window and goes on after a restart', async () => {
  await using server = await startModel()
  const folder = await build('ai-sdk')
  const chat = (lines: string[]) =>
    succeed(folder, [process.execPath, 'chat.ts'], {
      env: { BASE_URL: server.baseUrl, MODEL: 'mock' },
      input: lines.join('\n'),
    })
  const questions = Array.from({ length: 40 }, (_, turn) => `Question ${turn}`)
  expect(await chat(questions)).toBe(`${LONG_REPLY}\n`.repeat(40))

  const before = server.requests.length
  await chat(['too long '.repeat(3000), 'One more'])
  const resumed = server.requests.slice(before).find(({ text }) => text.endsWith('One more'))
  expect(resumed?.text).toContain('Some questions were answered')
  expect(server.requests.filter(({ refused }) => refused)).toEqual([])
  expect(JSON.parse(readFileSync(join(folder, 'chat.json'), 'utf8')).messages).toHaveLength(82)
})
