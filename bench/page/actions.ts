import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { importJson } from '../engines/pleat.ts'
import type { Corpus } from '../harness/corpus.ts'
import { chatGptConversation } from '../harness/exports.ts'
import type { Timings } from '../harness/stopwatch.ts'
import { type App, click, NEWEST_REPLY, shown } from './app.ts'

const LINEAR = true
/** A pause before each action, as a person makes, so that the last one's aftermath is not timed. */
const SETTLE_MS = 250

/** What a series of actions needs besides the app. `folder` is for files of its own. */
export interface Trial extends App {
  timings: Timings
  corpus: Corpus
  folder: string
}

/** Times an action until the page shows `selector` with `text`. The page's clock, since the service shares this thread. */
function timerOf({ page, timings }: Trial, linear = false) {
  return async (
    name: string,
    act: () => Promise<unknown>,
    selector: string,
    text?: string,
  ): Promise<void> => {
    const end = shown(page, selector, text)
    await page.waitForTimeout(SETTLE_MS)
    const start = await page.evaluate(() => performance.now())
    await act()
    timings[name] = { ms: (await end) - start, blockMs: 0, linear }
  }
}

/** Times a message from Enter until its reply shows. */
async function timeTurn(trial: Trial, name: string, text: string, linear = false): Promise<void> {
  const { page } = trial
  await page.getByLabel('Message', { exact: true }).first().fill(text)
  const seq = await page.evaluate(() => document.querySelector<HTMLElement>('[data-last]')?.dataset.seq)
  await timerOf(trial, linear)(
    name,
    () => page.keyboard.press('Enter'),
    `${NEWEST_REPLY}:not([data-seq="${seq}"])`,
  )
}

/** What users do with one long conversation. It returns the path of a backup. */
export async function timeConversation(trial: Trial): Promise<string> {
  const { page } = trial
  const [time, timeLinear] = [timerOf(trial), timerOf(trial, LINEAR)]
  const press = (key: string) => () => page.keyboard.press(key)
  const composer = page.getByLabel('Message', { exact: true }).first()
  await shown(page, NEWEST_REPLY)

  await timeTurn(trial, 'Send, until the reply shows', 'What did we say about the pottery workshop?')
  await time('Open the inspector', press('ControlOrMeta+i'), 'aside [aria-busy=false]')
  await page.keyboard.press('ControlOrMeta+i')
  await composer.fill('/compact the main points')
  await time('Compact', press('Enter'), '.pleat-row[data-last] .pleat-compaction details')
  await composer.fill('/side And in short?')
  await time('Side conversation, until its reply', press('Enter'), `aside ${NEWEST_REPLY}`)
  await page.getByLabel('Close the side conversation').click()
  // Closing it hands the focus to the message box, a frame later.
  await shown(page, 'main .pleat-composer textarea:focus')
  await page.locator('.pleat-scroller').focus()
  await time('Jump to the first message', press('Home'), '.pleat-row[data-seq="0"][data-role=user]')

  await page.keyboard.press('ControlOrMeta+k')
  await shown(page, '.palette input')
  await time('Search', () => page.keyboard.insertText('pottery'), '[aria-busy=false] .hit')
  await time('Jump to a hit', () => click(page.locator('.hit')), '[data-revealed]')
  await page.keyboard.press('ControlOrMeta+f')
  await shown(page, '.pleat-find input:focus')
  await timeLinear(
    'Find in the conversation',
    () => page.keyboard.insertText('workshop'),
    '.pleat-find [aria-busy=false]',
    ' of ',
  )
  await page.keyboard.press('Escape')

  await page.keyboard.press('Home')
  await click(page.locator('[data-seq="0"] [aria-label=Delete]'))
  await shown(page, 'dialog')
  await timeLinear(
    'Delete a folded message',
    () => click(page.locator('dialog [data-kind=danger]')),
    'body:not(:has(dialog)) [data-role=erased]',
  )

  await page.keyboard.press('ControlOrMeta+,')
  await page.getByRole('tab', { name: 'Backup' }).click()
  await timeLinear(
    'Back up',
    () => click(page.locator('dialog [data-kind=primary]')),
    'dialog [role=status]',
    'Saved',
  )
  return (await page.getByText(/^Saved \d/).innerText()).split(' to ')[1]!
}

