import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { importJson } from '../engines/pleat.ts'
import type { Corpus } from '../harness/corpus.ts'
import { chatGptConversation } from '../harness/exports.ts'
import type { Stopwatch } from '../harness/stopwatch.ts'
import { type App, click, NEWEST_REPLY, shown, typeMessage } from './app.ts'

const LINEAR = true

/** What a series of actions needs besides the app. `folder` is for files of its own. */
export interface Trial extends App {
  watch: Stopwatch
  corpus: Corpus
  folder: string
}

/** Times an action until the page shows `selector` with `text`. */
function timerOf({ page, watch }: Trial, linear = false) {
  return (name: string, act: () => Promise<unknown>, selector: string, text?: string): Promise<number> =>
    watch.time(name, () => act().then(() => shown(page, selector, text)), linear)
}

/** What users do with one long conversation. It returns the path of a backup. */
export async function timeConversation(trial: Trial): Promise<string> {
  const { page, watch } = trial
  const [time, timeLinear] = [timerOf(trial), timerOf(trial, LINEAR)]
  const press = (key: string) => () => page.keyboard.press(key)
  const composer = page.getByLabel('Message', { exact: true }).first()
  await shown(page, NEWEST_REPLY)

  await watch.time(
    'Send, until the reply shows',
    await typeMessage(page, 'What did we say about the pottery workshop?'),
  )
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
  await time('Search', () => page.keyboard.type('pottery'), '[aria-busy=false] .hit')
  await time('Jump to a hit', () => click(page.locator('.hit')), '[data-revealed]')
  await page.keyboard.press('ControlOrMeta+f')
  await shown(page, '.pleat-find input:focus')
  await timeLinear(
    'Find in the conversation',
    () => page.keyboard.type('workshop'),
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
  const { page, service, watch, corpus, folder } = trial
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
  const ask = (at: number): Promise<() => Promise<unknown>> =>
    typeMessage(page, `What did we say about ${texts[at]!.slice(0, 50)}?`)
  await watch.time('Project: first turn that recalls', await ask(7), LINEAR)
  await shown(page, NEWEST_REPLY, 'Recalled')
  await watch.time('Project: next turn', await ask(70))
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
  const { page, watch, corpus, folder } = trial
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
  await watch.time('Attachment: send, until the reply shows', await typeMessage(page, 'Sum this up.'), LINEAR)
}
