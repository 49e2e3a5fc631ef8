import { expect, test } from 'vitest'
import { button, see, startApp, transcript } from './app.ts'

const gapToEnd = (scroller) =>
  scroller.evaluate((element) => element.scrollHeight - element.scrollTop - element.clientHeight)

test('the thread follows a reply until the user scrolls away', async () => {
  const { page, main } = await startApp({
    messages: transcript(10),
    model: { reply: { text: 'Line\n\n', ending: 'endless', chunkDelayMs: 20 } },
  })
  await main.send('Go on')
  await expect.poll(() => main.area.getByText('Line').count()).toBeGreaterThan(40)
  await expect.poll(() => gapToEnd(main.scroller)).toBeLessThan(2)
  const pointerEvents = await main.row('Line').evaluate((row) => getComputedStyle(row).pointerEvents)
  expect(pointerEvents, 'A reply can be clicked while it scrolls').toBe('auto')
  await main.scroller.hover()
  await page.mouse.wheel(0, -200)
  await expect.poll(() => gapToEnd(main.scroller)).toBeGreaterThan(800)
  await button(page, 'Go to the latest message').click()
  await button(page, 'Stop').click()
  await main.idle()
  await expect.poll(() => gapToEnd(main.scroller)).toBeLessThan(2)
})

test('faults 14 and 26: search reaches a folded message, which stays put through a compaction, a reply and a reconnect', async () => {
  const { page, main, service, conversationId, dialog, stopHost, restartHost } = await startApp({
    messages: transcript(1000),
  })
  await service.call('compact', { conversationId, quick: true, upToSeq: 1500 })
  await button(page, 'New conversation').click()
  await see(page, 'What is on your mind?')
  await page.keyboard.press('Control+k')
  await page.keyboard.type('locker300')
  await dialog.getByRole('option', { name: /Question 300:/, selected: true }).waitFor()
  await page.keyboard.press('Enter')
  const row = main.row('Question 300:')
  await see(row, 'Folded')
  await main.area.locator('article:focus').waitFor()
  await page.waitForTimeout(500)
  const place = await row.boundingBox()
  expect(place?.y).toBeGreaterThan(48)
  expect(place?.y).toBeLessThan(200)

  await service.call('compact', { conversationId, quick: true })
  await service.call('send', { conversationId, text: 'From another window' })
  await service.settled(conversationId)
  await stopHost()
  await see(page, 'Not connected')
  await restartHost()
  await page.getByText('Not connected').waitFor({ state: 'hidden' })
  await page.waitForTimeout(500)
  expect(await row.boundingBox()).toEqual(place)
  expect(await page.getByRole('article').count()).toBeLessThan(40)

  await page.keyboard.press('Home')
  await see(main.area, 'Question 0:')
})

test('after an edit far up, the thread follows the new reply', async () => {
  const { page, main } = await startApp({
    messages: transcript(40),
    model: { reply: { text: 'Line\n\n'.repeat(60), chunkDelayMs: 10 } },
  })
  await main.scroller.press('Home')
  await main.act('Question 1:', 'Edit')
  await page.keyboard.press('Control+Enter')
  await expect.poll(() => main.area.getByText('Line').count()).toBe(60)
  await expect.poll(() => gapToEnd(main.scroller)).toBeLessThan(2)
})

test('the thread shows the end of a reply that was over before its branch was seen, and keeps its place between versions', async () => {
  const { page, main, service, conversationId, stopHost, restartHost } = await startApp({
    messages: transcript(40),
    model: { reply: 'Line\n\n'.repeat(60) },
  })
  await main.scroller.press('Home')
  await see(main.area, 'Question 1:')
  await stopHost()
  await see(page, 'Not connected')
  await service.call('edit', { conversationId, seq: 2, text: 'Edited' })
  await service.settled(conversationId)
  await restartHost()
  await expect.poll(() => main.area.getByText('Line').count()).toBe(60)
  await expect.poll(() => gapToEnd(main.scroller)).toBeLessThan(2)

  await main.scroller.press('Home')
  await main.act('Edited', 'Previous version')
  await main.act('Question 1:', 'Next version')
  await see(main.row('Edited'), '2 / 2')
  expect(await gapToEnd(main.scroller)).toBeGreaterThan(800)
})

test('after the keyboard has moved to a message, a growing reply does not pull the view back to it', async () => {
  const { page, main } = await startApp({
    messages: transcript(10),
    model: { reply: { text: 'Line\n\n', ending: 'endless', chunkDelayMs: 20 } },
  })
  await main.send('Go on')
  await expect.poll(() => main.area.getByText('Line').count()).toBeGreaterThan(40)
  await main.scroller.press('Home')
  await main.area.locator('article:focus', { hasText: 'Question 0' }).waitFor()
  for (let step = 0; step < 20; step++) await page.keyboard.press('ArrowDown')
  await main.area.locator('article:focus', { hasText: 'Go on' }).waitFor()
  const top = async () => (await main.row('Go on').boundingBox())!.y
  const before = await top()
  await main.scroller.hover()
  await page.mouse.wheel(0, 300)
  const lines = await main.area.getByText('Line').count()
  await expect.poll(() => main.area.getByText('Line').count()).toBeGreaterThan(lines + 40)
  expect((await top()) - before).toBeCloseTo(-300, -1)
})

test('scrolling up through pages that are not loaded moves the text by exactly the scroll', async () => {
  const messages = transcript(400).map((message, index) => ({
    ...message,
    content: message.content.repeat(1 + (index % 4)),
  }))
  const { page, main } = await startApp({ messages, model: { window: 1e6 } })
  await see(main.area, 'Answer 399.')
  const moves = await main.scroller.evaluate(async (scroller) => {
    const seen = new Set<number>()
    // Rows are measured over several frames, and over more on a busy machine.
    async function comeToRest() {
      for (let still = 0, last = ''; still < 4;) {
        await new Promise(requestAnimationFrame)
        const now = `${scroller.scrollTop} ${scroller.scrollHeight}`
        still = now === last ? still + 1 : 0
        last = now
      }
    }
    await comeToRest()
    while (!scroller.querySelector('[data-seq="600"]')) {
      const top = scroller.getBoundingClientRect().top
      const row = [...scroller.querySelectorAll('article')].find(
        (each) => each.getBoundingClientRect().top > top,
      )!
      const before = row.getBoundingClientRect().top
      scroller.scrollTop -= 350
      await comeToRest()
      seen.add(Math.round((row.getBoundingClientRect().top - before) / 5) * 5)
    }
    return [...seen]
  })
  expect(moves).toEqual([350])
  await button(page, 'Go to the latest message').waitFor()
})

test('a long list of conversations loads as it is scrolled, and any title can be found', async () => {
  const { page, service } = await startApp()
  for (let index = 0; index < 400; index++)
    await service.call('createConversation', { title: `Chat ${index}` })
  await page.reload()
  await button(page, 'Chat 399').hover()
  await expect
    .poll(async () => {
      await page.mouse.wheel(0, 2000)
      return button(page, 'Chat 0').count()
    })
    .toBe(1)
  expect(await page.getByRole('navigation').getByRole('button').count()).toBeLessThan(80)

  await page.reload()
  await button(page, /^Search/).click()
  await page.keyboard.type('chat 0')
  await page.getByRole('option', { name: 'Chat 0' }).click()
  await page.getByRole('heading', { name: 'Chat 0' }).waitFor()
})
