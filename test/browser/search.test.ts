import { expect, test } from 'vitest'
import { button, expectAccessible, see, startApp, transcript } from './app.ts'

const paragraphs = Array.from(
  { length: 200 },
  (_, line) => `Paragraph ${line} says little of any note at all.`,
)

/** The text that is marked as the current match, if it is in the thread's view. */
const markedIn = (page) => () =>
  page.evaluate(() => {
    const [range] = (CSS.highlights.get('pleat-current-match') ?? []) as Iterable<Range>
    const view = document.querySelector('.pleat-scroller')!.getBoundingClientRect()
    const top = range?.getBoundingClientRect().top ?? -1
    return (
      top >= view.top &&
      top < view.bottom &&
      `${range.toString()} in ${range.startContainer.parentElement!.closest('article')!.dataset.seq}`
    )
  })

test('search finds archived titles, says when there is more, and opens a long reply at the marked words', async () => {
  const reply = paragraphs.with(120, 'The gutter leaks.').with(150, 'Call a roofer.').join('\n\n')
  const { page, dialog, service, addConversation } = await startApp({ messages: transcript(60) })
  const conversationId = await addConversation(
    'Old house',
    transcript(1).with(1, { role: 'assistant', content: reply }),
  )
  await service.call('updateConversation', { conversationId, archived: true })
  await page.keyboard.press('Control+k')
  const box = dialog.getByRole('combobox')
  await box.fill('house')
  await dialog.getByRole('option', { name: 'Old house Archived' }).waitFor()

  await box.fill('question')
  await dialog.getByRole('option', { name: 'Show more messages' }).click()
  await expect.poll(() => dialog.locator('.hit').count()).toBe(61)
  expect(await dialog.getByText('Show more messages').count()).toBe(0)

  await box.fill('roofer gutter')
  await expect.poll(() => dialog.locator('.hit').count()).toBe(1)
  await dialog.locator('.hit').click()
  await expect.poll(markedIn(page)).toBe('gutter in 1')
})

test('Ctrl+F steps through folded, unloaded and shortened messages', async () => {
  const messages = transcript(300)
    .with(2, { role: 'user', content: `${paragraphs.join(' ')} Price (3.5)` })
    .with(301, {
      role: 'assistant',
      content: `price (3.5)\n\n${paragraphs.join('\n\n')}\n\nPRICE **(3.5)** or price (3.5)`,
    })
  const { page, main, service, conversationId } = await startApp({ messages })
  await service.call('compact', { conversationId, quick: true })
  await page.keyboard.press('Control+f')
  const find = page.getByRole('search')
  await find.getByRole('textbox').fill('price (3.5)')
  await see(find, '2 of 3')
  await expect.poll(markedIn(page)).toBe('price (3.5) in 301')
  await page.keyboard.press('Shift+Enter')
  await see(find, '1 of 3')
  await expect.poll(markedIn(page)).toBe('Price (3.5) in 2')
  await see(main.row('Price (3.5)'), 'Folded')
  await expectAccessible(page)
  await button(find, 'Previous match').click()
  await see(find, '3 of 3')

  await find.getByRole('textbox').fill('nowhere')
  await see(find, 'No matches')
  await page.keyboard.press('Escape')
  await find.waitFor({ state: 'hidden' })
  expect(await markedIn(page)()).toBe(false)
})
