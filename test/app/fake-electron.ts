import { EventEmitter } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { runInNewContext } from 'node:vm'

/** Like `MessagePortMain` and unlike Node's port: silent until started, and its messages come as `{ data }`. */
export class FakePortMain extends EventEmitter {
  closed = false
  #port: MessagePort

  constructor(port: MessagePort) {
    super()
    this.#port = port
  }
  start() {
    this.#port.addEventListener('message', ({ data }) => this.emit('message', { data, ports: [] }))
    this.#port.addEventListener('close', () => this.emit('close'))
    this.#port.start()
  }
  postMessage(message: unknown) {
    this.#port.postMessage(message)
  }
  close() {
    this.closed = true
    this.#port.close()
  }
}

/** `mark` starts each ciphertext. On Linux, `v10` means that Chromium fell back on its built-in key. */
export function fakeSafeStorage(backend = 'gnome_libsecret') {
  const keychain = { mark: 'v11', locked: false }
  const scramble = (bytes: Buffer) => Buffer.from(bytes.map((byte) => byte ^ 0x5a))
  return {
    keychain,
    getSelectedStorageBackend: () => backend as 'unknown',
    async encryptStringAsync(text: string) {
      if (keychain.locked) throw new Error('The keychain is locked')
      return Buffer.concat([Buffer.from(keychain.mark), scramble(Buffer.from(text))])
    },
    async decryptStringAsync(sealed: Buffer) {
      if (keychain.locked) throw new Error('The keychain is locked')
      const shouldReEncrypt = sealed.toString('latin1', 0, 3) !== keychain.mark
      return { result: scramble(sealed.subarray(3)).toString(), shouldReEncrypt }
    },
  }
}

