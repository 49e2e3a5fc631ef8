import { readFile } from 'node:fs/promises'
import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { chatGpt, claude, FORKED, zip } from '../transfer/samples.ts'
import { button, expectAccessible, file, see, startApp, transcript } from './app.ts'

const pick = (page: Page, name: string, content: string | Buffer) =>
  page.getByRole('dialog').locator('input[type=file]').setInputFiles(file(name, content))

async function exported(page: Page, format: RegExp) {
  await button(page, 'Conversation menu').click()
  await page.getByRole('menuitem', { name: 'Export' }).click()
  const download = page.waitForEvent('download')
  await button(page.getByRole('dialog'), format).click()
  return readFile(await (await download).path(), 'utf8')
}

test('an import reports what it did, names a bad file and makes no duplicates; the exports are whole', async () => {
  const { page, main, dialog } = await startApp({ messages: false })
  const messages = transcript(80)
  await button(page, 'Import').click()
  await pick(page, 'broken.json', '[{"role":')
  await see(dialog, 'Nothing was imported')
  await pick(page, 'chat.json', JSON.stringify(messages))
  await see(dialog, 'Imported 1 conversation with 160 messages')
  await pick(page, 'again.json', JSON.stringify(messages))
  await see(dialog, 'Already here: 1 conversation')
  await expectAccessible(page)
  await button(dialog, 'Open').click()
  await main.act('Answer 79.', 'Pin message or selection')
  await button(page, 'Compact').click()
  await see(main.area, 'Compacted')

  expect(JSON.parse(await exported(page, /^Messages/))).toMatchObject(messages)
  const markdown = await exported(page, /^Markdown/)
  expect(messages.filter(({ content }) => !markdown.includes(content))).toEqual([])

  const archive = await exported(page, /^Archive/)
  const other = await startApp({ messages: false })
  await button(other.page, 'Import').click()
  await pick(other.page, 'saved.json', archive)
  await button(other.dialog, 'Open').click()
  await see(other.main.row('Answer 79.'), 'Pinned')
  await other.main.row('Compacted').locator('summary').click()
  await button(other.main.area, 'Undo').waitFor()
})

test('ChatGPT and Claude exports are told apart by content, keep their branches, and count what is left out', async () => {
  const { page, main, dialog } = await startApp({ messages: false })
  await button(page, /^Bring your history/).click()
  await pick(page, 'one.json', JSON.stringify([claude([...FORKED, ['e', 'r2', 'user', '']])]))
  await see(dialog, 'Imported 1 conversation')
  await see(dialog, /Left out: .*empty message/)
  const shards = {
    'conversations-000.json': [chatGpt(FORKED)],
    'conversations-001.json': [chatGpt(FORKED.slice(0, 2), { id: 'other', title: 'Second shard' })],
  }
  await pick(page, 'two.zip', zip(shards))
  await see(dialog, 'Imported 2 conversations')
  await page.keyboard.press('Escape')

  for (const title of ['From Claude', 'From ChatGPT']) {
    await button(page, title).click()
    await page.getByRole('heading', { name: title }).waitFor()
    await main.act('Edited follow-up', 'Previous version')
    await see(main.row('Follow-up'), '1 / 2')
  }
})

test('a large import shows its progress, first of the upload and then of the reading', async () => {
  // A pause part of the way through, so that even the fastest machine has something to report.
  function countTokens(text: string) {
    if (text.startsWith('Parcel 100 ')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150)
    return Math.ceil(text.length / 4)
  }
  const { page, dialog } = await startApp({ messages: false, options: { countTokens } })
  const conversations = Array.from({ length: 1200 }, (_, index) =>
    claude([['q', null, 'user', `Parcel ${index} travels by train. `.repeat(150)]], { uuid: `c${index}` }),
  )
  await button(page, 'Import').click()
  const shown = await dialog.evaluateHandle((element) => {
    const seen: { label: string; done: number }[] = []
    new MutationObserver(() => {
      const bar = element.querySelector('progress')
      if (bar) seen.push({ label: bar.labels[0].textContent, done: bar.value })
    }).observe(element, { subtree: true, childList: true, attributes: true })
    return seen
  })
  await pick(page, 'large.json', JSON.stringify(conversations))
  await see(dialog, 'Imported 1,200 conversations')
  expect(await dialog.getByRole('progressbar').count()).toBe(0)

  const steps = await shown.jsonValue()
  for (const phase of [/^Opening the file/, /^Importing… \d+ conversations? so far/]) {
    const shares = steps.filter(({ label }) => phase.test(label)).map(({ done }) => done)
    expect(shares).toEqual(shares.toSorted((a, b) => a - b))
    expect(shares.filter((done) => done > 0 && done < 1)).not.toEqual([])
  }
})

test('files chosen together are one import, and a failure shows even after the dialog was closed', async () => {
  const { page, dialog, service } = await startApp({ messages: false })
  const good = file('conversations.json', JSON.stringify([chatGpt(FORKED)]))
  await button(page, 'Import').click()
  // Choosing and closing in one step, so that the import cannot end first.
  await dialog.evaluate((element) =>
    element.addEventListener('change', () =>
      element.querySelector<HTMLElement>('[aria-label=Close]')!.click(),
    ),
  )
  await dialog.locator('input[type=file]').setInputFiles([good, file('broken.json', '[{"role":')])
  await see(page, /Nothing was imported\. broken\.json/)
  expect((await service.call('listConversations', {})).conversations).toEqual([])
})

test("an export's companion files are passed over by name", async () => {
  const { page, dialog } = await startApp({ messages: false })
  await button(page, 'Import').click()
  await dialog
    .locator('input[type=file]')
    .setInputFiles([
      file('chat.html', '<html>'),
      file('conversations.json', JSON.stringify([chatGpt(FORKED)])),
    ])
  await see(dialog, 'Imported 1 conversation with 7 messages.')
  await see(dialog, 'Passed over: chat.html.')
})
