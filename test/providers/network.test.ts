import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { networkFetch } from 'pleat-chat/main'
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici'
import { expect, onTestFinished, test } from 'vitest'
import { classifyError } from '../../src/failures/classify.ts'
import { listen } from '../mocks/http-server.ts'

test('the proxy variables are honoured, except for this computer', async () => {
  await using proxy = await listen((request, response) => response.end(`Proxied ${request.url}`))
  await using local = await listen((_, response) => response.end('Direct'))
  for (const name of ['HTTP_PROXY', 'http_proxy', 'ALL_PROXY']) {
    const fetch = networkFetch({ [name]: new URL(proxy.origin).host })
    expect(await (await fetch('http://models.test/v1')).text()).toBe('Proxied http://models.test/v1')
    expect(await (await fetch(local.origin)).text()).toBe('Direct')
  }
})

test('HTTPS_PROXY is asked for a tunnel, and its refusal is named', async () => {
  const tunnels: unknown[] = []
  await using proxy = await listen(() => {})
  proxy.http.on('connect', (request, socket) => {
    tunnels.push(request.url)
    socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n')
  })
  const error = await networkFetch({ HTTPS_PROXY: proxy.origin })('https://models.test/v1').catch(
    (cause) => cause,
  )
  expect(classifyError(error).failure).toEqual({
    code: 'unreachable',
    message: expect.stringContaining('407'),
  })
  expect(tunnels).toEqual(['models.test:443'])
})

test("Node's own limit on silence does not end a call", async () => {
  const usual = getGlobalDispatcher()
  setGlobalDispatcher(new Agent({ headersTimeout: 1 }))
  onTestFinished(() => setGlobalDispatcher(usual))
  const timedOut = Promise.withResolvers<void>()
  await using server = await listen((_, response) => timedOut.promise.then(() => response.end('Late')))
  const patient = networkFetch({})(server.origin)
  await sleep(50)
  await expect(fetch(server.origin)).rejects.toMatchObject({ cause: { code: 'UND_ERR_HEADERS_TIMEOUT' } })
  timedOut.resolve()
  expect(await (await patient).text()).toBe('Late')
})

test.each(['socks5', 'socks5h'])('a %s proxy is spoken to in SOCKS', async (scheme) => {
  const versions: number[] = []
  const proxy = createServer((socket) =>
    socket.once('data', (greeting: Buffer) => {
      versions.push(greeting[0]!)
      socket.end(Buffer.from([5, 0xff]))
    }),
  )
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void proxy.close())
  const fetch = networkFetch({ ALL_PROXY: `${scheme}://127.0.0.1:${(proxy.address() as AddressInfo).port}` })
  const error = await fetch('https://models.test/v1').catch((cause) => cause)
  expect([versions, classifyError(error).failure.code]).toEqual([[5], 'unreachable'])
})
