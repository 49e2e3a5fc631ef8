import { expect, test } from 'vitest'
import { lookTool, round, sized, startChat, turns } from '../service/chat.ts'

const toolTurn = (results: number, tokens: number) => [
  turns(1)[0]!,
  ...Array.from({ length: results }, (_, index) => round(`r${index}`, [index === 1 ? 10 : tokens])).flat(),
  turns(1)[1]!,
]

test('C1: at a cut, results older than the last five become cards where that is smaller, with no model call', async () => {
  const chat = await startChat({ model: { window: 16_000 }, history: toolTurn(12, 750) })
  await chat.say('Go on')
  expect((await chat.force()).cards).toEqual([])
  await chat.add(toolTurn(2, 1300).slice(0, 3))
  await chat.say('And again')

  expect(chat.model.requests.map(({ kind }) => kind)).toEqual(['chat', 'chat'])
  expect((await chat.force()).cards.map(({ seq }) => seq)).toEqual([2, 6, 8, 10, 12, 14, 16])
  expect((await chat.force()).cards[0]!.text).toMatch(
    /^\[Set aside: result of look \{"at":"r0"\}, \d+ characters\]\n\[r0_0\] lorem.*…\n.*item-2/,
  )
  expect(chat.lastRequest()).toContain(sized('[r8_0]', 750))
  expect(await chat.rows()).toMatchObject([{ newCards: 7, foldedItems: 0 }])
})

test('C1: a result larger than the window becomes a card, and can be read back whole in pages that fit', async () => {
  const original = Array.from({ length: 3000 }, (_, line) => `line ${line}`)
    .join('\n')
    .repeat(3)
  const pages: string[] = []
  const chat = await startChat({
    tools: lookTool(() => original),
    model: {
      window: 8192,
      reply({ texts, prompt }) {
        const last = texts.at(-1)!
        if (prompt.at(-1)!.role === 'user') return { toolCalls: [{ name: 'look' }] }
        const handle = /as (item-\d+)/.exec(last)?.[1] ?? 'item-2'
        const [, page, offset] =
          /^([^]*)\n\[(?:It goes on at offset (\d+).*|This is the end\.)\]$/.exec(last) ?? []
        if (page !== undefined) pages.push(page)
        if (page !== undefined && !offset) return 'Read it all.'
        return { toolCalls: [{ name: 'read_original', input: { handle, offset: Number(offset ?? 0) } }] }
      },
    },
  })
  await chat.say('Read the log')
  await chat.expectAnswered()
  expect([pages.length > 5, pages.join('') === original, chat.refusals()]).toEqual([true, true, []])
})

test.each([
  ['alone', toolTurn(12, 500), 8192],
  ['in the ladder', [...turns(60), ...toolTurn(8, 150)], 8192],
  ['inside one turn', toolTurn(3, 5000).slice(0, -1), 4096],
])('C2, C4: the host words the last line of each card %s, once', async (_name, history, window) => {
  const handles: string[] = []
  const recoveryFooter = (handle: string) => (handles.push(handle), `Fetch ${handle} if you need it.`)
  const plain = await startChat({ model: { window }, history })
  const worded = await startChat({ model: { window }, history, recoveryFooter })
  for (const chat of [plain, worded]) await chat.call('compact')

  const { cards } = await worded.force()
  expect(cards.length).toBeGreaterThan(0)
  expect(handles).toEqual(cards.map(({ seq }) => `item-${seq}`))
  expect(cards.map(({ text }) => text)).toEqual(
    (await plain.force()).cards.map(({ text, seq }) =>
      text.replace(/.*$/, `Fetch item-${seq} if you need it.`),
    ),
  )

  await worded.call('compact').catch(() => {})
  expect(cards).toEqual(expect.arrayContaining([...(await worded.force()).cards]))
  expect(handles).toHaveLength(cards.length)
})

test('C3: the default footer names no tool; with the reader bound, it is named in prose', async () => {
  const footerWith = async (toolCalling: boolean) => {
    const chat = await startChat({ model: { window: 8192, toolCalling }, history: toolTurn(8, 300) })
    await chat.call('compact')
    return (await chat.force()).cards[0]!.text.split('\n').at(-1)
  }
  expect(await footerWith(false)).not.toMatch(/tool|read_original/)
  expect(await footerWith(true)).toMatch(/^The read_original tool [^(){}]*$/)
})

test('a file larger than the window is shortened around what the question names', async () => {
  const chat = await startChat()
  const text = `${sized('start', 5000)}\n\nThe valve code is ZX-4471.\n\n${sized('end', 5000)}`
  await chat.say('What is the valve code?', [await chat.attach('manual.txt', text)])
  await chat.expectAnswered()
  expect(chat.lastRequest()).toMatch(
    /Shortened to fit: the file manual.txt[^]*ZX-4471[^]*What is the valve code\?$/,
  )
})

test('a model that can call tools searches what was folded', async () => {
  const history = [{ role: 'user' as const, text: 'The locker code is 8841.' }, ...turns(60).slice(1)]
  const reply = ({ prompt }: { prompt: { role: string }[] }) =>
    prompt.at(-1)!.role === 'user'
      ? { toolCalls: [{ name: 'search_history', input: { query: 'locker code' } }] }
      : 'Found.'
  const chat = await startChat({ model: { window: 8192, toolCalling: true, reply }, history, recall: false })
  await chat.call('compact')
  await chat.say('Look it up')
  expect(chat.chats()[0]!.texts.join()).not.toContain('8841')
  expect(chat.chats()[1]!.texts.at(-1)).toMatch(/<user> The locker code is 8841\.[^]*item-0/)
})
