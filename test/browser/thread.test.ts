import { expect, test } from 'vitest'
import { button, chatIn, expectAccessible, heldReply, see, startApp, transcript } from './app.ts'

const long = (name) => Array.from({ length: 80 }, (_, line) => `${name} paragraph ${line}.`).join('\n\n')
const inView = async (locator, scroller) => {
  const [{ y }, view] = await Promise.all([locator.boundingBox(), scroller.boundingBox()])
  return y >= view.y && y < view.y + view.height
}

test('deleting a new version leaves the way back to the old one and its later turns', async () => {
  const { main, server, dialog } = await startApp({ messages: transcript(3) })
  server.enqueue('Another answer')
  await main.act('Answer 0.', 'Regenerate')
  await main.act('Another answer', 'Delete')
  await button(dialog, 'Delete').click()
  await main.act('Deleted message', 'Previous version')
  await see(main.area, 'Answer 2.')
})

test('Retry after a failed Regenerate answers that same early question', async () => {
  const { main, server } = await startApp({ messages: transcript(3) })
  server.enqueue({ error: { status: 402 } }, 'Another answer')
  await main.act('Answer 0.', 'Regenerate')
  await button(main.area, 'Retry').click()
  await see(main.row('Another answer'), '2 / 2')
  expect(server.requests.at(-1)?.text).not.toContain('Question 1')
})

test('the wait for a first word shows, and a failure holds the queue', async () => {
  const { main, server } = await startApp()
  const { promise, resolve } = Promise.withResolvers<object>()
  server.enqueue(() => promise, 'First answer', 'Second answer')
  await main.send('First question')
  await main.scroller.getByRole('img', { name: 'Waiting for the reply' }).waitFor()
  await main.send('Second question')
  await see(main.area, 'Queued')
  resolve({ error: { status: 402 } })
  await see(main.area, 'Held')
  await see(main.area, 'lack of credit')
  await button(main.area, 'Retry').click()
  await see(main.area, 'Second answer')
  expect(await main.area.locator('.pleat-body').allInnerTexts()).toEqual([
    'First question',
    'First answer',
    'Second question',
    'Second answer',
  ])
})

test('Cancel in the Compact dialog leaves the reply running and compacts nothing', async () => {
  const { page, main, server, dialog, service, conversationId } = await startApp({ messages: transcript(20) })
  const held = heldReply('The whole reply')
  server.enqueue(held.reply)
  await main.send('Go')
  await button(page, 'Focus and preview').click()
  await button(dialog, 'Compact').click()
  await button(dialog, 'Cancel').click()
  await button(dialog, 'Cancel').waitFor({ state: 'hidden' })
  await button(dialog, 'Close').click()
  held.release()
  await see(main.area, 'The whole reply')
  await main.idle()
  expect(await service.call('stats', { conversationId })).toEqual([])
})

test('a sent draft leaves the box of a second window', async () => {
  const { main, openWindow, service, conversationId } = await startApp()
  await main.box.fill('Typed once')
  await expect
    .poll(async () => (await service.call('open', { conversationId })).state.draft)
    .toBe('Typed once')
  const other = chatIn((await openWindow()).getByRole('main'))
  expect(await other.box.inputValue()).toBe('Typed once')
  await main.box.press('Enter')
  await expect.poll(() => other.box.inputValue()).toBe('')
})

test('another version is shown from its start, and the arrow keys scroll within a long reply', async () => {
  const messages = [...transcript(1).slice(0, 1), { role: 'assistant', content: long('Old') }]
  const { page, main, server } = await startApp({ messages })
  server.enqueue('Short')
  await main.act('Old paragraph', 'Regenerate')
  await main.idle()
  await main.act('Short', 'Previous version')
  await see(main.area, 'Old paragraph 79.')
  expect(await inView(main.area.getByText('Old paragraph 0.'), main.scroller)).toBe(true)

  await main.area.getByText('Old paragraph 60.').click()
  const top = () => main.scroller.evaluate((scroller) => scroller.scrollTop)
  const before = await top()
  await page.keyboard.press('ArrowUp')
  await expect.poll(top).toBeLessThan(before)
  expect(await inView(main.area.getByText('Old paragraph 60.'), main.scroller)).toBe(true)
})

test('a narrow window keeps the list in a drawer and the top bar on the screen, and marks an archived chat', async () => {
  const { page, main, inspector } = await startApp({
    messages: transcript(2),
    viewport: { width: 360, height: 640 },
  })
  expect((await main.area.boundingBox())!.width).toBe(360)
  const menu = button(page, 'Conversation menu')
  const { x, width } = (await menu.boundingBox())!
  expect(x + width).toBeLessThanOrEqual(360)
  await button(page, 'Show or hide the conversation list').click()
  await button(page.getByRole('navigation'), 'Lockers').click()
  await page.getByRole('navigation').waitFor({ state: 'hidden' })

  await main.act('Answer 1.', 'Pin message or selection')
  await button(page, 'Inspector').click()
  await inspector.getByRole('tab', { name: /^Pins/ }).click()
  await button(inspector, 'Message 4').click()
  await inspector.waitFor({ state: 'hidden' })

  await menu.click()
  await page.getByRole('menuitem', { name: 'Archive' }).click()
  await see(main.area, 'This conversation is archived.')
  await expectAccessible(page)
})

test('a box and a stroke are drawn in a formula', async () => {
  const { main } = await startApp({
    messages: [...transcript(1).slice(0, 1), { role: 'assistant', content: '$\\boxed{x} \\cancel{y}$' }],
  })
  await main.area.locator('math').waitFor()
  const styles = await main.area
    .locator('math *')
    .evaluateAll((parts) =>
      parts
        .map((part) => getComputedStyle(part))
        .map(({ borderTopWidth, clipPath }) => ({ borderTopWidth, clipPath })),
    )
  expect(styles.some(({ borderTopWidth }) => borderTopWidth !== '0px')).toBe(true)
  expect(styles.some(({ clipPath }) => clipPath !== 'none')).toBe(true)
})
