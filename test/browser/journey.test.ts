import { expect, test } from 'vitest'
import { backUp, button, focusIn, see, startApp, transcript } from './app.ts'

const rules = (fee) =>
  [
    '# Allotment rules',
    `## Fees\n\nThe yearly fee is £${fee}, due on 1 March. Late payers get one reminder and lose the plot after six weeks.`,
    '## Water\n\nHoses may be used before nine in the morning. Sprinklers are banned, and every shed needs a water butt.',
    '## Sheds\n\nA shed may cover at most six square metres and must stand one metre from the path. Glass is not allowed.',
    '## Bonfires\n\nBonfires are allowed from November to February, after dusk, and must never be left alone.',
  ].join('\n\n')

test('a document is revised over folds, through a side conversation, a deletion, a move and a restored backup', async () => {
  const messages = [
    { role: 'user', content: 'Draft the rules for our allotment society.' },
    { role: 'assistant', content: rules(40) },
    { role: 'user', content: 'The gate code is 7731, by the way.' },
    { role: 'assistant', content: 'Noted.' },
    ...transcript(25),
  ]
  const { page, main, side, dialog, server, service, conversationId } = await startApp({
    messages,
    model: { window: 4096 },
  })
  /** Sends a message and returns the request that it made. */
  async function ask(chat, text: string, reply: string, shown = reply) {
    await service.settled(conversationId)
    server.enqueue(reply)
    await chat.send(text)
    await see(chat.area, shown)
    await chat.idle()
    return server.requests.findLast((request) => request.text.endsWith(text))!.text
  }
  async function fold(count: number) {
    await button(main.area, 'Compact').click()
    await expect.poll(async () => (await service.call('stats', { conversationId })).length).toBe(count)
  }

  await fold(1)
  expect(await ask(main, 'Change the fee in the allotment rules to £55.', rules(55), 'fee is £55')).toContain(
    rules(40),
  )
  await ask(main, 'Anything on the weather?', `Rain. ${'Then some sun. '.repeat(200)}`, 'Rain.')
  await fold(2)

  await page.keyboard.press('Control+;')
  const aside = await ask(side, 'Read me the allotment rules.', 'They have four sections.')
  expect(aside).toContain(rules(55))
  expect(aside).not.toContain(rules(40))
  await button(page, 'Close the side conversation').click()
  await expect.poll(focusIn(page)).toBe('Message')

  await page.keyboard.press('Control+f')
  await page.getByRole('search').getByRole('textbox').fill('gate code')
  await main.act('The gate code is', 'Delete')
  await button(dialog, 'Delete').click()
  await expect.poll(focusIn(page)).toBe('Deleted message')
  await see(page.getByRole('search'), 'No matches')

  await button(page, 'Conversation menu').click()
  await page.getByRole('menuitem', { name: 'Move to a project' }).click()
  await dialog.getByLabel('To a new project').pressSequentially('Garden\n')
  await button(main.area, 'Project Garden').waitFor()
  await expect.poll(focusIn(page)).toBe('Conversation menu')
  await page.keyboard.type('Half a thought')
  await expect
    .poll(async () => (await service.call('open', { conversationId })).state.draft)
    .toBe('Half a thought')

  const backup = await backUp(page)
  expect(await focusIn(page)()).toBe('Back up')

  const restored = await startApp({ model: false, messages: false })
  await button(restored.page, /^Bring your history/).click()
  await restored.dialog.locator('input[type=file]').setInputFiles(backup)
  await button(restored.dialog, 'Open').click()
  await button(restored.main.area, 'Project Garden').waitFor()
  await expect.poll(() => restored.main.box.inputValue()).toBe('Half a thought')
  await button(restored.page, 'Confirm the provider').click()
  await button(restored.dialog, 'Confirm').click()
  await button(restored.dialog, 'Confirm').waitFor({ state: 'hidden' })
  await button(restored.dialog, 'Done').click()
  const later = await ask(restored.main, 'Add the gate code to the allotment rules.', 'Which code is that?')
  expect(later).toContain(rules(55))
  expect(later).not.toContain('7731')
})
