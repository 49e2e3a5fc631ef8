import { readFileSync } from 'node:fs'
import { cp } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Browser, chromium, type Locator, type Page } from 'playwright-core'
import { afterAll, afterEach, beforeAll, expect, inject, test, vi } from 'vitest'
import { fakeElectron } from '../app/fake-electron.ts'
import { root, start } from '../app/run-pleat.ts'
import { startModelServer, summaryOf } from '../mocks/model-server.ts'
import { succeed, typeCheck } from './install.ts'
import { launch } from './launch-desktop.ts'

const consumer = inject('consumer')
const LONG_REPLY = `Here is the answer. ${'It goes on at some length. '.repeat(25)}`
const SUMMARY = 'They said: Question'

let browser: Browser
beforeAll(async () => {
  const executablePath = (await succeed(root, ['which', 'chromium'])).trim()
  browser = await chromium.launch({ executablePath })
})
afterAll(() => browser.close())
afterEach(() => void vi.unstubAllGlobals().unstubAllEnvs())

async function newPage() {
  const page = await browser.newPage()
  page.setDefaultTimeout(15_000)
  return page
}

/** Copies an example into the other app, checks its length and types, and runs its build commands. */
async function build(name: string, ...programs: string[][]) {
  const folder = join(consumer, name)
  const listed = await succeed(root, ['git', 'ls-files', '-co', '--exclude-standard', `examples/${name}`])
  const files = listed.trim().split('\n')
  for (const file of files) await cp(join(root, file), join(consumer, file.replace('examples/', '')))
  expect(files.flatMap((file) => readFileSync(join(root, file), 'utf8').match(/\n/g)).length).toBeLessThan(80)
  await typeCheck(folder)
  for (const [program, ...args] of programs)
    await succeed(folder, [join(consumer, 'node_modules/.bin', program!), ...args])
  return folder
}

const startModel = () =>
  startModelServer({
    window: 4096,
    listsWindow: true,
    reply: ({ text }) => summaryOf(text) ?? LONG_REPLY,
  })

async function send(page: Page, text: string) {
  await page.getByRole('textbox', { name: 'Message', exact: true }).fill(text)
  await page.getByRole('button', { name: 'Send' }).click()
  await page.getByText(text, { exact: true }).first().waitFor()
}

