import { describe, expect, test, vi } from 'vitest'
import { memoryKeyStore } from '../../main/providers/key-store.ts'
import { openAiCompatibleModel } from '../../main/providers/openai-compatible-model.ts'
import { Providers } from '../../main/providers/providers.ts'
import { fakeFetch } from '../mocks/fake-fetch.ts'
import { startModelServer } from '../mocks/model-server.ts'
import { KEY, setupOptions, step } from './setup.ts'

const network = () => fakeFetch({ '/models': { data: [{ id: 'one', context_length: 9000 }], models: [] } })
const keysSent = ({ requests }: ReturnType<typeof network>) =>
  requests
    .splice(0)
    .map(({ headers }) => headers.authorization ?? headers['x-api-key'] ?? headers['x-goog-api-key'])
const custom = { presetId: 'custom', baseUrl: 'https://a.test/v1' }

test('a key is tidied and used, and is in neither the database nor the view', async () => {
  await using server = await startModelServer({ key: KEY })
  const options = setupOptions({ fetch })
  const providers = new Providers(options)
  const endpoint = { presetId: 'custom', baseUrl: server.baseUrl }
  await expect(providers.handlers.saveProvider({ ...endpoint, apiKey: 'wrong' })).rejects.toMatchObject({
    failure: { code: 'key-rejected' },
  })
  expect(providers.view().providers).toEqual([])

  await providers.handlers.saveProvider({ ...endpoint, apiKey: ` "Bearer ${KEY}"\r\n` })
  expect((await step(providers.chatModel()!)).text).toBe('Reply 1.')
  expect(providers.view().providers[0]?.key).toBe('memory')
  expect(options.stored() + JSON.stringify(providers.view())).not.toContain(KEY)
  expect(new Providers({ ...options, keyStore: memoryKeyStore() }).view().providers[0]?.key).toBe('missing')
})

test('a stored key outlasts a restart, and goes with its provider', async () => {
  const net = network()
  const memory = memoryKeyStore()
  const names: string[] = []
  const set = async (name: string, secret: string) => (
    names.push(name),
    await memory.set(name, secret),
    'stored' as const
  )
  const options = setupOptions({ fetch: net.fetch, keyStore: { ...memory, set, persists: true } })
  const { providerId } = await new Providers(options).handlers.saveProvider({ ...custom, apiKey: KEY })

  const restarted = new Providers(options)
  await restarted.handlers.saveProvider({ ...custom, providerId, apiKey: '', name: 'Renamed' })
  expect(restarted.view().providers).toMatchObject([{ name: 'Renamed', key: 'stored' }])
  expect(keysSent(net)).toEqual([`Bearer ${KEY}`, `Bearer ${KEY}`])

  await restarted.handlers.removeProvider({ providerId })
  expect(await memory.get(names[0]!)).toBeUndefined()
  expect(restarted.chatModel()).toBeUndefined()
})

test.each(['https://b.test/v1', 'http://a.test/v1', 'https://a.test:8443/v1'])(
  'a saved key does not follow its provider to %s',
  async (baseUrl) => {
    const net = network()
    const providers = new Providers(setupOptions({ fetch: net.fetch }))
    const { providerId } = await providers.handlers.saveProvider({ ...custom, apiKey: KEY })
    keysSent(net)
    await providers.handlers.testProvider({ ...custom, providerId, baseUrl })
    await providers.handlers.saveProvider({ ...custom, providerId, baseUrl })
    await step(providers.chatModel()!)
    expect(keysSent(net)).toEqual([undefined, undefined, undefined])
  },
)

test.each([
  ['openai', 'OPENAI_API_KEY'],
  ['anthropic', 'ANTHROPIC_API_KEY'],
  ['google', 'GEMINI_API_KEY'],
])("%s's variable goes only to its own address", async (presetId, variable) => {
  vi.stubEnv(variable, KEY).stubEnv('GOOGLE_GENERATIVE_AI_API_KEY', KEY)
  const net = network()
  const providers = new Providers(setupOptions({ fetch: net.fetch, env: { [variable]: KEY } }))
  await providers.handlers.saveProvider({ presetId, baseUrl: 'https://proxy.test/v1', modelId: 'one' })
  await step(providers.chatModel()!)
  vi.unstubAllEnvs()
  expect(keysSent(net).map((sent) => String(sent).includes(KEY))).toEqual([false, false])

  await providers.handlers.saveProvider({ presetId, baseUrl: '', modelId: 'one' })
  expect(keysSent(net)).toEqual([expect.stringContaining(KEY)])
  expect(providers.view().providers.map(({ key }) => key)).toEqual(['none', 'environment'])
})

test.each([
  [{ baseUrl: `https://me:${KEY}@a.test/v1` }, 'password'],
  [{ baseUrl: `https://a.test/v1?key=${KEY}` }, 'query'],
  [{ baseUrl: `file:///${KEY}` }, 'URL'],
  [{ apiKey: `${KEY}\nmore` }, 'line break'],
  [{ presetId: 'groq', baseUrl: '' }, 'GROQ_API_KEY'],
])('%j is refused before any request, and not repeated', async (input, cause) => {
  const net = network()
  const refused = new Providers(setupOptions({ fetch: net.fetch })).handlers.saveProvider({
    ...custom,
    ...input,
  })
  await expect(refused).rejects.toThrow(cause)
  await expect(refused).rejects.not.toThrow(KEY)
  expect(net.requests).toEqual([])
})

describe('on the command line', () => {
  const others = { OPENAI_API_KEY: 'openai', GROQ_API_KEY: 'groq' }
  test.each([
    ['https://a.test/v1', { ...others, PLEAT_API_KEY: 'pleat' }, 'Bearer pleat'],
    ['https://a.test/v1', others, undefined],
    ['https://api.groq.com/openai/v1', others, 'Bearer groq'],
    ['http://api.groq.com/openai/v1', others, undefined],
    ['api.openai.com', others, 'Bearer openai'],
    ['https://a.test/v1', { ...others, OPENAI_BASE_URL: 'https://a.test/v1/' }, 'Bearer openai'],
    ['https://b.test/v1', { ...others, OPENAI_BASE_URL: 'https://a.test/v1/' }, undefined],
  ])('%s with %j is sent %s', async (baseUrl, env, sent) => {
    const net = network()
    await openAiCompatibleModel({ baseUrl, env, fetch: net.fetch })
    expect(keysSent(net)).toEqual([sent])
  })
})

test.each([
  ['gateway.test:443/v1', 'https://gateway.test/v1/models'],
  ['gateway.test:8443/v1/chat/completions', 'https://gateway.test:8443/v1/models'],
  ['box.test:11434/api/chat', 'http://box.test:11434/models'],
])('a key for the address %s goes to %s', async (baseUrl, url) => {
  const { fetch, requests } = network()
  await new Providers(setupOptions({ fetch })).handlers.testProvider({ ...custom, baseUrl, apiKey: KEY })
  expect(requests[0]!.url).toBe(url)
})
