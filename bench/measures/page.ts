import type { Browser, Page } from 'playwright-core'
import { startWebHost } from '../../app/web/web-host.ts'
import { startService } from '../engines/pleat.ts'
import { countersOf, launchChromium } from '../harness/browser.ts'
import { buildOnce } from '../harness/build.ts'
import { Corpus } from '../harness/corpus.ts'
import { atMost, type Bench, figure, interleave, type Measure } from '../harness/measure.ts'
import { compareSizes, Stopwatch, type Timings } from '../harness/stopwatch.ts'
import { copyOfStored, instantModel, prepareStored } from '../harness/stored.ts'

const NEWEST_REPLY = '.pleat-row[data-last][data-role=assistant]'

/** The built app, over the web host, on a stored conversation of `size` messages. */
async function withApp<Output>(
  bench: Bench,
  browser: Browser,
  size: number,
  work: (page: Page, url: string) => Promise<Output>,
): Promise<Output> {
  const service = await startService(
    copyOfStored(bench, 'Pleat', size),
    instantModel(new Corpus(bench.data, 0.7)),
  )
  const host = await startWebHost(service)
  const page = await browser.newPage()
  try {
    return await work(page, host.url)
  } finally {
    await page.close()
    await host.close()
    await service.close()
  }
}

/** Resolves, with the page's clock, in the frame that shows the selector with this text. */
async function shown(page: Page, selector: string, text = ''): Promise<number> {
  const isShown = ([query, words]: string[]): number | false =>
    [...document.querySelectorAll(query!)].some(
      (element) =>
        element.checkVisibility({ visibilityProperty: true }) && element.textContent.includes(words!),
    ) && performance.now()
  return Number(await (await page.waitForFunction(isShown, [selector, text])).jsonValue())
}

async function firstPaint(page: Page, url: string): Promise<number[]> {
  await page.goto(url, { waitUntil: 'commit' })
  const paintMs = await shown(page, '.pleat-row[data-role=assistant]')
  await page.waitForTimeout(300)
  return [paintMs, await (await countersOf(page)).heapMb()]
}

async function timeActions(page: Page, url: string): Promise<Timings> {
  await page.goto(url)
  await shown(page, NEWEST_REPLY)
  const watch = new Stopwatch()
  const press = (name: string, key: string, selector: string, text?: string): Promise<number> =>
    watch.time(name, () => page.keyboard.press(key).then(() => shown(page, selector, text)))
  const composer = page.getByLabel('Message', { exact: true }).first()
  const lastSeq = Number(await page.locator(NEWEST_REPLY).getAttribute('data-seq'))

  await composer.fill('What did we say about the pottery workshop?')
  await press('Send, until the reply shows', 'Enter', `${NEWEST_REPLY}:not([data-seq="${lastSeq}"])`)
  await press('Open the inspector', 'ControlOrMeta+i', 'aside [aria-busy=false]')
  await watch.time(
    'List the works',
    async () => {
      await page.getByRole('tab', { name: 'Works' }).click({ force: true })
      await shown(page, '.pleat-works li')
    },
    true,
  )
  await page.keyboard.press('ControlOrMeta+i')
  await composer.fill('/compact the main points')
  await press('Compact', 'Enter', '.pleat-row[data-last] .pleat-compaction details')
  await composer.fill('/side And in short?')
  await press('Side conversation, until its reply', 'Enter', `aside ${NEWEST_REPLY}`)
  await page.getByLabel('Close the side conversation').click()
  // Closing it hands the focus to the message box, a frame later.
  await shown(page, 'main .pleat-composer textarea:focus')
  await page.locator('.pleat-scroller').focus()
  await press('Jump to the first message', 'Home', '.pleat-row[data-seq="0"][data-role=user]')
  await page.keyboard.press('ControlOrMeta+k')
  await shown(page, '.palette input')
  await watch.time('Search', () => page.keyboard.insertText('pottery').then(() => shown(page, '.hit')))
  await watch.time('Jump to a hit', () =>
    page
      .locator('.hit')
      .first()
      .click({ force: true })
      .then(() => shown(page, '[data-revealed]')),
  )
  await page.keyboard.press('ControlOrMeta+f')
  await shown(page, '.pleat-find input')
  await watch.time(
    'Find in the conversation',
    () => page.keyboard.insertText('workshop').then(() => shown(page, '.pleat-find [role=status]', ' of ')),
    true,
  )
  return watch.timings
}

export const measure: Measure = async (bench) => {
  const [small, usual, large] = [bench.sizes[0], bench.sizes[3] / 10, bench.sizes[3]]
  buildOnce()
  await prepareStored(bench, ['Pleat'], [small, usual, large])
  const browser = await launchChromium()
  try {
    await withApp(bench, browser, small, firstPaint)
    const sizes = { [`${figure(small)} messages`]: small, [`${figure(large)} messages`]: large }
    const rows = await interleave(bench.rounds, Object.keys(sizes), (name) =>
      withApp(bench, browser, sizes[name]!, firstPaint),
    )
    const [few = [], many = []] = Object.values(rows)
    const actions = (size: number): Promise<Timings> => withApp(bench, browser, size, timeActions)
    const wide = compareSizes('In the page', await actions(usual), await actions(large), { blocks: false })
    return {
      tables: [
        { columns: ['Loading the page', 'First messages shown, ms', 'Heap, MB'], rows },
        ...wide.tables,
      ],
      verdicts: [
        atMost('First paint at 100,000 within 1.5x of 100', many[0]! / few[0]!, 1.5),
        atMost('Heap at 100,000 within 1.5x of 100', many[1]! / few[1]!, 1.5),
        ...wide.verdicts,
      ],
    }
  } finally {
    await browser.close()
  }
}
