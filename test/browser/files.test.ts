import { readFile } from 'node:fs/promises'
import { expect, test } from 'vitest'
import { button, see, startApp, transcript } from './app.ts'

const file = (name, content) => ({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(content) })

test('files are attached by picker and drop, and reach the model', async () => {
  const { page, main, server } = await startApp()
  const picture = await page.screenshot({ clip: { x: 0, y: 0, width: 64, height: 64 } })
  const choosing = page.waitForEvent('filechooser')
  await button(page, 'Attach files').click()
  await (await choosing).setFiles([file('shot.png', picture), file('unwanted.txt', 'Not this')])
  await button(page, 'Remove unwanted.txt').click()
  const dataTransfer = await page.evaluateHandle(() => {
    const data = new DataTransfer()
    data.items.add(new File(['The gate opens at nine.'], 'notes.md'))
    return data
  })
  await main.box.dispatchEvent('drop', { dataTransfer })
  await button(page, 'Remove notes.md').waitFor()
  await button(page, 'Remove shot.png').waitFor()
  await main.send('See these')
  await see(main.area, 'Reply 1.')
  await main.row('See these').getByAltText('shot.png').waitFor()
  expect(server.requests[0].text).toContain('The gate opens at nine.')
  expect(server.requests[0].text).not.toContain('Not this')
  expect(JSON.stringify(server.requests[0].messages)).toContain('data:image/png')
})

test('a paste or a message larger than the window becomes an attachment', async () => {
  const { page, main, server } = await startApp({ model: { window: 4096 } })
  const long = transcript(300)
    .map(({ content }) => content)
    .join(' ')
  await page.evaluate((text) => navigator.clipboard.writeText(text), long)
  await main.box.press('Control+v')
  await button(page, 'Remove Pasted text.txt').waitFor()
  expect(await main.box.inputValue()).toBe('')
  await main.send('What is the code of locker150?')
  await see(main.row('Pasted text.txt'), 'Card')
  await expect.poll(() => server.requests.at(-1)?.text).toContain('ZX-1150')
  await main.idle()

  await main.send(long)
  await see(main.area, 'larger than the model can read')
  expect(await main.box.inputValue()).toBe(long)
  await button(page, 'Attach it as a file').click()
  await expect.poll(() => main.box.inputValue()).toBe('')
  await button(page, 'Remove Pasted text.txt').waitFor()
})

test('an import reports what it did, names a bad file and makes no duplicates; the export is whole', async () => {
  const { page, main, dialog } = await startApp({ messages: false })
  const messages = transcript(80)
  const pick = (name, content) => dialog.locator('input[type=file]').setInputFiles(file(name, content))
  await button(page, 'Import').click()
  await pick('broken.json', '[{"role":')
  await see(dialog, 'Nothing was imported')
  await pick('chat.json', JSON.stringify(messages))
  await see(dialog, 'imported 1 conversation with 160 messages')
  await pick('again.json', JSON.stringify(messages))
  await see(dialog, 'Already here: 1 conversation')
  await button(dialog, 'Open').click()
  await button(page, 'Compact').click()
  await see(main.area, 'Compacted')

  await button(page, 'Conversation menu').click()
  await page.getByRole('menuitem', { name: 'Export' }).click()
  const download = page.waitForEvent('download')
  await button(dialog, /^Messages/).click()
  expect(JSON.parse(await readFile(await (await download).path(), 'utf8'))).toMatchObject(messages)
})