export async function timeRestore(trial: Trial, backup: string): Promise<void> {
  const { page } = trial
  await page.getByLabel('Import', { exact: true }).click()
  const choose = (): Promise<void> => page.locator('dialog input').setInputFiles(backup)
  await timerOf(trial, LINEAR)('Restore into an empty folder', choose, 'dialog [role=status]', 'Imported')
}

/** A project of `count` conversations. */
export async function timeProject(trial: Trial, count: number): Promise<void> {
  const { page, service, corpus, folder } = trial
  const [time, timeLinear] = [timerOf(trial), timerOf(trial, LINEAR)]
  const press = (name: string) => () => click(page.locator('main button, dialog button', { hasText: name }))
  const texts = Array.from({ length: count }, () => corpus.take(100))
  await importJson(
    service,
    folder,
    texts.map((text, at) => chatGptConversation(`c${at}`, [text, 'Yes.'], [-1, 0])),
  )
  await service.call('createProject', { name: 'All' })
  const openProject = (): Promise<void> => click(page.locator('nav .nav-item[title=All]'))

  await openProject()
  await timeLinear('Project: list what can be moved in', press('Move in'), '.checklist > label:has(:enabled)')
  await page.locator('.checklist > label input').check()
  await timeLinear(
    'Project: move all in',
    () => page.keyboard.press('Enter'),
    'body:not(:has(dialog)) .project .nav-item',
  )
  await click(page.locator('.project .nav-item'))
  await shown(page, NEWEST_REPLY)
  await time('Project: open its page', openProject, '.project .nav-item')
  await press('New conversation')()
  await shown(page, '.hint')
  const question = (at: number): string => `What did we say about ${texts[at]!.slice(0, 50)}?`
  await timeTurn(trial, 'Project: first turn that recalls', question(7), LINEAR)
  await shown(page, NEWEST_REPLY, 'Recalled')
  await timeTurn(trial, 'Project: next turn', question(70))
}

/** A conversation that wrote `count` programs. */
export async function timeWorks(trial: Trial, count: number): Promise<void> {
  const { page, service, corpus, folder } = trial
  const messages = Array.from({ length: count }, (_, index) => {
    const steps = Array.from(
      { length: 12 },
      (_step, at) => `  log${index}_${at}(${JSON.stringify(corpus.take(40))})`,
    )
    return [
      { role: 'user', content: `Write report${index}.` },
      { role: 'assistant', content: `\`\`\`js\nfunction report${index}() {\n${steps.join('\n')}\n}\n\`\`\`` },
    ]
  }).flat()
  await importJson(service, folder, { title: 'Reports', messages })
  await click(page.locator('nav .nav-item[title=Reports]'))
  await shown(page, 'h1', 'Reports')
  await page.keyboard.press('ControlOrMeta+i')
  await shown(page, 'aside [aria-busy=false]')
  await timerOf(trial, LINEAR)(
    'Works: list',
    () => click(page.locator('[role=tab]:last-child')),
    '.pleat-works li',
  )
  await timerOf(trial)(
    'Works: open one',
    () => click(page.locator('.pleat-works .pleat-link')),
    'dialog .pleat-plain',
  )
  await page.keyboard.press('Escape')
  await page.keyboard.press('ControlOrMeta+i')
}

export async function timeAttachment(trial: Trial, kilobytes: number): Promise<void> {
  const { page, corpus, folder } = trial
  const file = join(folder, 'notes.txt')
  writeFileSync(file, Array.from({ length: kilobytes }, () => corpus.take(1000)).join('\n'))
  await page.keyboard.press('ControlOrMeta+Shift+o')
  await shown(page, '.hint')
  const choose = (): Promise<void> => page.locator('main input[type=file]').setInputFiles(file)
  await timerOf(trial, LINEAR)(
    'Attachment: add',
    choose,
    '.pleat-box:not(:has([role=status])) .pleat-attachment',
  )
  await timeTurn(trial, 'Attachment: send, until the reply shows', 'Sum this up.', LINEAR)
}