/** Ends with the summary in force, as the next request shows. */
async function chatAndCompact(page: Page, server: Awaited<ReturnType<typeof startModel>>, mark: Locator) {
  const ask = async (turn: number) => {
    server.enqueue(`${LONG_REPLY}That was reply ${turn}.`)
    await send(page, `Question ${turn}`)
    await page.getByText(`That was reply ${turn}.`).first().waitFor()
  }
  const meter = page.getByRole('meter', { name: 'Context' })
  const used = () => meter.evaluate((node) => Number(node.ariaValueNow ?? node.getAttribute('value')))
  for (let turn = 1; turn <= 10; turn++) await ask(turn)
  await expect.poll(used).toBeGreaterThan(1700)
  await page.getByRole('button', { name: 'Compact', exact: true }).click()
  await mark.first().waitFor()
  await expect.poll(used).toBeLessThan(1200)
  await ask(11)
  expect(server.requests.at(-1)!.text).toContain(SUMMARY)
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${Date.now()}.png`) })
}

const compactedRow = (page: Page) => page.getByText('Compacted', { exact: true })

/** Serves an example's page as its README says. */
async function startVite(cwd: string, args: string[], env = {}) {
  const vite = start(
    process.execPath,
    [join(consumer, 'node_modules/vite/bin/vite.js'), ...args, '--port', '0'],
    {
      cwd,
      env: { ...env, NO_COLOR: '1', NODE_ENV: undefined },
    },
  )
  let printed = ''
  vite.child.stdout.on('data', (chunk) => (printed += chunk))
  const [url] = await vi.waitUntil(() => /http:\S+/.exec(printed), 30_000)
  return Object.assign(vite, { url })
}

test('the useChat example shows a meter, compacts and draws its marker', async () => {
  await using server = await startModel()
  await using vite = await startVite(await build('use-chat'), [], { BASE_URL: server.baseUrl, MODEL: 'mock' })
  const page = await newPage()
  await page.goto(vite.url)
  await chatAndCompact(page, server, page.getByRole('separator'))
  expect(await page.getByText('assistant', { exact: true }).count()).toBe(11)
})

test('the page with no server compacts, inspects, outlasts a reload and never fetches the tokenizer', async () => {
  await using server = await startModel()
  vi.stubEnv('VITE_BASE_URL', '/v1').stubEnv('VITE_MODEL', 'mock')
  await using vite = await startVite(await build('no-server', ['vite', 'build']), ['preview'])
  const page = await newPage()
  const fetched: string[] = []
  page.on('request', (request) => fetched.push(request.url()))
  await page.route('**/v1/chat/completions', async (route) =>
    route.fulfill({ response: await route.fetch({ url: `${server.baseUrl}/chat/completions` }) }),
  )
  await page.goto(vite.url)
  await chatAndCompact(page, server, compactedRow(page))
  await page.getByRole('group', { name: 'Exact request' }).getByText('<summary>').first().waitFor()
  await page.reload()
  await compactedRow(page).waitFor()
  await page.getByRole('tab', { name: 'Summary' }).click()
  await page.getByText(SUMMARY).first().waitFor()
  expect(fetched.filter((url) => /o200k|tokenizer/.test(url))).toEqual([])
})

test('the Electron example chats and compacts, in a side conversation too, with Chromium as its window', async () => {
  await using server = await startModel()
  const folder = await build('electron', ['tsdown'], ['vite', 'build', '--base', './'])
  const electron = fakeElectron()
  electron.seen.paths.userData = folder
  // The fake loads only the app's own scheme, and this example loads a file.
  electron.module.BrowserWindow.prototype.loadURL = async function (url) {
    this.url = url
  }
  vi.stubEnv('BASE_URL', server.baseUrl)
  await launch(join(folder, 'out/main.mjs'), electron)
  const window = await vi.waitUntil(() => electron.seen.windows.find(({ url }) => url), 30_000)

  // Chromium loads no module from a file, and its ports cannot reach this process, so both are relayed.
  const page = await newPage()
  await page.route('**/*', (route) =>
    route.fulfill({
      path: fileURLToPath(new URL(`.${new URL(route.request().url()).pathname}`, window.url)),
    }),
  )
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
  await page.goto(`${server.origin}/index.html`)
  await chatAndCompact(page, server, compactedRow(page))

  await page.getByText('Question 11', { exact: true }).hover()
  await page
    .getByRole('button', { name: /side conversation/i })
    .last()
    .click()
  await page.getByRole('button', { name: 'Back' }).waitFor()
  server.enqueue('Aside.')
  await send(page, 'By the way')
  await page.getByText('Aside.').first().waitFor()
  expect(server.requests.at(-1)!.text).toMatch(/<summary>[^]*A side conversation starts here[^]*By the way/)
  await page.getByRole('button', { name: 'Compact', exact: true }).click()
  await compactedRow(page).waitFor()
  relay.close()
})

test('the assistant-ui example chats, compacts, and goes on when its server is back', async () => {
  await using model = await startModel()
  const cwd = await build('assistant-ui', ['vite', 'build'])
  const env = { BASE_URL: model.baseUrl, TOKEN: 'example' }
  const page = await newPage()
  {
    await using server = start(process.execPath, ['server.ts'], { cwd, env })
    await page.goto(await server.firstLine())
    await chatAndCompact(page, model, page.getByText('Compaction completed'))
  }
  await using server = start(process.execPath, ['server.ts'], {
    cwd,
    env: { ...env, PORT: new URL(page.url()).port },
  })
  await server.firstLine()
  model.enqueue('Back again.')
  await send(page, 'Are you there?')
  await page.getByText('Back again.').waitFor()
  expect(model.requests.at(-1)!.text).toContain(SUMMARY)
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
  expect(resumed?.text).toContain(SUMMARY)
  expect(server.requests.filter(({ refused }) => refused)).toEqual([])
  expect(JSON.parse(readFileSync(join(folder, 'chat.json'), 'utf8')).messages).toHaveLength(82)
})
