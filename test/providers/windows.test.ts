import { afterEach, describe, expect, test, vi } from 'vitest'
import { openAiCompatibleModel } from '../../main/providers/openai-compatible-model.ts'
import { Providers } from '../../main/providers/providers.ts'
import { fakeFetch, refusal } from '../mocks/fake-fetch.ts'
import { startModelServer } from '../mocks/model-server.ts'
import { KEY, setupOptions } from './setup.ts'

afterEach(() => void vi.useRealTimers())

async function saved(presetId: string, routes: Parameters<typeof fakeFetch>[0]) {
  const network = fakeFetch(routes)
  const options = setupOptions({ fetch: network.fetch })
  const providers = new Providers(options)
  const baseUrl = presetId === 'custom' ? 'http://models.test/v1' : ''
  await providers.handlers.saveProvider({ presetId, baseUrl, apiKey: KEY })
  return { providers, network, options, ref: providers.view().defaultModel! }
}
const listing = (...data: object[]) => ({ '/v1/models': { data }, '/key': {} })

describe('fault 13: the window comes from the server, then the catalogue, and says which', () => {
  test.each([
    ['anthropic', listing({ id: 'claude-sonnet-4-5', max_input_tokens: 9000, max_tokens: 800 }), 800],
    [
      'google',
      {
        '/models': {
          models: [
            {
              name: 'models/g',
              inputTokenLimit: 9000,
              outputTokenLimit: 800,
              supportedGenerationMethods: ['generateContent'],
            },
          ],
        },
      },
      800,
    ],
    [
      'openrouter',
      listing({
        id: 'a/b',
        context_length: 20_000,
        top_provider: { context_length: 9000, max_completion_tokens: 800 },
      }),
      800,
    ],
    ['groq', listing({ id: 'a', context_window: 9000, max_completion_tokens: 800 }), 800],
    ['mistral', listing({ id: 'a', max_context_length: 9000 }), undefined],
    ['vllm', listing({ id: 'a', max_model_len: 9000 }), undefined],
    ['vllm', listing({ id: 'adapter', parent: 'a' }, { id: 'a', max_model_len: 9000 }), undefined],
    ['custom', { '/models': [{ id: 'a', context_length: 9000, max_tokens: null }] }, undefined],
  ])('as %s states it', async (presetId, routes, maxOutput) => {
    const { providers } = await saved(presetId, routes)
    expect(providers.chatModel()).toMatchObject({ window: 9000, windowSource: 'server', maxOutput })
  })

  test('the catalogue fills in, with the input cap where that is lower', async () => {
    const ids = [
      'text-embedding-3-small',
      'gpt-4o-search-preview',
      'gpt-5.2-chat-latest',
      'gpt-4o',
      'unheard-of',
      'gpt-5',
      'gpt-5-pro',
    ]
    const { providers, ref } = await saved(
      'openai',
      listing(...ids.map((id, at) => ({ id, created: at + 1 }))),
    )
    expect(providers.view().providers[0]?.models.slice(1)).toEqual([
      { id: 'gpt-5', window: 272_000, windowSource: 'catalogue' },
      { id: 'unheard-of', windowSource: 'assumed' },
      { id: 'gpt-4o', window: 128_000, windowSource: 'catalogue' },
      { id: 'gpt-5.2-chat-latest', window: 128_000, windowSource: 'catalogue' },
    ])
    expect(ref.modelId).toBe('gpt-5')
  })

  test("the user's limits win, survive a restart and can be taken back", async () => {
    const { providers, ref, options } = await saved('groq', listing({ id: 'a', context_window: 9000 }))
    expect(providers.chatModel()).toBe(providers.chatModel(ref))
    await providers.handlers.setModelLimits({ model: ref, window: 1_000_000, maxOutput: 700 })
    expect(new Providers(options).chatModel()).toMatchObject({
      window: 1_000_000,
      windowSource: 'user',
      maxOutput: 700,
    })
    await providers.handlers.setModelLimits({ model: ref, window: null, maxOutput: null })
    expect(providers.chatModel()).toMatchObject({
      window: 9000,
      windowSource: 'server',
      maxOutput: undefined,
    })
  })
})

