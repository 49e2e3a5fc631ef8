import { scriptedModel } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { button, chatIn, heldReply, see, startApp, transcript } from './app.ts'

const words = (count) => Array.from({ length: count }, (_, index) => `w${index}`).join(' ')

test('a reply streams in with reasoning, code, a table, maths and its figures, and the chat gets a title', async () => {
  const text = 'Here:\n\n```js\nconst a = 1\n```\n\n| x | y |\n|---|---|\n| 1 | 2 |\n\n$$e^{i\\pi}$$'
  const usage = { prompt_tokens: 200, prompt_tokens_details: { cached_tokens: 100 } }
  const { page, main } = await startApp({
    model: { reply: { text, reasoning: 'Let me think.', chunkDelayMs: 5, usage } },
  })
  await main.send('Show me everything')
  await see(main.row('Here:'), '200 in (50% cached)')
  for (const part of ['.hljs-keyword', 'table', 'math']) await main.area.locator(part).waitFor()
  await main.area.getByText('Reasoning', { exact: true }).click()
  await see(main.area, 'Let me think.')
  await main.act('Here:', 'Copy')
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(text)
  await see(page.getByRole('navigation'), 'Show me everything')
  expect(page.url()).not.toContain('token')
})

test("a host's own model is named above the thread, and a reply shows its cost", async () => {
  const model = {
    ...scriptedModel({ window: 8192, reply: 'Priced.' }),
    name: 'House model',
    costOf: () => 0.0123,
  }
  const { main } = await startApp({ model: false, options: { model } })
  await see(main.area, 'House model')
  await main.send('How much?')
  await see(main.row('Priced.'), '$0.0123')
})

test('a reload in mid-stream shows the whole reply once, and so does a second window', async () => {
  const { page, main, openWindow } = await startApp({
    model: { reply: { text: words(300), chunkDelayMs: 15 } },
  })
  await main.send('Count')
  await see(main.area, 'w10')
  await page.reload()
  await button(page, 'Stop').waitFor()
  expect(words(300)).toContain((await main.area.locator('.pleat-markdown').innerText()).trim())
  const other = chatIn((await openWindow()).getByRole('main'))
  for (const chat of [main, other]) {
    await expect.poll(() => chat.area.locator('.pleat-markdown').allInnerTexts()).toEqual([words(300)])
  }
})

test('a lost connection shows a banner, keeps the draft and catches up', async () => {
  const { page, main, server, stopHost, restartHost } = await startApp()
  const held = heldReply('Written while you were away.')
  server.enqueue(held.reply)
  await main.send('Hello')
  await button(page, 'Stop').waitFor()
  await stopHost()
  await see(page, 'Not connected to Pleat')
  await main.send('Typed in the dark')
  held.release()
  await restartHost()
  await see(main.area, 'Written while you were away.')
  expect(await page.getByText('Not connected to Pleat').count()).toBe(0)
  expect(await main.box.inputValue()).toBe('Typed in the dark')
})

test('edit and regenerate make versions to move between, and delete erases', async () => {
  const { main, server, dialog, service } = await startApp()
  server.enqueue('First answer', 'Second answer', 'Third answer')
  await main.send('Original question')
  await main.act('First answer', 'Regenerate')
  await see(main.row('Second answer'), '2 / 2')
  await main.act('Second answer', 'Previous version')
  await see(main.row('First answer'), '1 / 2')

  await main.act('Original question', 'Edit')
  await main.area.getByLabel('Edit message').fill('Better question')
  await main.area.getByLabel('Edit message').press('Control+Enter')
  await see(main.row('Better question'), '2 / 2')
  await main.act('Third answer', 'Delete')
  await button(dialog, 'Delete').click()
  await see(main.area, 'Deleted message')
  expect(await service.call('search', { query: 'Third' })).toEqual([])
})

