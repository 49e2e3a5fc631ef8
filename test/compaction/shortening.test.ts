import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Attachment } from '../../src/history/item.ts'
import { createExcerpter } from '../../src/memory/cards/excerpt.ts'
import { lookTool, quickCount, sized, startChat, turns } from '../service/chat.ts'

const FATAL = '2026-03-02T10:41:07Z FATAL worker-3 out of memory while resizing the session table'

function serverLog(lines: number, odd: Record<number, string> = { [Math.floor(lines * 0.6)]: FATAL }) {
  const paths = ['orders', 'users', 'health', 'invoices', 'search']
  const usual = (n: number) =>
    `2026-03-02T10:${n % 60}:${n % 59}Z INFO request ${n.toString(16)} GET /api/${paths[n % 5]}/${n} answered 200 in ${n % 97} ms`
  return Array.from({ length: lines }, (_, n) => odd[n] ?? usual(n)).join('\n')
}

const file = (name: string, text: string): Attachment => ({
  id: name,
  kind: 'text',
  name,
  mediaType: 'text/plain',
  bytes: text.length,
  text,
})

async function chatWith(window: number, text: string, attachments: Attachment[], before = turns(0)) {
  const chat = await startChat({
    model: { window },
    recall: false,
    history: [...before, { role: 'user', text, attachments }],
  })
  await chat.call('retry')
  await chat.rest()
  await chat.expectAnswered()
  await chat.expectSound()
  return chat
}

test('C5: of an image, a short document and a long log, only the log is cut, and it fills the room', async () => {
  const image: Attachment = {
    id: 'i',
    kind: 'image',
    name: 'a.png',
    mediaType: 'image/png',
    bytes: 9,
    width: 800,
    height: 600,
  }
  const [brief, log] = [sized('brief', 900), serverLog(6000)]
  const chat = await chatWith(128_000, 'What went wrong?', [
    image,
    file('brief.pdf', brief),
    file('server.log', log),
  ])
  const { meter, context } = await chat.state()
  expect(chat.lastRequest()).toContain(brief)
  expect(JSON.stringify((await chat.call('inspect')).messages)).toContain('image_url')
  expect(meter.used / meter.limit).toBeGreaterThan(0.7)
  expect(context.shortened).toEqual([
    { itemId: (await chat.items())[0]!.id, attachment: 2, length: log.length, sent: expect.any(Number) },
  ])
  expect(context.shortened[0]!.sent).toBeGreaterThan(250_000)
})

test.each([32_000, 4096])(
  'C5: in %i tokens, a log keeps its start, its end and the line unlike the rest',
  async (window) => {
    const log = serverLog(3400)
    const chat = await chatWith(window, 'Why did the server crash?', [file('server.log', log)])
    for (const line of [FATAL, log.split('\n')[0]!, log.split('\n').at(-1)!])
      expect(chat.lastRequest()).toContain(line)
  },
)

test('C5: the lines that the question names are kept, and each gap says where the original goes on', async () => {
  const log = serverLog(3400)
  const chat = await chatWith(4096, 'What happened to order 2215?', [file('server.log', log)])
  expect(chat.lastRequest()).toContain(log.split('\n')[2215])
  const body = await chat.call('readItem', { seq: 0 })
  const gaps = [
    ...chat.lastRequest().matchAll(/\[… (\d+) characters left out, from offset (\d+) …\]\n(.{40})/g),
  ]
  expect(gaps.length).toBeGreaterThan(1)
  for (const [, length, offset, next] of gaps)
    expect(body.slice(Number(offset) + Number(length)).slice(0, 40)).toBe(next)
})

test('C5: a result far larger than a small window is sent as far as it fits', async () => {
  const chat = await startChat({
    tools: lookTool(() => serverLog(600)),
    model: {
      window: 6000,
      reply: ({ prompt }) => (prompt.at(-1)!.role === 'user' ? { toolCalls: [{ name: 'look' }] } : 'Seen.'),
    },
  })
  await chat.say('Read the log')
  expect([chat.chats()[1]!.tokens > 3000, chat.lastRequest().includes(FATAL), chat.refusals()]).toEqual([
    true,
    true,
    [],
  ])
})

test('C5: a file that fits whole is not cut before the model has read it', async () => {
  const text = sized('report', 2750)
  expect((await chatWith(4096, 'Check this', [file('report.txt', text)])).chats()[0]!.texts.join()).toContain(
    text,
  )
})

test('C5: in a full conversation, older turns fold to make room for a large file', async () => {
  const chat = await chatWith(
    8192,
    'Why did the server crash?',
    [file('server.log', serverLog(3400))],
    turns(38),
  )
  expect((await chat.force()).head).toBeDefined()
  expect(chat.lastRequest()).toContain(FATAL)
  expect(chat.chats()[0]!.texts.at(-1)!.length).toBeGreaterThan(4 * 2000)
})

test('C5: follow-ups find the file as it was sent, and it gives way with no summary call', async () => {
  const chat = await chatWith(32_000, 'Why did the server crash?', [file('server.log', serverLog(3400))])
  const first = chat.chats()[0]!.texts[0]
  await chat.say('Are you sure?')
  expect(chat.chats()[1]!.texts[0]).toBe(first)
  for (let turn = 0; turn < 6; turn++) await chat.say(sized('more', 1000))
  await chat.rest()
  expect(chat.model.requests.map(({ kind }) => kind)).not.toContain('summary')
  expect(chat.chats().at(-1)!.tokens).toBeLessThan(8000)
})

test('C5, R1: whatever files a message has, the request fits and each small one arrives whole', async () => {
  const size = fc.oneof(fc.nat(60), fc.nat(1500), fc.nat(20_000))
  await fc.assert(
    fc.asyncProperty(fc.array(size, { minLength: 1, maxLength: 6 }), fc.nat(25), async (sizes, earlier) => {
      const files = sizes.map((tokens, index) => file(`f${index}.txt`, sized(`[f${index}]`, tokens)))
      const chat = await chatWith(4096, 'Compare these', files, turns(earlier))
      expect(chat.refusals()).toEqual([])
      for (const one of files)
        if (one.kind === 'text' && quickCount(one.text) <= 60) expect(chat.lastRequest()).toContain(one.text)
      await chat.service.close()
    }),
    { seed: 51, numRuns: 30 },
  )
})

test('C5, R7: an excerpt is stretches of its text, within its length, that split no character', async () => {
  const text = fc.array(fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('😀'.repeat(700))), {
    maxLength: 60,
  })
  await fc.assert(
    fc.property(text, fc.string(), fc.nat(3000), (lines, question, length) => {
      const whole = lines.join('\n')
      const kept = createExcerpter(whole, question)(length).map(({ from, to }) => whole.slice(from, to))
      expect(kept.join('').length).toBeLessThanOrEqual(length)
      expect(kept.every((stretch) => stretch.isWellFormed())).toBe(true)
    }),
    { seed: 52 },
  )
})

test('C5: an excerpt for a question that names nothing has some of every quarter of the text', () => {
  const text = serverLog(3400, {})
  const quarters = createExcerpter(
    text,
    'Sum this up',
  )(10_000).map(({ from }) => Math.floor((4 * from) / text.length))
  expect(new Set(quarters)).toEqual(new Set([0, 1, 2, 3]))
})
