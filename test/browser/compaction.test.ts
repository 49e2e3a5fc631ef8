import { expect, test } from 'vitest'
import { button, heldReply, see, startApp, transcript } from './app.ts'

const SUMMARY = '- [2026-01-01] They went over the arrangements and agreed that nothing needed to change.'
const model = { window: 4096, reply: SUMMARY }

test('first start: the sample compacts and recalls with no model', async () => {
  const { page, main, inspector } = await startApp({ model: false, messages: false })
  await button(page, /^Try the sample/).click()
  await see(page, 'outgrown its small window')
  await button(page, 'Compact').click()
  await see(main.row('Compacted'), 'Quick summary')
  await button(page, 'Try recall').click()
  await see(inspector.getByLabel('Recalled passages'), 'TL-1184')
  await inspector.getByRole('listitem').filter({ hasText: 'TL-1184' }).getByRole('button').first().click()
  await see(main.row('TL-1184'), 'Folded')

  await main.box.press('Enter')
  await see(main.area, 'No model is connected')
  expect(await main.box.inputValue()).not.toBe('')
})

test('Compact folds, the meter falls, and a reply links to what was recalled for it', async () => {
  const { page, main, server } = await startApp({ model, messages: transcript(30) })
  const used = async () => Number(await page.getByRole('meter').getAttribute('aria-valuenow'))
  const before = await used()
  await main.send('/compact the lockers')
  await see(main.row('Compacted'), 'Model summary')
  expect(server.requests[0].text).toContain('the lockers')
  await expect.poll(used).toBeLessThan(before)

  server.enqueue('It is in the old notes.')
  await main.send('What is the code of locker3?')
  await main
    .row('old notes')
    .getByText(/^Recalled \d/)
    .click()
  await button(main.row('old notes'), 'Message 7').click()
  await see(main.row('Question 3:'), 'Recalled')
  await see(main.row('Question 3:'), 'Folded')
})

test('the loss report pins in one click, and the summary can be edited and undone', async () => {
  const { page, main, inspector } = await startApp({ model, messages: transcript(30) })
  await button(page, 'Compact').click()
  await main.row('Compacted').locator('summary').click()
  await see(main.row('Compacted'), SUMMARY)
  const summaryTop = async () => (await main.area.getByText(SUMMARY).boundingBox())!.y
  await expect.poll(summaryTop).toBeLessThan(400)
  expect(await summaryTop()).toBeGreaterThan(48)
  const pin = button(main.area.getByLabel('Loss report'), /^Pin ZX/).first()
  const code = (await pin.getAttribute('aria-label'))!.replace('Pin ', '')
  await pin.click()
  await button(main.area, `Pin ${code}`).waitFor({ state: 'hidden' })

  await button(page, 'Inspector').click()
  await inspector.getByRole('tab', { name: 'Summary' }).click()
  await button(inspector, 'Edit summary').click()
  await inspector.getByRole('textbox', { name: 'Summary' }).fill('- My own words.')
  await button(inspector, 'Save summary').click()
  await see(main.area, 'Summary edited')
  await inspector.getByRole('tab', { name: 'Request' }).click()
  const request = inspector.getByLabel('Exact request')
  await request.locator('summary').filter({ hasText: /^user/ }).first().click()
  await see(request, '- My own words.')
  await see(request, code)

  await inspector.getByRole('tab', { name: 'Summary' }).click()
  await button(inspector, 'Undo').click()
  await see(main.area, 'Compaction undone')
  await see(inspector, SUMMARY)
  await button(inspector, 'Undo').click()
  await button(inspector, 'Undo').waitFor({ state: 'detached' })
  expect(await inspector.locator(':focus').count()).toBe(1)
})

test('a preview changes nothing until it is applied, and stops at the chosen message', async () => {
  const { main, dialog, service, conversationId } = await startApp({ model, messages: transcript(14) })
  await main.act('Answer 10.', 'Compact up to here')
  await button(dialog, 'Preview').click()
  await see(dialog, SUMMARY)
  expect(await service.call('stats', { conversationId })).toEqual([])
  await button(dialog, 'Apply').click()
  await see(main.row('Answer 10.'), 'Folded')
  await main.row('Question 11:').hover()
  await see(main.row('Question 11:'), 'Word for word')
})