function ollama() {
  const state = { loaded: false, window: 16_384 }
  const routes = {
    ':11434/v1/models': { data: [{ id: 'gpt-oss:latest', owned_by: 'library' }] },
    ':11434/api/ps': () => ({
      models: state.loaded ? [{ name: 'gpt-oss:latest', context_length: state.window }] : [],
    }),
    ':11434/api/show': {
      capabilities: ['tools'],
      model_info: { name: 'x', 'gptoss.context_length': 131_072 },
    },
    ':11434/api/generate': () => ({ done: (state.loaded = true) }),
  }
  return { state, routes }
}

describe('fault 18: a local window is the one that the model is loaded with', () => {
  test('Ollama', async () => {
    vi.useFakeTimers({ toFake: ['performance'] })
    const { state, routes } = ollama()
    const { providers, network, ref } = await saved('ollama', routes)
    const later = async () => (
      vi.advanceTimersByTime(60_000),
      await providers.refresh(),
      providers.chatModel()
    )
    expect(providers.chatModel()).toMatchObject({ window: 4096, windowSource: 'assumed' })
    expect(await later()).toMatchObject({
      window: 16_384,
      windowSource: 'server',
      concurrency: 'serial',
      toolCalling: true,
    })

    const asked = network.requests.length
    await providers.refresh()
    expect(network.requests).toHaveLength(asked)

    state.loaded = false
    await providers.handlers.saveProvider({ providerId: ref.providerId, presetId: 'ollama', baseUrl: '' })
    expect(providers.chatModel()).toMatchObject({ window: 16_384 })
    state.window = 8192
    await providers.handlers.setModelLimits({ model: ref, window: 100_000, maxOutput: null })
    expect(await later()).toMatchObject({ window: 8192, windowSource: 'server' })

    network.routes[':11434/v1/models'] = () => refusal(500, 'Down')
    expect(await later()).toMatchObject({ window: 8192 })
  })

  test('Ollama, given only its address and a bare name', async () => {
    const { fetch } = fakeFetch(ollama().routes)
    const model = await openAiCompatibleModel({ baseUrl: 'box.test:11434', model: 'gpt-oss', env: {}, fetch })
    expect(model).toMatchObject({ name: 'gpt-oss', window: 16_384, windowSource: 'server' })
  })

  test('LM Studio, where the loaded model becomes the default', async () => {
    const instance = { id: 'b', config: { context_length: 9000, parallel: 4 } }
    const models = [
      { key: 'a', loaded_instances: [] },
      { key: 'b', max_context_length: 262_144, loaded_instances: [instance] },
    ]
    const { providers } = await saved('lmstudio', {
      '/api/v1/models': { models },
      ...listing({ id: 'a' }, { id: 'b' }),
    })
    expect(providers.chatModel()).toMatchObject({ name: 'b', window: 9000, concurrency: 'parallel' })
  })

  test('llama.cpp, recognised under another preset', async () => {
    const props = { total_slots: 1, default_generation_settings: { n_ctx: 2048 } }
    const { providers } = await saved('custom', {
      ...listing({ id: 'a', owned_by: 'llamacpp', meta: { n_ctx_train: 8192 } }),
      '.test/props': props,
    })
    expect(providers.chatModel()).toMatchObject({ window: 2048, concurrency: 'serial' })
  })
})

test.each([
  ['openrouter', listing({ id: 'a', supported_parameters: ['max_tokens'] }), false],
  ['openrouter', listing({ id: 'a', supported_parameters: ['tools'] }), true],
  [
    'mistral',
    listing(
      { id: 'b', capabilities: { completion_chat: false } },
      { id: 'a', capabilities: { function_calling: false } },
    ),
    false,
  ],
  ['anthropic', listing({ id: 'a', capabilities: null }), true],
])("%s's list says which models chat and call tools", async (presetId, routes, toolCalling) => {
  const { providers } = await saved(presetId, routes)
  expect(providers.chatModel()).toMatchObject({ name: 'a', toolCalling })
})

