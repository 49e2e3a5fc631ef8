import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { type IncomingMessage, request } from 'node:http'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { text } from 'node:stream/consumers'
import OpenAI from 'openai'
import { startProxy } from 'pleat-chat/main'
import { expect, onTestFinished, test } from 'vitest'
import { listen, sendJson } from '../mocks/http-server.ts'
import { type ModelServerOptions, startModelServer } from '../mocks/model-server.ts'
import { sized, temporaryFolder, until } from '../service/chat.ts'

const WINDOW = 2048
const isSummary = ({ text }) => text.includes('<transcript')
const tools = [{ type: 'function' as const, function: { name: 'look', parameters: { type: 'object' } } }]

function answer(call) {
  const labels = [...new Set(call.text.match(/\[\w+\]/g))].slice(-6).join(' ')
  if (isSummary(call)) return `- The user sent ${labels} with lorem ipsum dolor.`
  return /\[tool\d+\][^<]*$/.test(call.messages.at(-1).content)
    ? { toolCalls: [{ name: 'look' }] }
    : sized('Reply', 120)
}

async function start(serverOptions: ModelServerOptions = {}, options = {}) {
  const server = await startModelServer({
    window: WINDOW,
    listsWindow: true,
    reply: answer,
    ...serverOptions,
  })
  const dataDir = temporaryFolder()
  const lines: string[] = []
  const open = () =>
    startProxy({ baseUrl: server.baseUrl, dataDir, port: 0, log: (line) => lines.push(line), ...options })
  let proxy = await open()
  onTestFinished(() => Promise.all([proxy.close(), server.close()]).then(() => {}))
  const client = (apiKey = 'sk-first-key') => new OpenAI({ baseURL: proxy.url, apiKey, maxRetries: 0 })
  return {
    server,
    dataDir,
    lines,
    client,
    url: () => proxy.url,
    ask: (messages, key?: string) => client(key).chat.completions.create({ model: 'mock', messages }),
    summaries: () => server.requests.filter(isSummary),
    lastChat: () => server.requests.findLast((call) => !isSummary(call))!,
    restart: async () => void (await proxy.close(), (proxy = await open())),
  }
}

const chatOf = (label: string, turns: number) =>
  Array.from({ length: turns }, (_, turn) => [
    { role: 'user', content: sized(`[${label}${turn}]`, 100) },
    { role: 'assistant', content: sized('Reply', 100) },
  ]).flat()
const user = (content: string) => ({ role: 'user', content })

test('the openai client chats to ten times the window, streamed and not, with tool calls and a changing system message', async () => {
  const app = await start()
  const messages = [user('The locker code is 8841.'), { role: 'assistant', content: 'Noted.' }]
  const say = async (turn: number) => {
    const body = {
      model: 'mock',
      tools,
      messages: [{ role: 'system', content: `It is turn ${turn}.` }, ...messages],
    }
    const { completions } = app.client().chat
    const { choices } = await (turn % 2
      ? completions.stream(body).finalChatCompletion()
      : completions.create(body))
    messages.push(choices[0].message)
    for (const { id } of choices[0].message.tool_calls ?? []) {
      messages.push({ role: 'tool', tool_call_id: id, content: sized('Result', 400) })
      await say(turn)
    }
  }
  for (let turn = 0; turn < 70; turn++) {
    messages.push(user(sized(turn % 5 ? `[q${turn}]` : `[tool${turn}]`, 120)))
    await say(turn)
  }
  messages.push(user('What was the locker code?'))
  await say(70)

  expect(JSON.stringify(messages).length / 4).toBeGreaterThan(10 * WINDOW)
  expect(messages.filter(({ role }) => role === 'tool')).toHaveLength(14)
  expect(app.server.requests.filter(({ refused }) => refused)).toEqual([])
  expect(app.lastChat().text).toMatch(/^It is turn 70\.\n<summary>[^]*8841[^]*locker code\?$/)
  expect(app.lines.length).toBeGreaterThan(5)
  expect(
    app.lines.filter(
      (line) =>
        !/^Conversation \w+: compacted \d+ tokens to \d+; \d+ messages folded, \d+ cut down\.$/.test(line),
    ),
  ).toEqual([])
  expect(new Set(app.lines.map((line) => line.split(':')[0])).size).toBe(1)
})

