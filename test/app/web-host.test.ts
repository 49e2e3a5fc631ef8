import { once } from 'node:events'
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { request as httpRequest } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { type Channel, LIMITS } from 'pleat-chat'
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { WebSocket } from 'ws'
import { startWebHost, type WebHost } from '../../app/web/web-host.ts'

let folder: string
let host: WebHost
let url: URL
let token: string
/** The clients that the service has now. It echoes what they send. */
let clients: Set<Channel>

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'pleat-web-'))
  await mkdir(join(folder, 'page/assets'), { recursive: true })
  await mkdir(join(folder, 'page-private'))
  await writeFile(join(folder, 'page/index.html'), '<title>Pleat</title>')
  await writeFile(join(folder, 'page/assets/a b.js'), 'export {}')
  await writeFile(join(folder, 'secret.txt'), 'secret')
  await writeFile(join(folder, 'page-private/secret.txt'), 'secret')
})
afterAll(() => rm(folder, { recursive: true }))

beforeEach(async () => {
  const connected = (clients = new Set())
  const echo = {
    connect(channel: Channel) {
      connected.add(channel)
      channel.listen({ onFrame: (frame) => channel.send(frame) })
      return () => void connected.delete(channel)
    },
  }
  host = await startWebHost(echo, { pageDir: join(folder, 'page') })
  url = new URL(host.url)
  token = url.hash.replace('#token=', '')
})
afterEach(() => host.close())

/** Unlike `fetch`, it sends the path and the Host header as written. */
async function get(path: string, options = {}) {
  const [response] = await once(
    httpRequest({ host: url.hostname, port: url.port, path, ...options }).end(),
    'response',
  )
  return { status: response.statusCode, headers: response.headers, body: await text(response) }
}

async function connect(
  path = `/ws?token=${token}`,
  headers: Record<string, string> = { origin: url.origin },
) {
  const socket = new WebSocket(`ws://${url.host}${path}`, { headers })
  await once(socket, 'open')
  return socket
}

describe('the page', () => {
  test('is served on loopback, with types and a policy that allows nothing remote', async () => {
    expect(url.hostname).toBe('127.0.0.1')
    const page = await get('/')
    expect(page).toMatchObject({ status: 200, body: '<title>Pleat</title>' })
    expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/)
    expect(page.headers['content-security-policy']).not.toMatch(/https?:|\*/)
    expect((await get('/assets/a%20b.js?v=1')).headers['content-type']).toMatch(/^text\/javascript/)
  })

  test.each([
    '/../secret.txt',
    '/..%2fsecret.txt',
    '/%2e%2e%2fsecret.txt',
    '/assets/..%2f..%2fsecret.txt',
    '/..%2fpage-private/secret.txt',
    '/..%5csecret.txt',
    '/index.html%00',
    '/%E0%A4%A',
    '/assets',
  ])('has nothing at %s', async (path) => {
    expect(await get(path)).toMatchObject({ status: 404, body: 'Not found' })
  })

  test('is refused under another host name, and takes only reads', async () => {
    expect((await get('/', { headers: { host: `127.0.0.1.example:${url.port}` } })).status).toBe(403)
    expect((await get('/', { headers: { host: `localhost:${url.port}` } })).status).toBe(200)
    expect((await get('/', { method: 'POST' })).status).toBe(405)
    expect((await get('/', { method: 'TRACE' })).status).toBe(400)
  })
})

describe('the socket', () => {
  test('carries frames both ways, and the service hears when the page is gone', async () => {
    const socket = await connect()
    socket.send('héllo')
    expect(String(await once(socket, 'message').then(([data]) => data))).toBe('héllo')
    socket.close()
    await vi.waitFor(() => expect(clients.size).toBe(0))
  })

  test('is refused without the token, from another origin and under another host name', async () => {
    const path = `/ws?token=${token}`
    const rebound = `rebound.example:${url.port}`
    await expect(connect('/ws')).rejects.toThrow('403')
    await expect(connect('/ws?token=')).rejects.toThrow('403')
    await expect(connect(`/ws?token=${'a'.repeat(token.length)}`)).rejects.toThrow('403')
    await expect(connect(path, { origin: 'https://other.example' })).rejects.toThrow('403')
    await expect(connect(path, { origin: 'http://127.0.0.1:1' })).rejects.toThrow('403')
    await expect(connect(path, { origin: 'null' })).rejects.toThrow('403')
    await expect(connect(path, { origin: `http://${rebound}`, host: rebound })).rejects.toThrow('403')
    await expect(connect(`/other?token=${token}`)).rejects.toThrow('404')
    expect(clients.size).toBe(0)
  })

  test('has a new token at each launch', async () => {
    const other = await startWebHost({ connect: () => () => {} })
    await other.close()
    expect(other.url).toMatch(/#token=[\w-]{32}$/)
    expect(other.url).not.toContain(token)
  })

  test('closes on a frame past the limit, and goes on serving others', async () => {
    const [socket, other] = [await connect(), await connect()]
    socket.send(Buffer.alloc(3 * LIMITS.frameLength + 1), { mask: true, binary: false })
    expect((await once(socket, 'close'))[0]).toBe(1009)
    other.send('still here')
    expect(String((await once(other, 'message'))[0])).toBe('still here')
  })

  test('drops a page that stops reading', async () => {
    const socket = await connect()
    socket.pause()
    const [channel] = clients
    const frame = 'x'.repeat(4096)
    let sent = 0
    for (; clients.size > 0 && sent < 20_000; sent++) {
      channel!.send(frame)
      if (sent % 100 === 0) await nextTurn()
    }
    socket.terminate()
    expect(sent).toBeLessThan(20_000)
  })

  test('keeps a page that is still reading one large reply', async () => {
    const socket = await connect()
    const [channel] = clients
    const lengths: number[] = []
    socket.on('message', (data: Buffer) => lengths.push(data.length))
    channel!.send('x'.repeat(20_000_000))
    for (let i = 0; i < 100; i++) channel!.send('delta')
    await vi.waitFor(() => expect(lengths).toHaveLength(101), 20_000)
    expect(clients.size).toBe(1)
  })
})