test("Google's chat completions get their windows from its native list", async () => {
  const models = [
    { name: 'models/g', inputTokenLimit: 9000, supportedGenerationMethods: ['generateContent'] },
  ]
  const { fetch, requests } = fakeFetch({ '/v1beta/models': { models } })
  const baseUrl = 'https://generativelanguage.googleapis.com/v1beta/openai/'
  const model = await openAiCompatibleModel({ baseUrl, env: { GEMINI_API_KEY: KEY }, fetch })
  expect(model).toMatchObject({ name: 'g', window: 9000 })
  expect(requests[0]?.headers).toEqual({ 'x-goog-api-key': KEY })
})

test('Ollama is recognised when its first model is from another library', async () => {
  const { providers } = await saved(
    'custom',
    listing({ id: 'a', owned_by: 'other' }, { id: 'b', owned_by: 'library' }),
  )
  expect(providers.chatModel()).toMatchObject({ window: 4096, languageModel: { provider: 'ollama' } })
})

test('a hosted provider is not asked again before a turn', async () => {
  const { providers, network } = await saved('groq', listing({ id: 'a', context_window: 9000 }))
  await providers.refresh()
  expect(network.requests).toHaveLength(1)
})

test('finding local servers asks only loopback, with no key, and passes over other programs', async () => {
  const network = fakeFetch({
    ...ollama().routes,
    ':8080/v1/models': () => new Response('<html>'),
    ':8000/v1/models': { data: [{ id: 'a', owned_by: 'llamacpp' }] },
  })
  const providers = new Providers(setupOptions({ fetch: network.fetch, env: { OPENAI_API_KEY: KEY } }))
  expect(await providers.handlers.findLocalServers({})).toMatchObject([
    { presetId: 'ollama', baseUrl: 'http://127.0.0.1:11434/v1' },
    { presetId: 'llamacpp', baseUrl: 'http://127.0.0.1:8000/v1' },
  ])
  for (const { url, headers } of network.requests)
    expect([new URL(url).hostname, headers]).toEqual(['127.0.0.1', {}])
})

test("OpenRouter's connection test checks the key, which its model list does not", async () => {
  const attempt = saved('openrouter', { ...listing({ id: 'a' }), '/key': () => refusal(401, 'No such user') })
  await expect(attempt).rejects.toMatchObject({ failure: { code: 'key-rejected' } })
})

test('an address works as people type it', async () => {
  await using server = await startModelServer({ window: 3000, listsWindow: true })
  const host = server.origin.replace('http://', '')
  for (const baseUrl of [
    host,
    ` HTTP://${host}/ `,
    `${server.baseUrl}//`,
    `${server.baseUrl}/chat/completions`,
  ]) {
    expect(await openAiCompatibleModel({ baseUrl, env: {} })).toMatchObject({
      key: `${server.baseUrl} mock`,
      window: 3000,
    })
  }
})

test('a server that lists nothing works once the model is named', async () => {
  const { fetch } = fakeFetch({ '/models': () => refusal(404, 'Not found') })
  const baseUrl = 'http://models.test/v1'
  const { handlers } = new Providers(setupOptions({ fetch }))
  await expect(handlers.saveProvider({ presetId: 'custom', baseUrl })).rejects.toMatchObject({
    failure: { code: 'model-not-found' },
  })
  await expect(handlers.saveProvider({ presetId: 'custom', baseUrl, modelId: 'mine' })).resolves.toBeDefined()
  expect(await openAiCompatibleModel({ baseUrl, model: 'mine', env: {}, fetch })).toMatchObject({
    window: undefined,
    windowSource: 'assumed',
  })
})

test('with several models and no name, the error lists them', async () => {
  const { fetch } = fakeFetch(listing({ id: 'one' }, { id: 'two' }))
  await expect(openAiCompatibleModel({ baseUrl: 'http://models.test/v1', env: {}, fetch })).rejects.toThrow(
    'one, two',
  )
})
