import { expect, onTestFinished, test } from 'vitest'
import { fakeFetch } from '../mocks/fake-fetch.ts'
import { startToolServer, stdioToolServer } from '../mocks/tool-server.ts'
import { anthropicReply, googleReply, openAiReply } from '../mocks/vendor-replies.ts'
import { button, see, startApp, transcript } from './app.ts'

test('a provider is tested and connected, and its key never returns to the page', async () => {
  const { page, main, dialog, server } = await startApp({ model: false, messages: false })
  server.options.key = 'sk-right-key'
  const received: string[] = []
  page.on('websocket', (socket) =>
    socket.on('framereceived', ({ payload }) => received.push(String(payload))),
  )
  await page.reload()
  await button(page, /^Connect a model/).click()
  await dialog.getByRole('combobox', { name: 'Provider' }).selectOption('custom')
  await dialog.getByLabel('Address').fill(server.baseUrl)
  await dialog.getByLabel('API key').fill('wrong')
  await button(dialog, 'Test connection').click()
  await see(dialog, 'refused the API key')
  await dialog.getByLabel('API key').fill('sk-right-key')
  await button(dialog, 'Test connection').click()
  await see(dialog, 'Connected: 1 model.')
  await button(dialog, 'Save').click()
  await button(dialog, 'Done').click()
  await button(page, /^Start a conversation/).click()
  await page.getByRole('meter').waitFor()
  await main.send('Hello')
  await see(main.area, 'Reply 1.')
  expect(received.join()).toContain('Reply 1.')
  expect(received.join()).not.toContain('sk-right-key')
})

test('OpenAI, Anthropic and Google answer in turn in one chat, with keys from the environment', async () => {
  const usage = { prompt: 200, cached: 100 }
  const { fetch, requests } = fakeFetch({
    '/models': () => new Response(null, { status: 404 }),
    '/responses': () => openAiReply(usage),
    '/messages': () => anthropicReply(usage),
    ':streamGenerateContent': () => googleReply(usage),
  })
  const env = { OPENAI_API_KEY: 'key-0', ANTHROPIC_API_KEY: 'key-1', GEMINI_API_KEY: 'key-2' }
  const { page, main, dialog } = await startApp({ model: false, options: { fetch, env } })
  const vendors = Object.entries({
    OpenAI: 'gpt-5',
    Anthropic: 'claude-sonnet-4-5',
    Google: 'gemini-2.5-pro',
  })

  await button(page, 'Connect a model').click()
  const presets = dialog.getByRole('combobox', { name: 'Provider' })
  const offered = await presets.innerText()
  for (const name of [
    'OpenRouter',
    'DeepSeek',
    'Groq',
    'Mistral',
    'xAI',
    'Ollama',
    'LM Studio',
    'llama.cpp',
    'vLLM',
  ])
    expect(offered).toContain(name)
  for (const [index, [name, model]] of vendors.entries()) {
    if (index > 0) await button(dialog, 'Add a provider').click()
    await presets.selectOption(name.toLowerCase())
    await dialog.getByLabel('Model (optional)').fill(model)
    await button(dialog, 'Save').click()
  }
  await button(dialog, 'Done').click()

  for (const [index, [name, model]] of vendors.entries()) {
    await page.getByLabel('Model').selectOption({ label: model })
    await main.send(`Hello, ${name}`)
    await see(main.row(model), /200 in \(50% cached\) · 100 out · \$0\.00/)
    await main.idle()
    expect(Object.values(requests.findLast(({ body }) => body)!.headers).join()).toContain(`key-${index}`)
  }
  await page.getByLabel('Model').selectOption({ label: 'gpt-5' })
  await expect.poll(() => page.getByRole('meter').getAttribute('title')).toContain('from the catalogue')
})

test('a local server is found and added', async () => {
  // Stands in for the usual ports, so that the test knocks on none of this computer's.
  const fetch = async (input) =>
    new Request(input).url.endsWith(':8000/v1/models')
      ? Response.json({ data: [{ id: 'local-model', owned_by: 'vllm', max_model_len: 4096 }] })
      : new Response(null, { status: 404 })
  const { page, main, dialog } = await startApp({ model: false, options: { fetch } })
  await main.send('Hello')
  await see(main.area, 'No model is connected')
  await button(page, 'Open Settings').click()
  await button(dialog, 'Find local servers').click()
  await button(dialog, 'Add').click()
  await button(dialog, 'Done').click()
  expect(await page.getByLabel('Model').innerText()).toContain('local-model')
  await main.area.getByText('No model is connected').waitFor({ state: 'hidden' })
})

