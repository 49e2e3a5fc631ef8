import { EventEmitter, once } from 'node:events'
import { mkdtemp, readdir, readFile, rm, stat } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Channel } from 'pleat-chat'
import { safeStorageKeyStore, servePorts } from 'pleat-chat/electron'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { FakePortMain, fakeSafeStorage } from './fake-electron.ts'

describe('servePorts', () => {
  function serve(pageUrl: string) {
    const ipcMain = new EventEmitter()
    const clients = new Set<Channel>()
    const echo = {
      connect(channel: Channel) {
        clients.add(channel)
        channel.listen({ onFrame: (frame) => channel.send(frame) })
        return () => void clients.delete(channel)
      },
    }
    const stop = servePorts(echo, { ipcMain: ipcMain as never, pageUrl })
    function connect(senderFrame: { url: string; parent: object | null } | null) {
      const { port1: page, port2 } = new MessageChannel()
      const port = new FakePortMain(port2)
      ipcMain.emit('pleat:connect', { senderFrame, ports: [port] })
      return { page, port }
    }
    return { clients, connect, stop }
  }

  test('serves each window until it goes, or until it is stopped', async () => {
    const { clients, connect, stop } = serve('app://chat/')
    const first = connect({ url: 'app://chat/#/c/1', parent: null })
    const second = connect({ url: 'app://chat/settings', parent: null })
    first.page.postMessage({ not: 'text' })
    first.page.postMessage('hello')
    expect((await once(first.page, 'message'))[0]).toBe('hello')

    first.page.close()
    await vi.waitFor(() => expect(clients.size).toBe(1))
    stop()
    expect([clients.size, second.port.closed]).toEqual([0, true])
  })

  test.each([
    ['app://chat/', null],
    ['app://chat/', { url: 'app://chat/', parent: {} }],
    ['app://chat/', { url: 'app://other/', parent: null }],
    ['app://chat/', { url: 'https://chat/', parent: null }],
    ['app://chat/', { url: 'data:text/html,hi', parent: null }],
    ['app://chat/', { url: '', parent: null }],
    ['file:///app/index.html', { url: 'file:///downloads/dropped.html', parent: null }],
    ['http://localhost:5173/', { url: 'http://localhost:8080/', parent: null }],
  ])('with the page at %s, refuses the frame %j', (pageUrl, frame) => {
    const { clients, connect } = serve(pageUrl)
    expect([connect(frame).port.closed, clients.size]).toEqual([true, 0])
  })
})

describe('safeStorageKeyStore', () => {
  let folder: string
  beforeEach(async () => void (folder = await mkdtemp(join(tmpdir(), 'pleat-keys-'))))
  afterEach(() => rm(folder, { recursive: true }))

  async function onlyFile() {
    const names = await readdir(folder)
    expect(names).toHaveLength(1)
    return join(folder, names[0]!)
  }

  test('keeps a key across runs, encrypted and for its owner only, until it is deleted', async () => {
    const safeStorage = fakeSafeStorage()
    expect(await safeStorageKeyStore(safeStorage, folder).set('../provider', 'sk-secret')).toBe('stored')
    expect(await readFile(await onlyFile(), 'latin1')).not.toContain('sk-secret')
    if (process.platform !== 'win32') expect((await stat(await onlyFile())).mode & 0o077).toBe(0)

    const later = safeStorageKeyStore(safeStorage, folder)
    expect(await later.get('../provider')).toBe('sk-secret')
    await later.delete('../provider')
    expect([await later.get('../provider'), await readdir(folder)]).toEqual([undefined, []])
  })

  test('outlasts a locked keychain, and encrypts again when the keychain asks for it', async () => {
    const safeStorage = fakeSafeStorage()
    const keys = safeStorageKeyStore(safeStorage, folder)
    await keys.set('provider', 'sk-secret')
    safeStorage.keychain.locked = true
    expect(await keys.get('provider')).toBeUndefined()

    Object.assign(safeStorage.keychain, { locked: false, mark: 'v12' })
    expect(await keys.get('provider')).toBe('sk-secret')
    expect(await readFile(await onlyFile(), 'latin1')).toMatch(/^v12/)
  })

  test.runIf(process.platform === 'linux')('writes no key that the system would not protect', async () => {
    const bare = safeStorageKeyStore(fakeSafeStorage('basic_text'), folder)
    expect([bare.persists, await bare.set('provider', 'sk-secret')]).toEqual([false, 'memory'])
    expect(await bare.get('provider')).toBe('sk-secret')

    const safeStorage = fakeSafeStorage()
    const keys = safeStorageKeyStore(safeStorage, folder)
    await keys.set('provider', 'sk-old')
    safeStorage.keychain.mark = 'v10'
    expect([await keys.set('provider', 'sk-new'), await keys.get('provider')]).toEqual(['memory', 'sk-new'])
    expect(await readdir(folder)).toEqual([])
  })
})
