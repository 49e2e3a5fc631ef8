import { readFile } from 'node:fs/promises'
import { expect, test } from 'vitest'
import { pdf } from '../transfer/samples.ts'
import { button, expectAccessible, file, see, startApp, transcript } from './app.ts'

test('files are attached by picker and drop, outlast a reload, and reach the model', async () => {
  const { page, main, server } = await startApp()
  const picture = await page.screenshot({ clip: { x: 0, y: 0, width: 64, height: 64 } })
  const choosing = page.waitForEvent('filechooser')
  await button(page, 'Attach files').click()
  await (
    await choosing
  ).setFiles([
    file('shot.png', picture),
    file('unwanted.txt', 'Not this'),
    file('lease.pdf', pdf(['The rent is due in May.'])),
    file('sum.ts', 'const sum = 1 + 2'),
  ])
  await button(page, 'Remove unwanted.txt').click()
  const dataTransfer = await page.evaluateHandle(() => {
    const data = new DataTransfer()
    data.items.add(new File(['The gate opens at nine.'], 'notes.md'))
    return data
  })
  await main.box.dispatchEvent('drop', { dataTransfer })
  await button(page, 'Remove notes.md').waitFor()
  await expect.poll(() => button(page, /^Remove /).count()).toBe(4)
  await page.reload()
  await button(page, 'Remove shot.png').waitFor()
  await main.send('See these')
  await see(main.area, 'Reply 1.')
  await main.row('See these').getByAltText('shot.png').waitFor()
  for (const text of ['The gate opens at nine.', 'The rent is due in May.', 'const sum = 1 + 2'])
    expect(server.requests[0].text).toContain(text)
  expect(server.requests[0].text).not.toContain('Not this')
  expect(JSON.stringify(server.requests[0].messages)).toContain('data:image/png')
  await page.reload()
  await see(main.area, 'Reply 1.')
  expect(await button(page, /^Remove /).count()).toBe(0)
})

test('an image is pasted, and the user is told when the server will not look at it', async () => {
  const { page, main, server } = await startApp()
  await page.evaluate(async () => {
    const canvas = new OffscreenCanvas(64, 64)
    canvas.getContext('2d')
    await navigator.clipboard.write([new ClipboardItem({ 'image/png': await canvas.convertToBlob() })])
  })
  await main.box.press('Control+v')
  await button(page, 'Remove image.png').waitFor()
  server.enqueue(
    { error: { status: 400, message: 'This model does not support image input.' } },
    'I see nothing.',
  )
  await main.send('What is this?')
  await see(main.area, 'I see nothing.')
  await see(main.area, 'The server refused an image')

  await main.idle()
  server.enqueue('Now I see it.')
  await main.send('And now?')
  await see(main.area, 'Now I see it.')
  expect(await main.area.getByText('The server refused an image').count()).toBe(0)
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

test('an attachment is opened and saved as it was given, and every refused file is named', async () => {
  const { page, main, dialog } = await startApp()
  const lease = pdf(['The rent is due in May.'])
  const picture = await page.screenshot()
  await main.area
    .locator('input[type=file]')
    .setInputFiles([
      file('empty.txt', ''),
      file('lease.pdf', lease),
      file('tool.exe', Buffer.from([0x4d, 0x5a, 0, 0])),
      file('shot.png', picture),
      file('log.txt', `${'A line of the log.\n'.repeat(6000)}The last line.`),
    ])
  await see(main.area, /empty\.txt is empty.*tool\.exe cannot be attached/)
  await button(page, /^log\.txt/).click()
  await button(dialog, 'Show more').click()
  await see(dialog, 'The last line.')
  await page.keyboard.press('Escape')
  await button(page, 'Remove log.txt').click()
  await main.send('See these')
  await see(main.area, 'Reply 1.')

  await button(page, /^lease\.pdf/).click()
  await see(dialog, 'The rent is due in May.')
  await expectAccessible(page)
  const downloading = page.waitForEvent('download')
  await button(dialog, 'Save file').click()
  const download = await downloading
  expect([download.suggestedFilename(), await readFile(await download.path())]).toEqual(['lease.pdf', lease])
  await page.keyboard.press('Escape')

  await button(page, /^shot\.png/).click()
  await expect
    .poll(async () => (await dialog.getByAltText('shot.png').boundingBox())?.width)
    .toBeGreaterThan(800)
})
