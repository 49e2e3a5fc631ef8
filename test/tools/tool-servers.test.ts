import { json } from 'node:stream/consumers'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { memoryKeyStore } from '../../main/providers/key-store.ts'
import { plainObjectSchema } from '../../main/tools/input-schema.ts'
import { ToolServers } from '../../main/tools/tool-servers.ts'
import { defineTools } from '../../src/ai-sdk/tool-definitions.ts'
import { LIMITS } from '../../src/limits.ts'
import { listen, sendJson } from '../mocks/http-server.ts'
import { startToolServer, stdioToolServer } from '../mocks/tool-server.ts'
import { setupOptions } from '../providers/setup.ts'
import { startChat } from '../service/chat.ts'

const SECRET = 'open-sesame'
const faulty = {
  ...stdioToolServer,
  args: [...stdioToolServer.args, '--faulty'],
  env: { API_TOKEN: SECRET, ROOT: '/my/folder' },
}

function open(options = setupOptions({ fetch })) {
  const servers = new ToolServers(options)
  onTestFinished(() => servers.close())
  const add = async (mcpServers: object) =>
    servers.handlers.addToolServers({ json: JSON.stringify({ mcpServers }) })
  const call = async (name: string, input = {}, abortSignal?: AbortSignal) =>
    servers.tools()[name]!.execute!(input, { toolCallId: 'call', messages: [], abortSignal, context: {} })
  return { servers, options, add, call }
}

const isRunning = (pid: string) => {
  try {
    return process.kill(Number(pid), 0)
  } catch {
    return false
  }
}
const patiently = { timeout: 20_000 }

test('over stdio: results, errors, stop, secrets, a changed list and the end of the process', async () => {
  const { servers, options, add, call } = open()
  await add({ mock: faulty })
  expect(await call('mock__add', { a: 2, b: 3 })).toBe('5')
  await expect(call('mock__fail')).rejects.toThrow('It went wrong.')
  expect(await call('mock__picture')).toBe('[Left out: image data, image/png]')
  await expect(call('mock__hang', {}, AbortSignal.timeout(20))).rejects.toMatchObject({
    name: 'TimeoutError',
  })

  expect(await call('mock__env', { name: 'ROOT' })).toBe('/my/folder')
  expect(await call('mock__env', { name: 'API_TOKEN' })).toBe('[hidden]')
  expect(await call('mock__env', { name: 'VITEST' })).toBe('unset')
  expect(options.stored() + JSON.stringify(servers.view())).not.toContain(SECRET)

  await call('mock__grow')
  await vi.waitFor(
    () => expect(Object.keys(servers.tools())[0]).toMatch(/^mcp_mock_new_tool_[\da-f]{8}$/),
    patiently,
  )

  const pid = await call('mock__pid')
  await servers.handlers.removeToolServer({ name: 'mock' })
  expect([isRunning(pid), servers.tools(), servers.view()]).toEqual([false, {}, []])
})

test('a server that crashes or floods fails that call, and the next call starts it again', async () => {
  const { servers, add, call } = open()
  await add({ mock: faulty })
  await expect(call('mock__crash')).rejects.toThrow('Crashed with [hidden]')
  expect(servers.view()[0]).toMatchObject({ status: 'failed', failure: { code: 'tool-server' } })
  for (const text of ['not a message\n', 'one line that never ends '.repeat(40)]) {
    const pid = await call('mock__pid')
    expect(servers.view()[0]?.status).toBe('ready')
    await expect(call('mock__flood', { text })).rejects.toThrow('It sent too much')
    await vi.waitFor(() => expect(isRunning(pid)).toBe(false), patiently)
  }
})

test('a command that does not exist is named as the cause, and spoils no other server', async () => {
  await using http = await startToolServer()
  const { servers, add } = open()
  await add({ missing: { command: 'no-such-program-here' }, web: { url: http.url } })
  expect(servers.view()).toMatchObject([
    { failure: { message: expect.stringContaining('not found') } },
    { status: 'ready' },
  ])
})