test('a broken stream keeps its text and can be retried, and Escape stops a reply', async () => {
  const { main, server } = await startApp()
  server.enqueue({ text: 'Half of it', ending: 'broken' }, 'All of it', {
    text: 'On and on',
    ending: 'stalled',
  })
  await main.send('Go')
  await see(main.row('Half of it'), 'The connection broke')
  await button(main.area, 'Retry').click()
  await see(main.area, 'All of it')
  await main.send('More')
  await see(main.area, 'On and on')
  await main.box.press('Escape')
  await see(main.row('On and on'), 'Stopped.')
})

test('a refused key names the cause and leads to the settings', async () => {
  const { main, server, dialog } = await startApp()
  server.options.key = 'changed'
  await main.send('Hello')
  await see(main.area, 'refused the API key')
  await button(main.area, 'Open Settings').click()
  await see(dialog, 'Providers')
})

test('conversations stream side by side, and each keeps its draft over a reload', async () => {
  const { page, main, server } = await startApp()
  const held = heldReply('Slow answer')
  server.enqueue(held.reply, 'Quick answer')
  await main.send('Slow question')
  await see(page.getByRole('navigation'), 'Slow question')
  await main.box.fill('A draft')
  await button(page.getByRole('navigation'), 'New conversation').click()
  await see(main.area, 'What is on your mind?')
  await main.send('Quick question')
  await see(main.area, 'Quick answer')
  await page.reload()
  await button(page, 'Slow question Busy').click()
  held.release()
  await see(main.area, 'Slow answer')
  expect(await main.box.inputValue()).toBe('A draft')
})

test('an unsent edit survives a visit to another conversation and a closed window, until it is sent', async () => {
  const { page, main, service, conversationId, addConversation, openWindow } = await startApp({
    messages: transcript(1),
  })
  const stored = async () => (await service.call('open', { conversationId })).state.edits
  await main.act('Question 0', 'Edit')
  await main.area.getByLabel('Edit message').fill('A better question')
  await addConversation('Other', [{ role: 'user', content: 'Elsewhere' }])
  await button(page, 'Other').click()
  await see(main.area, 'Elsewhere')
  await button(page, 'Lockers').click()
  await expect.poll(stored).toMatchObject([{ text: 'A better question' }])
  await page.close()

  const again = chatIn((await openWindow()).getByRole('main'))
  await again.area.getByLabel('Edit message').press('Control+Enter')
  await see(again.row('A better question'), '2 / 2')
  await expect.poll(stored).toEqual([])
})

test('Enter from an input method does not send', async () => {
  const { page, main, server } = await startApp()
  const session = await page.context().newCDPSession(page)
  await main.box.focus()
  await session.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 })
  await session.send('Input.dispatchKeyEvent', {
    type: 'rawKeyDown',
    key: 'Enter',
    windowsVirtualKeyCode: 229,
  })
  await session.send('Input.insertText', { text: '日本' })
  await main.box.press('Enter')
  await see(main.area, 'Reply 1.')
  expect(server.requests[0].messages.at(-1)?.content).toMatch(/^\[Today is .+\]\s+日本$/)
})

test('markup in a reply, a tool result or a title runs nothing and loads nothing', async () => {
  const hostile = '<img src="/pixel" onerror="alert(1)"><script>alert(2)</script>'
  const markdown = `${hostile}\n\n![x](/pixel) ![y](https://example.invalid/p.png) [z](javascript:alert(3)) $\\href{javascript:alert(4)}{m}\\includegraphics{/pixel}$ $x$`
  const { page, main, addConversation } = await startApp()
  await addConversation(hostile, [
    { role: 'user', content: hostile },
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id: 'c', type: 'function', function: { name: 'get', arguments: '{}' } }],
    },
    { role: 'tool', tool_call_id: 'c', content: hostile },
    { role: 'assistant', content: markdown },
  ])
  await button(page, hostile).click()
  await main.area.getByText('Result from').click()
  await see(main.row('Result from'), hostile)
  await main.area.locator('math').first().waitFor()
  expect(await page.locator('#root :is(img, script, mglyph, [href^="javascript"])').count()).toBe(0)
  expect(await page.getByRole('heading', { level: 1 }).innerText()).toBe(hostile)
})
