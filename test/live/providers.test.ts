// A short check of each named provider, with the key from its usual variable:
// PLEAT_PROVIDERS=openai,anthropic=claude-haiku-4-5 npm run test:live
// PLEAT_BASE_URL gives a local preset or `custom` its address.
import { crc32, deflateSync } from 'node:zlib'
import { jsonSchema } from 'ai'
import { createService, type ServiceOptions } from 'pleat-chat/main'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { FACTS, SMALL_TALK } from './facts.ts'

const { PLEAT_PROVIDERS = '', PLEAT_BASE_URL: address = '', PLEAT_API_KEY: key } = process.env
const targets = PLEAT_PROVIDERS.split(',').map((each) => each.trim().split('='))

function redSquare(): Buffer {
  function chunk(type: string, data: Buffer) {
    const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)])
    bytes.writeUInt32BE(data.length)
    bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4)
    return bytes
  }
  const pixels = Buffer.from(`00${'ff0000'.repeat(128)}`.repeat(128), 'hex')
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.from('00000080000000800802000000', 'hex')),
    chunk('IDAT', deflateSync(pixels)),
    chunk('IEND', Buffer.alloc(0)),
  ])
}

describe.each(targets)('%s', (presetId, modelId) => {
  async function start(options: ServiceOptions = {}) {
    const service = await createService(options)
    onTestFinished(() => service.close())
    const { presets } = (await service.call('hello', {})).settings
    const isHosted = presets.some(({ id, keyVariable }) => id === presetId && keyVariable)
    await service.call('saveProvider', {
      presetId,
      modelId,
      ...(isHosted ? { baseUrl: '' } : { baseUrl: address, apiKey: key }),
    })
    const thread = { conversationId: (await service.call('createConversation', {})).id }
    const items = async () => (await service.call('open', thread)).items
    async function say(text: string, attachmentIds?: string[]) {
      await service.call('send', { ...thread, text, attachmentIds })
      await service.settled(thread.conversationId)
      const { state } = await service.call('open', thread)
      const reply = (await items()).findLast((item) => item.role === 'assistant')
      expect([state.failure, state.notice, reply?.failure]).toEqual([null, null, undefined])
      return reply!
    }
    return { service, thread, items, say }
  }

  test('a tool round with reasoning, and a turn after it', async () => {
    const locker = {
      description: 'Gives the code of a locker.',
      inputSchema: jsonSchema({ type: 'object', properties: { number: { type: 'number' } } }),
      execute: () => 'QX-7194',
    }
    const { service, thread, items, say } = await start({ tools: { locker } })
    await service.call('updateConversation', { ...thread, reasoningEffort: 'low' })
    expect(
      (await say('Use the tool to get the code of the locker whose number is 17 times 3.')).text,
    ).toContain('7194')
    expect((await items()).map(({ role }) => role)).toContain('tool')
    expect((await say('Repeat that code.')).text).toContain('7194')
  })

  test('an image', async () => {
    const { service, say } = await start()
    await service.call('upload', { uploadId: 'image', offset: 0, base64: redSquare().toString('base64') })
    const { id } = await service.call('attach', { uploadId: 'image', name: 'square.png' })
    expect((await say('What colour is this? Answer with one English word.', [id])).text).toMatch(/red/i)
  })

  test('a compaction, and a turn after it', async () => {
    const { service, thread, say } = await start({ systemPrompt: 'Answer in one short sentence.' })
    for (let turn = 0; turn < 4; turn++)
      await say([FACTS[turn].statement, ...SMALL_TALK.slice(turn, turn + 3)].join(' '))
    expect((await service.call('compact', thread)).metrics.outcome).toBe('model')
    expect((await say(FACTS[0].question)).usage?.input).toBeGreaterThan(0)
  })

  test('Stop', async () => {
    const { service, thread, items, say } = await start()
    await service.call('send', { ...thread, text: 'Write a story of 2,000 words about a lighthouse.' })
    await vi.waitUntil(async () => (await items())[1]?.text, { timeout: 120_000, interval: 20 })
    await service.call('stop', thread)
    await service.settled(thread.conversationId)
    expect((await items())[1]).toMatchObject({ status: 'stopped' })
    await say('Never mind. Say only "OK".')
  })
})
