import { expect, test } from 'vitest'
import { summaryOf } from '../mocks/model-server.ts'
import { button, expectAccessible, focusIn, see, startApp, transcript } from './app.ts'

const RICH =
  '### Plan\n\n- [a link](https://example.com)\n\n```js\nconst a = "b" // c\n```\n\n| x |\n|---|\n| $y$ |'

test.each([
  ['light', 1280, 800],
  ['dark', 800, 600],
] as const)(
  'axe finds no violation, and nothing overflows: %s at %i by %i',
  async (colorScheme, width, height) => {
    const { page, main, side, inspector, dialog } = await startApp({
      messages: false,
      model: { reply: ({ text }) => summaryOf(text) ?? RICH },
      colorScheme,
      viewport: { width, height },
    })
    async function check() {
      await expectAccessible(page)
      expect(await page.locator('#root').evaluate((root) => [root.scrollWidth, root.scrollHeight])).toEqual([
        width,
        height,
      ])
    }
    await check()
    await button(page, /^Try the sample/).click()
    await button(page, 'Compact').click()
    await main.row('Compacted').locator('summary').first().click()
    await see(page, 'Left out')
    await check()
    await main.send('What was the booking reference?')
    await main.area.locator('.hljs-keyword').waitFor()
    await main.idle()
    await button(page, 'Inspector').click()
    for (const [name, text] of [
      ['Request', 'Exact request'],
      ['Summary', 'Edit summary'],
      ['Pins', 'A pin stays'],
      ['Works', 'its newest version'],
    ]) {
      await inspector.getByRole('tab', { name }).click()
      await see(inspector, text)
      await check()
    }
    await main.send('/side Why?')
    await see(side.area, 'Plan')
    await check()
    await button(page, 'Conversation menu').click()
    await check()
    await page.keyboard.press('Escape')

    await page.keyboard.press('Control+,')
    for (const name of ['Providers', 'Models', 'Tools', 'Appearance']) {
      await dialog.getByRole('tab', { name }).click()
      await check()
    }
    await page.keyboard.press('Escape')
    await page.keyboard.press('Control+k')
    await page.keyboard.type('ramp')
    await see(dialog, 'Messages')
    await check()
  },
)

test('the keyboard alone sends, pins, compacts, changes the theme and starts a conversation', async () => {
  const { page, main, dialog, inspector } = await startApp({
    messages: transcript(30),
    model: { window: 4096 },
  })
  const { keyboard } = page
  const focused = focusIn(page)
  async function tabTo(name, key = 'Tab') {
    for (let presses = 0; !(await focused()).startsWith(name); presses++) {
      expect(presses, `Tab never reached ${name}`).toBeLessThan(20)
      await keyboard.press(key)
    }
  }

  await keyboard.type('Hello\n')
  await see(main.area, 'Reply 1.')
  await main.idle()
  await tabTo('Messages.', 'Shift+Tab')
  await keyboard.press('ArrowUp')
  await expect.poll(focused).toBe('Assistant')
  await keyboard.press('ArrowUp')
  await expect.poll(focused).toBe('You')
  await tabTo('Edit')
  await keyboard.press('Enter')
  await keyboard.type(' there')
  expect(await main.area.getByLabel('Edit message').inputValue()).toBe('Hello there')
  await keyboard.press('Escape')
  expect(await focused()).toBe('You')
  await tabTo('Pin message')
  await keyboard.press('Enter')
  await see(main.row('Hello'), 'Pinned')
  await tabTo('Regenerate')
  await keyboard.press('Enter')
  await see(main.row('Reply 2.'), '2 / 2')
  await main.idle()
  await tabTo('Previous version')
  await keyboard.press('Enter')
  await see(main.row('Reply 1.'), '1 / 2')
  await expect.poll(focused).toBe('Assistant')

  await keyboard.press('Shift+Escape')
  await expect.poll(focused).toBe('Message')
  await keyboard.press('Control+.')
  await keyboard.type('codes\n')
  await dialog.waitFor({ state: 'hidden' })
  await expect.poll(focused).toBe('Message')
  await keyboard.press('Control+i')
  await see(inspector, 'Exact request')

  await keyboard.press('Control+k')
  await keyboard.type('settings\n')
  await dialog.getByRole('tablist').waitFor()
  await tabTo('Providers')
  await keyboard.press('ArrowLeft')
  for (const key of ['Tab', 'Tab', 'ArrowDown', 'ArrowDown', 'Escape']) await keyboard.press(key)
  expect(await page.evaluate(() => getComputedStyle(document.body).colorScheme)).toBe('dark')

  await keyboard.press('Control+Shift+o')
  await see(page, 'What is on your mind?')
  await keyboard.press('Control+Alt+ArrowDown')
  await page.getByRole('heading', { name: 'Lockers' }).waitFor()
})

test('typing reaches the message box from anywhere, and shortcuts work in any layout', async () => {
  const { page, main, dialog } = await startApp()
  await page.keyboard.press('Control+f')
  await page.evaluate(() => new Promise(requestAnimationFrame))
  await main.send('One')
  await see(main.area, 'Reply 1.')
  expect(await page.getByRole('search').count()).toBe(0)
  await main.area.getByText('Reply 1.').click()
  await page.keyboard.type('And two')
  expect(await main.box.inputValue()).toBe('And two')

  await main.box.dispatchEvent('keydown', { key: 'л', code: 'KeyK', ctrlKey: true })
  await see(dialog, 'Search and commands')
  await page.keyboard.press('Escape')
  await main.box.dispatchEvent('keydown', { key: ';', code: 'Comma', ctrlKey: true, shiftKey: true })
  await see(page, 'Ask something on the side')
})