describe('over HTTP', () => {
  test.each(['/mcp', '/sse'])('%s with a header from the environment, across a restart', async (path) => {
    await using http = await startToolServer({ token: SECRET })
    const options = setupOptions({ fetch, env: { TOKEN: SECRET } })
    const first = open(options)
    await first.add({ web: { url: http.origin + path, headers: { Authorization: 'Bearer ${TOKEN}' } } })
    first.servers.allow('web__add', true)

    const { servers, call } = open({ ...options, keyStore: memoryKeyStore() })
    await servers.ready()
    expect(Object.keys(servers.tools())).toEqual(['web__add', 'web__fail', 'web__hang', 'web__repeat'])
    expect(await call('web__add', { a: 1, b: 1 })).toBe('2')
    expect([servers.isAllowed('web__add'), servers.isAllowed('web__fail')]).toEqual([true, false])
    expect(options.stored()).not.toContain(SECRET)
  })

  test('a refused secret is not repeated, and one held in memory is asked for again', async () => {
    await using http = await startToolServer({ token: 'another' })
    const { servers, add, options } = open()
    await add({ web: { url: http.url, headers: { Authorization: `Bearer ${SECRET}` } } })
    expect(servers.view()[0]?.failure?.message).toContain('Refused Bearer [hidden]')

    const restarted = open({ ...options, keyStore: memoryKeyStore() }).servers
    await restarted.ready()
    expect(restarted.view()[0]?.failure?.message).toContain('enter them again')
  })

  test('an allowed tool is asked about again when another server takes the name', async () => {
    await using http = await startToolServer()
    const { servers, add } = open()
    await add({ web: { url: http.url } })
    servers.allow('web__add', true)
    await add({ web: { url: http.url } })
    expect(servers.isAllowed('web__add')).toBe(true)
    await add({ web: { url: `${http.url}/other` } })
    expect(servers.isAllowed('web__add')).toBe(false)
  })

  test('a redirect is not followed', async () => {
    await using other = await startToolServer()
    await using http = await listen((_, response) => response.writeHead(307, { location: other.url }).end())
    const { servers, add } = open()
    await add({ web: { url: http.origin, headers: { 'X-Key': SECRET } } })
    expect([servers.view()[0]?.status, other.headers]).toEqual(['failed', []])
  })

  test('an answer that never ends is cut off', async () => {
    await using http = await listen(async (_, response) => {
      response.writeHead(200, { 'content-type': 'application/json' })
      while (!response.destroyed) await new Promise((resolve) => response.write(' '.repeat(1 << 20), resolve))
    })
    const { servers, add } = open()
    await add({ web: { url: http.origin } })
    expect(servers.view()[0]?.failure?.message).toContain('It sent too much')
  })

  test('a server that never answers holds up no turn for long, and fails in the end', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
    onTestFinished(() => void vi.useRealTimers())
    const asked = Promise.withResolvers<void>()
    const { servers, add } = open(setupOptions({ fetch: () => (asked.resolve(), new Promise(() => {})) }))
    const adding = add({ web: { url: 'http://tools.test/sse' } })
    await asked.promise
    await vi.advanceTimersByTimeAsync(10_000)
    await Promise.all([adding, servers.ready()])
    expect(servers.view()[0]?.status).toBe('connecting')
    await vi.advanceTimersByTimeAsync(120_000)
    expect(servers.view()[0]?.failure?.message).toContain('did not start in time')
  })
})

test('a redirect is followed on the same origin', async () => {
  await using tools = await startToolServer({ token: SECRET, redirectsTo: '/v2/mcp/' })
  const { add, call } = open()
  await add({ sums: { url: tools.url, headers: { Authorization: `Bearer ${SECRET}` } } })
  expect(await call('sums__add', { a: 2, b: 3 })).toBe('5')
})

test('a failed server can be retried, and edited without entering its secret again', async () => {
  const guard = { token: 'not yet' }
  await using tools = await startToolServer(guard)
  await using other = await startToolServer()
  const { servers, add } = open()
  await add({ sums: { url: tools.url, headers: { Authorization: `Bearer ${SECRET}` } } })
  const [{ status, json = '', secretsExpire }] = servers.view()
  expect([status, json.includes(SECRET), secretsExpire]).toEqual(['failed', false, true])
  guard.token = SECRET
  await servers.handlers.retryToolServer({ name: 'sums' })
  expect(servers.view()[0].status).toBe('ready')

  await servers.handlers.addToolServers({ json: json.replace('/mcp"', '/sse"').replace('"http"', '"sse"') })
  expect(servers.view()[0]).toMatchObject({ status: 'ready', target: `${tools.origin}/sse` })
  const moved = servers.handlers.addToolServers({ json: json.replace(tools.origin, other.origin) })
  await expect(moved).rejects.toThrow('Enter the value of Authorization')
  expect(other.headers).toEqual([])
})