test('the window says where it came from and can be overridden; models and the system prompt can be changed', async () => {
  const { page, main, dialog, server } = await startApp({
    model: { models: ['big', 'cheap', 'other'] },
    messages: transcript(30),
  })
  await button(page, 'Settings').click()
  await dialog.getByRole('tab', { name: 'Models' }).click()
  await see(dialog, '8,192 tokens, reported by the server')
  await dialog.getByLabel('Window').fill('6000')
  await button(dialog, 'Save limits').click()
  await see(dialog, '6,000 tokens, set by you')
  await dialog.getByLabel('Summary model').selectOption({ label: 'cheap' })
  await page.keyboard.press('Escape')
  await expect
    .poll(() => page.getByRole('meter').getAttribute('title'))
    .toContain('6,000 tokens (set by you)')

  await page.getByLabel('Model').selectOption({ label: 'other' })
  await button(page, 'Conversation menu').click()
  await page.getByRole('menuitem', { name: 'Title and system prompt' }).click()
  await dialog.getByLabel('System prompt').fill('Be brief.')
  await button(dialog, 'Save').click()
  await dialog.waitFor({ state: 'hidden' })
  await main.send('Hello')
  await see(main.area, 'Reply 1.')
  await button(page, 'Compact').click()
  await see(main.area, 'Compacted')
  expect(server.requests.map(({ model }) => model)).toEqual(['other', 'cheap'])
  expect(server.requests[0].text).toContain('Be brief.')
})

test('a tool call, over HTTP or stdio, waits for approval until its tool is allowed', async () => {
  const tools = await startToolServer()
  onTestFinished(() => tools.close())
  const { page, main, dialog, server } = await startApp()
  await button(page, 'Settings').click()
  await dialog.getByRole('tab', { name: 'Tools' }).click()
  await dialog
    .getByLabel('Add MCP servers')
    .fill(JSON.stringify({ mcpServers: { sums: { url: tools.url }, local: stdioToolServer } }))
  await button(dialog, 'Add').click()
  await see(dialog, 'sums__add')
  await see(dialog, 'local__repeat')
  await page.keyboard.press('Escape')

  const call = { toolCalls: [{ name: 'sums__add', arguments: { a: 40, b: 2 } }] }
  server.enqueue(call, 'I was denied.', call, call, 'It is done.')
  await main.send('Add them')
  await button(page, 'Deny').click()
  await see(main.area, 'I was denied.')
  expect(await main.box.evaluate((box) => box.matches(':focus'))).toBe(true)
  await main.send('Please')
  await button(page, 'Always allow').click()
  await see(main.area, 'It is done.')
  await main.row('Result from').locator('summary').click()
  await see(main.row('Result from').locator('.pleat-plain'), '42')

  server.enqueue({ toolCalls: [{ name: 'local__repeat', arguments: { text: 'ab', times: 3 } }] }, 'Repeated.')
  await main.send('Repeat it')
  await button(page, 'Allow once').click()
  await see(main.area, 'Repeated.')
  expect(server.requests.at(-1)?.messages.at(-1)?.content).toBe('ababab')
  await button(page, 'Settings').click()
  await dialog.getByRole('tab', { name: 'Tools' }).click()
  expect(await dialog.getByLabel('sums__add').isChecked()).toBe(true)
})

test('a conversation is renamed, archived, restored and deleted', async () => {
  const { page, dialog } = await startApp({ messages: transcript(1) })
  const list = page.getByRole('navigation')
  async function choose(title, name) {
    await button(list, title).hover()
    await button(list, `Menu for ${title}`).click()
    await page.getByRole('menuitem', { name }).click()
  }
  await choose('Lockers', 'Title and system prompt')
  await dialog.getByLabel('Title').fill('Renamed')
  await page.keyboard.press('Enter')
  await choose('Renamed', 'Archive')
  await see(list, 'Nothing here yet')
  await button(list, 'Show archived').click()
  await choose('Renamed', 'Unarchive')
  await button(list, 'Show archived').click()
  await choose('Renamed', 'Delete')
  await button(dialog, 'Delete').click()
  await button(page, /^Try the sample/).waitFor()
})
