import { expect, test } from 'vitest'
import { button, expectAccessible, file, see, startApp, transcript } from './app.ts'

const ROOF = [
  { role: 'user', content: 'We decided on slate tiles for the roof, from the Penrhyn quarry.' },
  { role: 'assistant', content: 'Slate it is.' },
]

test('J1, J2: a project is made and filled, and a reply links to what it recalled from another conversation', async () => {
  const { page, main, server, dialog, addConversation } = await startApp({ messages: transcript(2) })
  const sidebar = page.getByRole('navigation')
  await addConversation('House roof', ROOF)
  await addConversation('House paint', transcript(1))
  await button(sidebar, 'New project').click()
  await dialog.getByLabel('Name').fill('Home')
  await button(dialog, 'Create').click()
  await see(main.area, 'goes to whichever provider the asking conversation uses')

  await button(main.area, 'Move in…').click()
  await dialog.getByLabel('Filter by title').fill('house')
  await dialog.getByLabel('All 2 conversations').check()
  await expectAccessible(page)
  await button(dialog, 'Move 2 conversations').click()
  await button(main.area, 'House roof').waitFor()
  await main.area.getByLabel('Instructions').fill('Answer as a builder.')
  await main.area.getByLabel('New pin').fill('The budget is 40,000.')
  await button(main.area, 'Pin').click()
  await main.area.locator('input[type=file]').setInputFiles(file('survey.txt', 'The chimney leans.'))
  await see(main.area, 'survey.txt')
  await expectAccessible(page)

  await button(main.area, 'New conversation').click()
  server.enqueue('You chose slate.')
  await main.send('What did we decide about the roof?')
  await main
    .row('You chose slate.')
    .getByText(/^Recalled \d/)
    .click()
  for (const text of ['Answer as a builder.', 'The budget is 40,000.', 'Penrhyn'])
    expect(server.requests[0].text).toContain(text)
  await see(main.row('You chose slate.'), 'Penrhyn')
  await button(main.row('You chose slate.'), 'House roof').first().click()
  await main.act('Slate it is.', 'Pin to the project')
  await see(main.row('Slate it is.'), 'Project pin')

  await button(main.area, 'Project Home').click()
  await button(main.area, 'Project menu').click()
  await page.getByRole('menuitem', { name: 'Delete' }).click()
  await button(dialog, 'Delete').click()
  await button(sidebar, 'Home').waitFor({ state: 'hidden' })
  await button(sidebar, 'House paint').waitFor()
})

test('a conversation that leaves a project is listed once', async () => {
  const { page, dialog, service, conversationId } = await startApp({ messages: ROOF })
  const sidebar = page.getByRole('navigation')
  const { id: projectId } = await service.call('createProject', { name: 'Home' })
  await service.call('moveConversations', { conversationIds: [conversationId], projectId })
  await sidebar.locator('[data-nested]').hover()
  await button(sidebar, 'Menu for Lockers').click()
  await page.getByRole('menuitem', { name: 'Move' }).click()
  await button(dialog, 'Move').click()
  await button(page, 'Project Home').waitFor({ state: 'hidden' })
  await expect
    .poll(() => sidebar.locator('.entry').allInnerTexts())
    .toEqual(['Projects', 'Home', 'Recent', 'Lockers'])
})

test('a conversation is continued in a new one, which leads back to it', async () => {
  const { page, main, server, dialog } = await startApp({ messages: ROOF })
  await button(page, 'Conversation menu').click()
  await page.getByRole('menuitem', { name: 'Continue' }).click()
  await button(dialog, 'Continue').click()
  await see(main.area, 'What is on your mind?')
  await main.send('Which quarry was it?')
  await expect.poll(() => server.requests.at(-1)?.text).toContain('Penrhyn')
  await button(main.area, 'an earlier conversation').click()
  await see(main.area, 'Slate it is.')
})