/** Electron's main-process API as far as Pleat uses it. It throws where Electron would fail. */
export function fakeElectron({ hasLock = true } = {}) {
  const ready = Promise.withResolvers<void>()
  const exit = Promise.withResolvers<number>()
  let isReady = false
  const seen = {
    paths: {} as Record<string, string>,
    privileges: undefined as Record<string, object> | undefined,
    handlers: new Map<string, (request: Request) => Promise<Response>>(),
    windows: [] as BrowserWindow[],
    externalUrls: [] as string[],
    errorBoxes: [] as string[],
    fetched: [] as string[],
    menuRoles: [] as string[],
    spellCheckerLanguages: ['en-US'],
    checkPermission: (_contents: null, _permission: string) => true,
    requestPermission: (_contents: null, _permission: string, answer: (granted: boolean) => void) =>
      answer(true),
  }

  function only(when: 'before' | 'after', what: string) {
    if (isReady !== (when === 'after')) throw new Error(`${what} only works ${when} the app is ready`)
  }

  const ipcMain = new EventEmitter()
  const app = Object.assign(new EventEmitter(), {
    whenReady: () => ready.promise,
    setName() {},
    getPath: (name: string) => seen.paths[name],
    setPath(name: string, path: string) {
      only('before', 'setPath')
      if (!existsSync(path)) throw new Error(`${path} does not exist`)
      seen.paths[name] = path
    },
    requestSingleInstanceLock: () => hasLock,
    exit: (status = 0) => exit.resolve(status),
    quit() {
      if (!isPrevented(app, 'will-quit')) app.exit()
    },
  })

  class BrowserWindow {
    static getAllWindows = () => seen.windows
    url = ''
    focused = false
    webPreferences: Record<string, unknown>
    onWindowOpen = (_details: { url: string }) => ({ action: 'allow' })
    webContents = Object.assign(new EventEmitter(), {
      getURL: () => this.url,
      setWindowOpenHandler: (handler: BrowserWindow['onWindowOpen']) => (this.onWindowOpen = handler),
    })

    constructor({ webPreferences }: { webPreferences: Record<string, unknown> }) {
      only('after', 'BrowserWindow')
      this.webPreferences = webPreferences
      seen.windows.push(this)
      app.emit('browser-window-created', {}, this)
    }
    async loadURL(url: string) {
      if (!(await load(url)).ok) throw new Error(`ERR_FAILED (-2) loading '${url}'`)
      if (ipcMain.eventNames().length === 0) throw new Error('The page loaded before anything listened to it')
      this.url = url
    }
    isDestroyed = () => false
    isMinimized = () => false
    focus = () => (this.focused = true)

    /** Runs the preload as the sandbox does, and returns the page's `window`. */
    runPreload(frame = { url: this.url, parent: null }) {
      const preload = String(this.webPreferences.preload)
      if (!isAbsolute(preload)) throw new Error('The preload must be given by an absolute path')
      const events = new EventEmitter()
      const window = {
        addEventListener: events.on.bind(events),
        postMessage: (data: unknown, _origin: string, ports: MessagePort[]) =>
          setTimeout(() => events.emit('message', { source: window, data, ports })),
      }
      const ipcRenderer = {
        postMessage: (channel: string, _message: unknown, ports: MessagePort[]) =>
          ipcMain.emit(channel, { senderFrame: frame, ports: ports.map((port) => new FakePortMain(port)) }),
      }
      function require(name: string) {
        if (name !== 'electron') throw new Error(`A sandboxed preload cannot load ${name}`)
        return { ipcRenderer }
      }
      runInNewContext(readFileSync(preload, 'utf8'), { window, require, exports: {} })
      return window
    }
  }

  function load(url: string) {
    const scheme = new URL(url).protocol.slice(0, -1)
    const handler = seen.handlers.get(scheme)
    if (!handler || !seen.privileges?.[scheme]) throw new Error(`ERR_UNKNOWN_URL_SCHEME loading '${url}'`)
    return handler(new Request(url))
  }

  const safeStorage = fakeSafeStorage()
  const module = {
    app,
    BrowserWindow,
    ipcMain,
    nativeTheme: { shouldUseDarkColors: false },
    dialog: { showErrorBox: (_title: string, message: string) => seen.errorBoxes.push(message) },
    shell: { openExternal: async (url: string) => void seen.externalUrls.push(url) },
    safeStorage: {
      ...safeStorage,
      getSelectedStorageBackend: () => (isReady ? 'gnome_libsecret' : 'unknown'),
    },
    net: {
      fetch(input: string | Request, init?: RequestInit) {
        only('after', 'net.fetch')
        if (typeof input !== 'string') throw new Error("A Request's signal is lost when it is collected")
        seen.fetched.push(input)
        return fetch(input, init)
      },
    },
    Menu: {
      buildFromTemplate: (template: { role: string }[]) => template,
      setApplicationMenu: (menu: { role: string }[]) => (seen.menuRoles = menu.map(({ role }) => role)),
    },
    protocol: {
      registerSchemesAsPrivileged(schemes: { scheme: string; privileges: object }[]) {
        only('before', 'registerSchemesAsPrivileged')
        if (seen.privileges) throw new Error('registerSchemesAsPrivileged can be called only once')
        seen.privileges = Object.fromEntries(schemes.map(({ scheme, privileges }) => [scheme, privileges]))
      },
      handle(scheme: string, handler: (request: Request) => Promise<Response>) {
        only('after', 'protocol.handle')
        seen.handlers.set(scheme, handler)
      },
    },
  }

  function becomeReady() {
    isReady = true
    app.emit('session-created', {
      setPermissionCheckHandler: (handler: typeof seen.checkPermission) => (seen.checkPermission = handler),
      setPermissionRequestHandler: (handler: typeof seen.requestPermission) =>
        (seen.requestPermission = handler),
      setSpellCheckerLanguages: (languages: string[]) => (seen.spellCheckerLanguages = languages),
    })
    ready.resolve()
  }

  return { module, seen, load, becomeReady, exited: exit.promise }
}

export function isPrevented(emitter: EventEmitter, name: string, details = {}) {
  let prevented = false
  emitter.emit(name, { ...details, preventDefault: () => (prevented = true) })
  return prevented
}