test('A1: fields, headers, replies and refusals pass unchanged', async () => {
  const app = await start({ key: 'sk-first-key' })
  const post = (messages) =>
    fetch(`${app.url()}/chat/completions`, {
      method: 'POST',
      headers: { authorization: 'Bearer sk-first-key', 'x-title': 'App', 'content-type': 'application/json' },
      body: `{"model":"mock","seed":12,"top_k":3,"messages":${JSON.stringify(messages)}}`,
    })
  const short = [{ ...user('Hi.'), name: 'Ana' }]
  app.server.enqueue({
    error: { status: 429, body: '{"error": "Slow down."}', headers: { 'retry-after': '7' } },
  })
  const refused = await post(short)
  expect([refused.status, refused.headers.get('retry-after'), await refused.text()]).toEqual([
    429,
    '7',
    '{"error": "Slow down."}',
  ])
  expect(app.lastChat().body).toEqual({ model: 'mock', seed: 12, top_k: 3, messages: short })

  await post([...chatOf('q', 30), ...short])
  expect(app.lastChat()).toMatchObject({ body: { seed: 12, top_k: 3 }, headers: { 'x-title': 'App' } })
  expect(app.summaries().length).toBeGreaterThan(0)
  expect(new Set(app.server.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set(['Bearer sk-first-key']),
  )
  expect((await app.client().models.list()).data[0].id).toBe('mock')
  await expect(app.ask(short, 'sk-wrong-key')).rejects.toMatchObject({ status: 401 })
})

test("two clients with the same system prompt and opening never see each other's words", async () => {
  const app = await start()
  const opening = [{ role: 'system', content: 'Be brief.' }, ...chatOf('shared', 10)]
  const chats = { ana: 'sk-first-key', ben: 'sk-first-key', cai: 'sk-other-key' }
  for (let turns = 0; turns <= 18; turns += 3) {
    await Promise.all(
      Object.entries(chats).map(([name, key]) =>
        app.ask([...opening, ...chatOf(name, turns), user('What did I send?')], key),
      ),
    )
  }
  const namesIn = ({ text }) => [...new Set(text.match(/(?<=\[)(?:ana|ben|cai)/g))].join()
  expect(new Set(app.server.requests.map(namesIn))).toEqual(new Set(['', 'ana', 'ben', 'cai']))
  for (const call of app.server.requests.filter(namesIn))
    expect(call.headers.authorization).toBe(`Bearer ${chats[namesIn(call)]}`)
})

test('A3: a regeneration, an edit and a restart reuse the summaries, and another key does not', async () => {
  const app = await start()
  const messages = [...chatOf('q', 30), user('Go.')]
  await app.ask(messages)
  const calls = app.summaries().length
  await app.ask(messages)
  await app.ask(messages.with(-1, user('Edited.')))
  await app.restart()
  await app.ask(messages.slice(0, 1)) // Another chat, with the same opening.
  await app.ask([...messages, { role: 'assistant', content: 'Gone.' }, user('More.')])
  await app.ask(messages.with(-1, user('Edited again.')))
  expect([calls > 2, app.summaries().length, app.lastChat().text.includes('<summary>')]).toEqual([
    true,
    calls,
    true,
  ])

  await app.ask(messages.with(50, user('[edited]')))
  expect(app.summaries().length).toBeLessThanOrEqual(calls + 2)
  expect(app.lastChat().text).not.toContain('[q25]')
  await app.ask(messages, 'sk-other-key')
  expect(app.summaries().length).toBeGreaterThanOrEqual(2 * calls)

  for (const name of readdirSync(app.dataDir)) {
    expect(statSync(join(app.dataDir, name)).mode & 0o077).toBe(0)
    expect(readFileSync(join(app.dataDir, name), 'latin1')).not.toContain('-key')
  }
})

test('a client that adds to its newest message only while that is the newest has one conversation', async () => {
  const app = await start()
  for (let turns = 2; turns < 20; turns++)
    await app.ask([...chatOf('q', turns), user(`Found: a page. [q${turns}]`)])
  expect(app.lines.length).toBeGreaterThan(1)
  expect(new Set(app.lines.map((line) => line.split(':')[0])).size).toBe(1)
})

/** A server with no rules of order, as those of role-playing clients are. */
async function startLenient() {
  const sent: { role: string; content: string }[][] = []
  const upstream = await listen(async (request, response) => {
    const { messages, stream } = JSON.parse(await text(request))
    sent.push(messages)
    const choices = [{ delta: { content: '- The user sent lorem ipsum dolor.' }, finish_reason: 'stop' }]
    if (!stream) return sendJson(response, 200, {})
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`)
  })
  onTestFinished(() => upstream.close())
  const app = await start({}, { baseUrl: `${upstream.origin}/v1`, window: WINDOW })
  const asksSummary = (messages) => isSummary({ text: messages.at(-1).content })
  return {
    ...app,
    summaries: () => sent.filter(asksSummary),
    chats: () => sent.filter((m) => !asksSummary(m)),
  }
}

test('M6: a system message that moves or changes is always sent, and voids no summary', async () => {
  const app = await startLenient()
  const ask = async (turn: number, turns: number) => {
    const note = (name: string) => ({ role: 'system', content: `${name} ${turn}` })
    const chat = [...chatOf('q', turns), user('Go.')].toSpliced(-3, 0, note('near'))
    const messages = [note('first'), ...chat.toSpliced(2 + turn, 0, note('far')), note('last')]
    await app.ask(messages)
    return messages
  }
  expect([await ask(0, 3)]).toEqual(app.chats())
  await ask(0, 30)
  const calls = app.summaries().length
  for (let turn = 1; turn < 4; turn++) await ask(turn, 30)
  const sent = app
    .chats()
    .at(-1)!
    .map(({ content }) => content)
  expect([sent[0], sent[1], sent.at(-5), sent.at(-1)]).toEqual(['first 3', 'far 3', 'near 3', 'last 3'])
  expect([calls > 0, app.summaries().length]).toEqual([true, calls])
  await expect(app.ask([user('Hi.'), { role: 'system', content: 'A note.' }, {}])).rejects.toThrow(
    'messages[2]',
  )
})

test('system messages that pile up are folded', async () => {
  const app = await startLenient()
  const note = { role: 'system', content: sized('[note]', 100) }
  await app.ask([...chatOf('q', 30).flatMap((message) => [message, note]), user('Go.')])
  expect(JSON.stringify(app.chats()).length / 4).toBeLessThan(WINDOW)
  expect(JSON.stringify(app.summaries())).toContain('[note]')
})

test('edits that share their summaries are stored once', async () => {
  const app = await start()
  const messages = [...chatOf('q', 30), user('Go.')]
  for (let edit = 0; edit < 5; edit++) await app.ask(messages.with(-3, user(sized(`[edit${edit}]`, 100))))
  using saved = new DatabaseSync(join(app.dataDir, 'proxy.db'))
  expect(saved.prepare('SELECT id FROM states').all()).toHaveLength(1)
})

test('R4: room is made for an output limit of most of the window, once the server insists on it', async () => {
  const app = await start({ window: 4096 })
  const ask = (turns: number, max_tokens: number) =>
    app
      .client()
      .chat.completions.create({ model: 'mock', max_tokens, messages: [...chatOf('q', turns), user('Go.')] })
  const refusals = () => app.server.requests.filter(({ refused }) => refused).length
  for (let turns = 6; turns <= 10; turns++) await ask(turns, 3200)
  expect(refusals()).toBe(1)
  await expect(ask(10, 4096)).rejects.toThrow('maximum context length is 4096')
  expect(refusals()).toBe(2)
})

test('a number that is too long for a double keeps its digits', async () => {
  let sent = ''
  await using upstream = await listen(async (request, response) => {
    sent = await text(request)
    sendJson(response, 200, {})
  })
  const proxy = await startProxy({
    baseUrl: `${upstream.origin}/v1`,
    dataDir: temporaryFolder(),
    port: 0,
    window: WINDOW,
  })
  onTestFinished(() => proxy.close())
  const file = { type: 'file', file: { file_data: `data:text/plain,${sized('Notes', 9000)}` } }
  const messages = JSON.stringify([{ role: 'user', content: [file] }])
  await fetch(`${proxy.url}/chat/completions`, {
    method: 'POST',
    body: `{"model":"m","seed":18446744073709551615,"messages":${messages}}`,
  })
  expect(sent).toMatch(/"seed":18446744073709551615,.*item-0/)
})

test.each(['numbers', 'no-numbers'] as const)(
  'R4: a window that is set too large corrects itself unseen (%s)',
  async (overflow) => {
    const app = await start({ overflow }, { window: 8000, summaryModel: 'small' })
    const { choices } = await app.ask([...chatOf('q', 16), user('Go.')])
    expect(choices[0].message.content).toContain('Reply')
    expect(new Set(app.summaries().map(({ model }) => model))).toEqual(new Set(['small']))
  },
)

test('M6: a client that leaves stops the summary that it waited for', async () => {
  const app = await start({ reply: { delayMs: 60_000 } })
  const stop = new AbortController()
  const asking = app
    .client()
    .chat.completions.create(
      { model: 'mock', messages: [...chatOf('q', 30), user('Go.')] },
      { signal: stop.signal },
    )
  await until(() => app.server.requests.length > 0)
  stop.abort()
  await expect(asking).rejects.toThrow('aborted')
  await until(() => app.server.requests[0].aborted)
})

test('a reply that breaks off does not look finished', async () => {
  const app = await start({ reply: { text: 'Half', ending: 'broken' } })
  await expect(
    app
      .client()
      .chat.completions.stream({ model: 'mock', messages: [user('Hi.')] })
      .done(),
  ).rejects.toThrow()
})

test.each([
  [{ host: 'chat.example' }, 403],
  [{ origin: 'null' }, 403],
  [{ origin: 'https://chat.example' }, 403],
  [{ origin: 'http://localhost.chat.example' }, 403],
  [{ origin: 'http://localhost:8000' }, 200],
  [{ origin: 'http://tauri.localhost' }, 200],
  [{ origin: 'tauri://localhost' }, 200],
])('a request with %j gets %i', async (headers, status) => {
  const app = await start()
  const response = await new Promise<IncomingMessage>((resolve) =>
    request(`${app.url()}/models`, { headers }, resolve).end(),
  )
  expect([response.resume().statusCode, response.headers['access-control-allow-origin']]).toEqual([
    status,
    status === 200 ? headers.origin : undefined,
  ])
})

test("errors have OpenAI's shape and name their cause", async () => {
  const app = await start()
  await expect(app.ask([user('Hi.'), { role: 'robot' }])).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining('messages[1]: its role'),
  })
  await expect(app.ask([])).rejects.toMatchObject({ status: 400, type: 'invalid_request_error' })
  await expect(app.ask([user(sized('Huge', 9000))])).rejects.toMatchObject({
    status: 400,
    code: 'context_length_exceeded',
  })
  await expect(app.client().embeddings.create({ model: 'mock', input: 'Hi.' })).rejects.toMatchObject({
    status: 404,
  })
  expect(
    (await fetch(`${app.url()}/chat/completions`, { method: 'POST', body: '{"messages":' })).status,
  ).toBe(400)
  expect(app.server.requests).toEqual([])
})

test('a damaged file is named and left alone', async () => {
  const dataDir = temporaryFolder()
  writeFileSync(join(dataDir, 'proxy.db'), 'Not a database. '.repeat(100))
  await using server = await startModelServer()
  await expect(startProxy({ baseUrl: server.baseUrl, dataDir, port: 0 })).rejects.toThrow(
    /proxy\.db cannot be used.*delete it/,
  )
})
