import * as fc from 'fast-check'
import { LIMITS } from 'pleat-chat'
import { createService, type Service } from 'pleat-chat/main'
import { createChannelPair, scriptedModel } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { commands } from '../../src/protocol/commands.ts'
import { startChat, temporaryFolder, turns, until } from './chat.ts'
import { upload } from './upload.ts'

function connect(service: Service) {
  const pair = createChannelPair()
  const received: { id?: string; stream?: string; failure?: { code: string } }[] = []
  pair.client.listen({ onFrame: (frame) => received.push(JSON.parse(frame)) })
  service.connect(pair.service)
  const replies = () => received.filter(({ id }) => id !== undefined)
  async function send(frame: unknown) {
    const count = replies().length
    pair.client.send(typeof frame === 'string' ? frame : JSON.stringify(frame))
    await until(() => replies().length > count)
    return replies().at(-1)!
  }
  return { send, received }
}

test('E4: a command that is sent again runs once, even across a restart', async () => {
  const dataDir = temporaryFolder()
  const chat = await startChat({ dataDir, history: turns(20) })
  const frames = [
    { id: 'a', command: 'compact', input: { conversationId: chat.id } },
    { id: 'b', command: 'send', input: { conversationId: chat.id, text: 'once' } },
  ]
  const first = connect(chat.service)
  const replies = []
  for (const frame of frames)
    replies.push((await Promise.all([first.send(frame), connect(chat.service).send(frame)]))[0])
  await chat.settled()
  await chat.service.close()

  const again = await startChat({ dataDir }, chat.id)
  for (const [index, frame] of frames.entries())
    expect(await connect(again.service).send(frame)).toEqual(replies[index])
  expect((await again.items()).slice(40).map(({ role }) => role)).toEqual(['compaction', 'user', 'assistant'])
})

test('E4: a command whose reply was lost gets the same reply again, though it could not run twice', async () => {
  const reply = Promise.withResolvers<string>()
  const chat = await startChat({ history: turns(2), model: { reply: () => reply.promise } })
  const { send } = connect(chat.service)
  const twice = async (command: string, input: object) => {
    const first = await send({ id: command, command, input })
    expect([first.failure, await send({ id: command, command, input })]).toEqual([undefined, first])
  }
  const conversationId = chat.id
  await twice('attach', { uploadId: await upload(chat.service, 'Notes'), name: 'a.txt' })
  await twice('deleteItem', { conversationId, seq: 0 })
  for (const text of ['one', 'two']) await chat.call('send', { text })
  await twice('withdraw', { conversationId, queuedId: (await chat.state()).outbox[0]!.id })
  await twice('deleteConversation', { conversationId })
})

test('a client hears only the streams that it has opened', async () => {
  const chat = await startChat()
  const client = connect(chat.service)
  await chat.say('unheard')
  await client.send({ id: '1', command: 'open', input: { conversationId: chat.id } })
  await chat.say('heard')
  await client.send({ id: '2', command: 'close', input: { conversationId: chat.id } })
  await chat.say('unheard again')
  const events = JSON.stringify(client.received.filter(({ stream }) => stream))
  expect([events.includes('"heard"'), events.includes('unheard')]).toEqual([true, false])
})

test('frames past a limit are refused by name', async () => {
  const chat = await startChat()
  const { send } = connect(chat.service)
  const frame = (input: string) => `{"id":"x","command":"send","input":${input}}`
  const tooLong = JSON.stringify({ conversationId: chat.id, text: 'x'.repeat(LIMITS.messageLength + 1) })
  for (const input of ['['.repeat(5_000_000), `"${'x'.repeat(LIMITS.frameLength)}"`, tooLong]) {
    expect(await send(frame(input))).toMatchObject({ id: 'x', failure: { code: 'over-limit' } })
  }
  expect(
    await send({ id: 'y', command: 'send', input: { conversationId: chat.id, text: '\\"['.repeat(300) } }),
  ).not.toHaveProperty('failure')
})

test('any frame gets an answer, never an internal error, and harms nothing', async () => {
  const chat = await startChat({
    history: turns(12),
    fetch: () => Promise.reject(new TypeError('fetch failed')),
  })
  const { send } = connect(chat.service)
  // These would start programs, write outside the test's folder or rightly destroy the conversation.
  const names = Object.keys(commands).filter(
    (name) => !['addToolServers', 'backup', 'deleteConversation'].includes(name),
  )
  const number = fc.oneof(fc.integer({ min: -2, max: 40 }), fc.maxSafeInteger())
  const fields = {
    seq: number,
    page: number,
    index: number,
    branchId: number,
    upToSeq: number,
    window: number,
    text: fc.string({ unit: 'binary' }),
  }
  const strings = Object.fromEntries(
    ['query', 'quote', 'cutId', 'pinId', 'after', 'next', 'summary', 'name', 'uploadId'].map((key) => [
      key,
      fc.string(),
    ]),
  )
  const input = fc.oneof(
    fc.jsonValue(),
    fc.record(
      { conversationId: fc.constant(chat.id), ...fields, ...strings },
      { requiredKeys: ['conversationId', 'seq', 'text'] },
    ),
  )
  const command = fc.record({
    id: fc.uuid(),
    command: fc.constantFrom(...names, '__proto__', 'toString'),
    input,
  })
  await fc.assert(
    fc.asyncProperty(fc.oneof(fc.string(), fc.json(), { arbitrary: command, weight: 8 }), async (frame) => {
      expect((await send(frame)).failure?.code).not.toBe('internal')
    }),
    { seed: 41, numRuns: Number(process.env.FUZZ_RUNS ?? 600) },
  )
  await chat.settled()
  await chat.expectSound()
})

test.each([
  [{ keepToolResults: -1 }, '"keepToolResults" must be 0 or more'],
  [{ turnMaintenanceMode: 'later' }, '"turnMaintenanceMode" must be "background" or "foreground"'],
  [{ model: { languageModel: 'openai/gpt-5' } }, '"model.languageModel" must be an AI SDK model object'],
  [{ model: { ...scriptedModel(), window: 0.5 } }, '"model.window" must be a whole number'],
  [{ limits: { windw: 1 } }, 'no option "limits.windw"'],
  [{ dataDri: 'x' }, 'no option "dataDri"'],
])('a wrong option is named: %#', async (options, message) => {
  await expect(createService(options as never)).rejects.toThrow(message)
})
