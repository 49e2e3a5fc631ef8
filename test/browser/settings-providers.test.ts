import { expect, test } from 'vitest'
import { startToolServer } from '../mocks/tool-server.ts'
import { backUp, button, expectAccessible, see, startApp, transcript } from './app.ts'

test("temperature and effort are set beside the picker, and can become the model's defaults", async () => {
  const { page, main, dialog, server } = await startApp()
  await button(page, 'Temperature and effort').click()
  await dialog.getByLabel('Reasoning effort').selectOption('high')
  await dialog.getByLabel('Temperature (0 to 2)').fill('0')
  await dialog.getByLabel('Also make these the defaults').check()
  await expectAccessible(page)
  await button(dialog, 'Save').click()
  await dialog.waitFor({ state: 'hidden' })
  await main.send('Hello')
  await see(main.area, 'Reply 1.')
  expect(server.requests[0].body).toMatchObject({ temperature: 0, reasoning_effort: 'high' })
  await button(page, 'Settings').click()
  await dialog.getByRole('tab', { name: 'Models' }).click()
  expect(await dialog.getByLabel('Reasoning effort').inputValue()).toBe('high')
})

test('the picker asks for a model when its provider is removed', async () => {
  const { page, main, server, service, conversationId } = await startApp()
  const { providerId } = await service.call('saveProvider', {
    presetId: 'custom',
    baseUrl: server.baseUrl,
    modelId: 'private',
  })
  await service.call('updateConversation', { conversationId, model: { providerId, modelId: 'private' } })
  await service.call('removeProvider', { providerId })
  await main.send('Hello')
  await see(main.area, 'no longer set up')
  expect(await page.getByLabel('Model').locator(':checked').innerText()).toContain('private was removed')
  await page.getByLabel('Model').selectOption({ label: 'mock' })
  await main.box.press('Enter')
  await see(main.area, 'Reply 1.')
})

test('a failed tool server is retried and edited', async () => {
  const guard = { token: 'not yet' }
  await using tools = await startToolServer(guard)
  const { page, dialog, service } = await startApp()
  const sums = { url: tools.url, headers: { Authorization: 'Bearer open-sesame' } }
  await service.call('addToolServers', { json: JSON.stringify({ sums }) })
  await button(page, 'Settings').click()
  await dialog.getByRole('tab', { name: 'Tools' }).click()
  await see(dialog, 'held until Pleat stops')
  guard.token = 'open-sesame'
  await button(dialog, 'Retry').click()
  await see(dialog, 'sums__add')
  await button(dialog, 'Edit').click()
  const json = dialog.getByLabel('Settings of sums')
  await json.fill((await json.inputValue()).replace('"sums"', '"maths"'))
  await button(dialog, 'Save').click()
  await see(dialog, 'maths__add')
  await dialog.getByText('sums__add').waitFor({ state: 'hidden' })
})

test('a backup is restored elsewhere, where its provider and tool server wait for a yes and a key', async () => {
  await using tools = await startToolServer()
  const first = await startApp({
    model: false,
    messages: transcript(1),
  })
  first.server.options.key = 'sk-right-key'
  await first.service.call('saveProvider', {
    presetId: 'custom',
    baseUrl: first.server.baseUrl,
    apiKey: 'sk-right-key',
  })
  await first.service.call('addToolServers', { json: JSON.stringify({ sums: { url: tools.url } }) })
  await first.service.call('allowTool', { name: 'sums__add', allowed: true })
  const { page, main, dialog } = await startApp({ model: false, messages: false })
  const backup = await backUp(first.page)

  await button(page, 'Settings').click()
  await dialog.getByRole('tab', { name: 'Backup' }).click()
  await button(dialog, 'Import…').click()
  await dialog.locator('input[type=file]').first().setInputFiles(backup)
  await see(page.getByRole('navigation'), 'Lockers')
  await page.keyboard.press('Escape')
  await button(page.getByRole('navigation'), 'Lockers').click()
  await button(page, 'Confirm the provider').click()
  await button(dialog, 'Confirm').click()
  await dialog.getByRole('tab', { name: 'Tools' }).click()
  await expectAccessible(page)
  await button(dialog, 'Confirm and start').click()
  await see(dialog, 'Run without asking:')
  expect(await dialog.getByLabel('sums__add').isChecked()).toBe(false)
  await page.keyboard.press('Escape')

  await button(page, 'Enter key').click()
  await page.keyboard.type('sk-right-key\n')
  await dialog.waitFor({ state: 'hidden' })
  await main.send('Hello')
  await see(main.area, 'Reply 1.')
})

test('instructions for all conversations reach the model, also when Escape leaves them unsaved', async () => {
  const { page, main, dialog, server } = await startApp()
  await button(page, 'Settings').click()
  await dialog.getByRole('tab', { name: 'Instructions' }).click()
  await dialog.getByLabel('Instructions for all conversations').fill('Use metric units.')
  await button(dialog, 'Save').click()
  await see(dialog, 'Saved.')
  await dialog.getByRole('textbox').fill('Use metric units. Be brief.')
  await page.keyboard.press('Escape')
  await main.send('Hello')
  await see(main.area, 'Reply 1.')
  expect(server.requests[0].messages[0].content).toContain('Use metric units. Be brief.')
})
