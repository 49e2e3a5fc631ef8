import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import axe from 'axe-core'
import type { Browser, Locator, Page } from 'playwright-core'
import { createService, type ServiceOptions } from 'pleat-chat/main'
import { afterAll, expect, onTestFinished, vi } from 'vitest'
import { startWebHost } from '../../app/web/web-host.ts'
import { launchChromium } from '../../bench/harness/browser.ts'
import { type ModelServerOptions, startModelServer } from '../mocks/model-server.ts'

/** To shake out races, set CPU_SLOWDOWN=4: the page then runs that many times slower. */
const SLOWDOWN = Number(process.env.CPU_SLOWDOWN)

let browser: Promise<Browser> | undefined
afterAll(async () => (await browser)?.close())

/** A chat in which turn N plants the code `ZX-(1000 + N)`. */
export function transcript(turns: number) {
  const filler =
    'We went over the arrangements once more and agreed that nothing else needed to change for now.'
  return Array.from({ length: turns }, (_, turn) => [
    { role: 'user', content: `Question ${turn}: the code of locker${turn} is ZX-${1000 + turn}. ${filler}` },
    { role: 'assistant', content: `Answer ${turn}. ${filler}` },
  ]).flat()
}

interface Setup {
  /** The mock model server's options, or false to leave it unconnected. */
  model?: ModelServerOptions | false
  /** The first conversation, or false for none. */
  messages?: object[] | false
  options?: ServiceOptions
  colorScheme?: 'light' | 'dark'
  viewport?: { width: number; height: number }
}

/** The built page in Chromium, on the real service and web host. A page error or an outside request fails the test. */
export async function startApp({
  model = {},
  messages = [],
  options,
  colorScheme,
  viewport = { width: 1280, height: 800 },
}: Setup = {}) {
  const server = await startModelServer({ window: 8192, listsWindow: true, ...model })
  const service = await createService({ env: {}, ...options })
  if (model) await service.call('saveProvider', { presetId: 'custom', baseUrl: server.baseUrl })

  async function addConversation(title: string, list: object[]) {
    if (list.length === 0) return (await service.call('createConversation', {})).id
    const bytes = Buffer.from(JSON.stringify({ title, messages: list }))
    for (let offset = 0; offset < bytes.length; offset += 2 ** 20) {
      await service.call('upload', {
        uploadId: 'seed',
        offset,
        base64: bytes.toString('base64', offset, offset + 2 ** 20),
      })
    }
    return (await service.call('import', { uploadId: 'seed', name: 'seed.json' })).conversations[0].id
  }
  const conversationId = messages ? await addConversation('Lockers', messages) : ''

  let host = await startWebHost(service)
  const { origin, port, hash } = new URL(host.url)
  browser ??= launchChromium()
  const context = await (
    await browser
  ).newContext({ viewport, colorScheme, permissions: ['clipboard-read', 'clipboard-write'] })
  context.setDefaultTimeout(15_000)
  const problems: string[] = []
  context.on('weberror', (error) => problems.push(String(error.error().stack)))
  context.on('dialog', (dialog) => problems.push(`A native dialog: ${dialog.message()}`))
  context.on(
    'console',
    (line) => line.text().includes('Content Security Policy') && problems.push(line.text()),
  )
  context.on(
    'request',
    (request) => request.url().includes(origin) || problems.push(`Requested ${request.url()}`),
  )
  onTestFinished(async () => {
    await context.close()
    await host.close()
    await service.close()
    await server.close()
    expect(problems).toEqual([])
  })

  async function openWindow() {
    const page = await context.newPage()
    if (SLOWDOWN)
      await (await context.newCDPSession(page)).send('Emulation.setCPUThrottlingRate', { rate: SLOWDOWN })
    await page.goto(host.url)
    await page.getByRole(messages ? 'meter' : 'main').waitFor()
    return page
  }
  const page = await openWindow()
  return {
    page,
    server,
    service,
    conversationId,
    addConversation,
    openWindow,
    main: chatIn(page.getByRole('main')),
    side: chatIn(page.getByRole('complementary', { name: 'Side conversation' })),
    inspector: page.getByRole('complementary', { name: 'Inspector' }),
    dialog: page.getByRole('dialog'),
    stopHost: () => host.close(),
    restartHost: async () => {
      host = await startWebHost(service, { port: Number(port), token: hash.replace('#token=', '') })
    },
  }
}

export const button = (scope: Page | Locator, name: string | RegExp) =>
  scope.getByRole('button', { name, exact: true })
export const see = (scope: Page | Locator, text: string | RegExp) => scope.getByText(text).first().waitFor()

export const file = (name: string, content: string | Buffer) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(content),
})

/** The name of the control that has the keyboard. */
export const focusIn = (page: Page) => () =>
  page.evaluate(() => document.activeElement?.ariaLabel ?? document.activeElement?.textContent ?? '')

export function chatIn(area: Locator) {
  const box = area.getByRole('textbox', { name: 'Message', exact: true })
  const row = (text: string | RegExp) => area.getByRole('article').filter({ hasText: text }).last()
  return {
    area,
    box,
    row,
    scroller: area.locator('.pleat-scroller'),
    async send(text: string) {
      await box.fill(text)
      await box.press('Enter')
    },
    /** Presses one of the buttons that a message shows under the pointer. */
    async act(text: string | RegExp, action: string) {
      await row(text).hover()
      await button(row(text), action).click()
    },
    idle: () => button(area, 'Stop').waitFor({ state: 'hidden' }),
  }
}

/** Backs up from the settings, into a home folder of the test's own, and returns the file's path. */
export async function backUp(page: Page) {
  const home = mkdtempSync(join(tmpdir(), 'pleat-home-'))
  vi.stubEnv('HOME', home).stubEnv('USERPROFILE', home)
  onTestFinished(() => {
    vi.unstubAllEnvs()
    rmSync(home, { recursive: true })
  })
  await button(page, 'Settings').click()
  await page.getByRole('tab', { name: 'Backup' }).click()
  await button(page, 'Back up').click()
  return (await page.getByText('Saved 1 conversation to').innerText()).split(' to ')[1]
}

/** A reply that the model server holds back until `release`. */
export function heldReply(text: string) {
  const { promise, resolve } = Promise.withResolvers<string>()
  return { reply: () => promise, release: () => resolve(text) }
}

export async function expectAccessible(page: Page) {
  await page.evaluate(axe.source)
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run()')
  expect(
    violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    ),
  ).toEqual([])
}