test('a failed compaction offers the quick summary, which the model can redo', async () => {
  const { page, main, server } = await startApp({
    model: { ...model, reply: { error: { status: 400 } } },
    messages: transcript(30),
  })
  await button(page, 'Compact').click()
  await button(page, 'Use the quick summary').click()
  await main.row('Quick summary').locator('summary').click()
  server.options.reply = SUMMARY
  await button(page, /^Redo with the model \(about \d/).click()
  await main.scroller.press('End')
  await see(main.row('Summary redone'), 'Model summary')
})

test('fault 15: stages show, messages queue, and Cancel lets them through with the draft kept', async () => {
  const { page, main, server } = await startApp({ model, messages: transcript(120) })
  server.enqueue(SUMMARY, heldReply('never').reply)
  await button(page, 'Compact').click()
  await see(main.area, /Stage 2 of/)
  for (const text of ['Queued one', 'Queued two', 'Queued three']) await main.send(text)
  await button(main.area.locator('.pleat-queued').filter({ hasText: 'three' }), 'Withdraw').click()
  await button(main.area, 'Cancel').click()
  await see(main.area, 'Compaction cancelled')
  await main.row('Queued two').waitFor()
  expect(
    await main.area
      .getByRole('article')
      .getByText(/^Queued/)
      .allInnerTexts(),
  ).toEqual(['Queued one', 'Queued two'])
  expect(await main.box.inputValue()).toBe('Queued three')
})

test('a selection is pinned word for word, and can be removed', async () => {
  const messages = [
    ...transcript(1),
    { role: 'user', content: 'And?' },
    { role: 'assistant', content: 'Noted.\n\nThe **gate** opens at nine' },
  ]
  const { page, main, inspector } = await startApp({ messages })
  await main.area.getByText('opens at nine').selectText()
  await main.act('opens at nine', 'Pin message or selection')
  await see(main.row('opens at nine'), 'Pinned')
  await button(page, 'Inspector').click()
  await inspector.getByRole('tab', { name: 'Pins (1)' }).click()
  expect(await inspector.locator('.pleat-plain').innerText()).toBe('The **gate** opens at nine')
  await button(inspector, 'Remove pin').click()
  await inspector.getByRole('tab', { name: 'Pins', exact: true }).waitFor()
})

test('B3: a pin that a smaller window has no room for is shown as suspended, until it is removed', async () => {
  const messages = transcript(60).with(0, { role: 'user', content: 'The gate opens at nine. '.repeat(60) })
  const { page, main, dialog, inspector, server, service, conversationId } = await startApp({ messages })
  await service.call('pin', { conversationId, seq: 0 })
  await service.call('compact', { conversationId })
  await button(page, 'Conversation menu').click()
  await page.getByRole('menuitem', { name: 'Title and system prompt' }).click()
  await dialog.getByLabel('Window cap').fill('2048')
  await button(dialog, 'Save').click()
  await dialog.waitFor({ state: 'hidden' })
  await main.send('Hello')
  await see(main.area, '1 pin suspended for lack of room')
  await expect.poll(() => server.requests.at(-1)?.messages.at(-1)?.content).toContain('Hello')
  await main.idle()
  expect(server.requests.at(-1)?.text).not.toContain(messages[0].content.trim())

  await main.scroller.press('Home')
  await see(main.row('The gate opens'), 'Pin suspended')
  await button(page, 'Inspector').click()
  await inspector.getByRole('tab', { name: /^Pins/ }).click()
  await see(inspector, 'Suspended for lack of room')
  await button(inspector, 'Remove pin').click()
  await main.area.getByText('1 pin suspended').waitFor({ state: 'hidden' })
})

test('with automatic compaction off a full context says so; switched on, the chat goes on', async () => {
  const { page, main, inspector } = await startApp({ model, messages: transcript(70) })
  await button(page, 'Inspector').click()
  await inspector.getByRole('tab', { name: 'Summary' }).click()
  await inspector.getByRole('switch').click()
  await inspector.getByRole('switch', { checked: false }).waitFor()
  await main.send('One more')
  await see(main.area, 'automatic compaction is off')
  await inspector.getByRole('switch').click()
  await button(main.area, 'Retry').click()
  await see(main.area, 'Compacted to make room')
})

test('a side conversation streams and compacts beside its parent, and hands back its conclusion', async () => {
  const { page, main, side, server } = await startApp({ model, messages: transcript(30) })
  const held = heldReply('Main answer')
  server.enqueue(held.reply, 'Side answer')
  await main.send('Main question')
  await expect.poll(() => server.requests.length).toBe(1)
  await main.send('/side Side question')
  await see(side.area, 'Side answer')
  expect(server.requests[1].text).toContain('Question 29')
  await button(side.area, 'Compact').click()
  await see(side.area, 'Compacted')
  held.release()
  await see(main.area, 'Main answer')
  expect(await main.area.getByText(/Compacted|Side answer/).count()).toBe(0)

  await button(page, 'Put the last reply in the main message box').click()
  expect(await main.box.inputValue()).toBe('Side answer')
  await button(main.area, 'Side question').click()
  await button(page, 'Make it a full conversation').click()
  await page.getByRole('heading', { name: 'Side question' }).waitFor()
  await button(page.getByRole('navigation'), 'Side question').waitFor()
})

test('a side conversation starts from a message and can be discarded', async () => {
  const { page, main, side, server, dialog } = await startApp({ messages: transcript(3) })
  await main.act('Answer 1.', 'Start a side conversation')
  await side.send('Aside')
  await see(side.area, 'Reply 1.')
  expect(server.requests[0].text).not.toContain('Question 2')
  await button(page, 'Discard the side conversation').click()
  await button(dialog, 'Discard').click()
  await side.area.waitFor({ state: 'hidden' })
  await button(main.area, 'Aside').waitFor({ state: 'hidden' })
})