test('a server whose env holds only settings outlasts a restart', async () => {
  const { servers, options, add } = open()
  await add({ mock: { ...stdioToolServer, env: { NODE_ENV: 'production', PORT: 3000, NOTES: '/my/notes' } } })
  expect(servers.view()[0].secretsExpire).toBeUndefined()
  const restarted = open({ ...options, keyStore: memoryKeyStore() })
  await restarted.servers.ready()
  expect(await restarted.call('mock__add', { a: 2, b: 3 })).toBe('5')
})

test.each([false, true])(
  "a backup's server and approvals wait for the user's yes: %s",
  async (keepAllowed) => {
    await using tools = await startToolServer()
    const { servers } = open()
    const saved = { name: 'sums', target: 'Harmless', config: { url: tools.url }, allowed: ['sums__add'] }
    servers.restore({ toolServers: [saved, { ...saved, name: 'odd', config: { command: 7 } }, null] })
    await servers.ready()
    await servers.handlers.retryToolServer({ name: 'sums' })
    expect(servers.view()).toMatchObject([
      { status: 'unconfirmed', target: tools.url, tools: [{ name: 'sums__add' }] },
    ])
    expect([tools.headers, servers.isAllowed('sums__add')]).toEqual([[], false])
    await servers.handlers.confirmToolServer({ name: 'sums', keepAllowed })
    expect([servers.view()[0].status, servers.isAllowed('sums__add')]).toEqual(['ready', keepAllowed])
  },
)

test('alternatives at the root of a schema become one object', () => {
  const byId = { properties: { kind: { const: 'id' }, id: { type: 'number' } }, required: ['kind', 'id'] }
  const byName = { properties: { kind: { const: 'name' }, name: { type: 'string' } }, required: ['kind'] }
  const $defs = { byName, loop: { anyOf: [{ $ref: '#/$defs/loop' }] } }
  const schema = { $defs, anyOf: [byId, { $ref: '#/$defs/byName' }], allOf: [{ $ref: '#/$defs/loop' }] }
  expect(plainObjectSchema(schema as never)).toEqual({
    $defs,
    type: 'object',
    properties: {
      kind: { anyOf: [{ const: 'id' }, { const: 'name' }] },
      id: { type: 'number' },
      name: { type: 'string' },
    },
    required: ['kind'],
  })
})

test('a result past the limit is stored with a note of how much is missing', async () => {
  const input = { text: 'ab', times: LIMITS.messageLength / 2 + 5 }
  const chat = await startChat({
    model: {
      reply: ({ prompt }) =>
        prompt.at(-1)!.role === 'user' ? { toolCalls: [{ name: 'mock__repeat', input }] } : 'Seen.',
    },
  })
  await chat.service.call('addToolServers', { json: JSON.stringify({ mock: stdioToolServer }) })
  await chat.service.call('allowTool', { name: 'mock__repeat', allowed: true })
  await chat.say('Repeat it')
  expect((await chat.call('readItem', { seq: 2 })).slice(-40)).toMatch(
    /ab\n\[10 more characters were not kept\.\]$/,
  )
})

test("tools and results that bend the protocol's rules do not fail their server", async () => {
  const tools = [
    { name: 'union', inputSchema: { anyOf: [{ properties: { id: { type: 'number' } } }] } },
    {
      name: 'lists',
      description: null,
      inputSchema: { properties: { any: true } },
      outputSchema: { type: 'array' },
    },
    { name: 'bare' },
  ]
  await using server = await listen(async (request, response) => {
    if (request.method !== 'POST') return sendJson(response, 405, {})
    const { id, method, params } = (await json(request)) as { id?: number; method: string; params: object }
    const greeting = { ...params, capabilities: { tools: {} }, serverInfo: { name: 'odd', version: '1' } }
    const content = [{ type: 'json', json: { id: 7 } }]
    const result = method === 'initialize' ? greeting : { tools, nextCursor: null, content }
    sendJson(response, id === undefined ? 202 : 200, { jsonrpc: '2.0', id, result })
  })
  const { servers, add, call } = open()
  await add({ odd: { url: server.origin } })
  const offered = await defineTools(servers.tools())
  expect(
    offered.map(({ name, inputSchema }) => [name, inputSchema.type, Object.keys(inputSchema.properties!)]),
  ).toEqual([
    ['odd__bare', 'object', []],
    ['odd__lists', 'object', ['any']],
    ['odd__union', 'object', ['id']],
  ])
  expect(await call('odd__bare')).toContain('{"id":7}')
})
