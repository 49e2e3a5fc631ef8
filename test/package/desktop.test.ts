import { existsSync, globSync, readFileSync } from 'node:fs'
import { cp, mkdtemp, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import type { Worker } from 'node:worker_threads'
import { createService } from 'pleat-chat/main'
import { createChatStore, createElectronChannel, itemAt } from 'pleat-chat/store'
import { afterEach, expect, inject, onTestFinished, test, vi } from 'vitest'
import { fakeElectron, isPrevented } from '../app/fake-electron.ts'
import { root, sample } from '../app/run-pleat.ts'
import { startModelServer } from '../mocks/model-server.ts'
import { launch } from './launch-desktop.ts'

afterEach(() => void vi.unstubAllGlobals().unstubAllEnvs())

/** What the packaged app holds, and no node_modules. */
async function install() {
  const folder = await mkdtemp(join(inject('scratch'), 'desktop-'))
  for (const part of ['out', 'dist/page']) await cp(join(root, part), join(folder, part), { recursive: true })
  await writeFile(join(folder, 'package.json'), '{ "type": "module" }')
  const dataDir = join(folder, 'data')
  vi.stubEnv('PLEAT_DATA', dataDir)
  return { main: join(folder, 'out/main.js'), dataDir }
}

async function open() {
  const electron = fakeElectron()
  await launch((await install()).main, electron)
  const window = await vi.waitUntil(() => electron.seen.windows.find(({ url }) => url), 30_000)
  return {
    ...electron,
    window,
    async [Symbol.asyncDispose]() {
      electron.module.app.emit('window-all-closed')
      electron.module.app.quit()
      expect([await electron.exited, electron.seen.errorBoxes]).toEqual([0, []])
    },
  }
}

test('the page reaches the service through the preload, and chats, imports and compacts', async () => {
  await using server = await startModelServer({ key: 'sk-desktop', reply: 'Hello from the model.' })
  await using desktop = await open()
  const workerMessages = watchWorkers()
  vi.stubGlobal('window', desktop.window.runPreload())
  const store = createChatStore(createElectronChannel())

  await store.call('saveProvider', { presetId: 'custom', baseUrl: server.baseUrl, apiKey: 'sk-desktop' })
  const { id } = await store.call('createConversation', {})
  store.open(id)
  await store.send(id, 'Hello')
  await vi.waitFor(
    () => expect(itemAt(store.getState().threads[id]!, 1)?.text).toBe('Hello from the model.'),
    30_000,
  )
  expect(store.getState().settings?.providers).toMatchObject([{ key: 'stored' }])
  expect(desktop.seen.fetched).toContain(`${server.baseUrl}/chat/completions`)

  const { conversations } = await store.importFile(new File([readFileSync(sample)], 'sample.json'))
  const { metrics } = await store.call('compact', { conversationId: conversations[0]!.id, quick: true })
  expect(metrics.tokensAfter).toBeLessThan(metrics.inputTokens)
  expect(workerMessages).toEqual(['ready'])
  store.dispose()
})

/** Bulk work falls back to the main thread in silence, so a build that broke the worker would otherwise pass. */
function watchWorkers() {
  const messages: unknown[] = []
  const watch = (worker: Worker) => worker.on('message', (message) => messages.push(message))
  process.on('worker', watch)
  onTestFinished(() => void process.off('worker', watch))
  return messages
}

test('the built library imports, backs up and scrubs in its worker', async () => {
  const messages = watchWorkers()
  const { dataDir } = await install()
  const service = await createRequire(import.meta.url)(join(root, 'dist/main.js')).createService({ dataDir })
  const { conversations } = await service.importFiles([sample])
  await service.call('deleteConversation', { conversationId: conversations[0].id })
  expect(await service.backup(join(dataDir, 'backup.json'))).toMatchObject({ conversations: 0 })
  await service.close()
  expect(messages).toEqual(['ready'])
})

test('the window is sandboxed, stays on its page and gets no permission but to copy', async () => {
  await using desktop = await open()
  const { window, seen, load } = desktop
  expect(window.webPreferences).toMatchObject({
    sandbox: true,
    contextIsolation: true,
    nodeIntegration: false,
  })
  expect(seen.privileges).toEqual({ app: { standard: true, secure: true, supportFetchAPI: true } })

  const page = await load(window.url)
  expect(page.headers.get('content-security-policy')).toContain("default-src 'none'")
  const script = /<script[^>]* src="([^"]+)"/.exec(await page.text())![1]!
  expect((await load(new URL(script, window.url).href)).headers.get('content-type')).toMatch(
    /^text\/javascript/,
  )
  expect((await load('app://pleat/..%2f..%2fpackage.json')).status).toBe(404)

  for (const url of ['https://example.com/', 'file:///tmp/run.sh', 'smb://host/share', 'javascript:0']) {
    expect(isPrevented(window.webContents, 'will-navigate', { url })).toBe(true)
    expect(window.onWindowOpen({ url })).toEqual({ action: 'deny' })
  }
  expect(seen.externalUrls).toEqual(['https://example.com/', 'https://example.com/'])

  const answer = vi.fn()
  seen.requestPermission(null, 'media', answer)
  expect(answer).toHaveBeenCalledExactlyOnceWith(false)
  expect(seen.checkPermission(null, 'clipboard-read')).toBe(false)
  expect(seen.checkPermission(null, 'clipboard-sanitized-write')).toBe(true)
  expect(seen.spellCheckerLanguages).toEqual(process.platform === 'darwin' ? ['en-US'] : [])
  expect(seen.menuRoles).toContain('editMenu')

  desktop.module.app.emit('second-instance')
  expect([window.focused, seen.windows.length]).toEqual([true, 1])
})

test('a second instance quits without opening the data', async () => {
  const { main, dataDir } = await install()
  const electron = fakeElectron({ hasLock: false })
  await launch(main, electron)
  expect([await electron.exited, electron.seen.windows]).toEqual([0, []])
  expect(existsSync(join(dataDir, 'pleat.db'))).toBe(false)
})

test('a data folder that is in use is shown as an error', async () => {
  const { main, dataDir } = await install()
  const other = await createService({ dataDir })
  const electron = fakeElectron()
  await launch(main, electron)
  expect(await electron.exited).toBe(1)
  expect(electron.seen.errorBoxes).toEqual([expect.stringContaining('Another Pleat')])
  await other.close()
})

test.each([
  ['out/licenses.txt', ['gpt-tokenizer', 'unpdf', '@ai-sdk/xai']],
  ['dist/page/licenses.md', ['react-dom', 'temml']],
])('%s has the licences of what is bundled', (file, packages) => {
  const text = readFileSync(join(root, file), 'utf8')
  for (const wanted of [...packages, 'Permission is hereby granted']) expect(text).toContain(wanted)
})

test.each(['dist', 'out'])("%s has the PDF reader's character tables beside its worker", (folder) => {
  const found = (pattern: string) => globSync(pattern, { cwd: join(root, folder) }).length > 0
  expect(['document-worker-*.js', 'pdf-cmaps/UniGB-UCS2-H.bcmap'].map(found)).toEqual([true, true])
})

test('electron-builder accepts its configuration', async () => {
  const { getConfig, validateConfiguration } = createRequire(import.meta.url)(
    'app-builder-lib/out/util/config/config',
  )
  const config = await getConfig(root, 'electron-builder.yml')
  await validateConfiguration(config, { isEnabled: false })
  expect(existsSync(join(root, config.extraMetadata.main))).toBe(true)
})
