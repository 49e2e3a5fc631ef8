import { homedir } from 'node:os'
import type { Browser } from 'playwright-core'
import { countersOf, launchChromium } from '../harness/browser.ts'
import { buildOnce } from '../harness/build.ts'
import { Corpus } from '../harness/corpus.ts'
import { atMost, type Bench, figure, interleave, type Measure } from '../harness/measure.ts'
import { compareSizes, type Timings } from '../harness/stopwatch.ts'
import { copyOfStored, newFolder, prepareStored } from '../harness/stored.ts'
import {
  timeAttachment,
  timeConversation,
  timeProject,
  timeRestore,
  timeWorks,
  type Trial,
} from '../page/actions.ts'
import { NEWEST_REPLY, shown, withApp } from '../page/app.ts'
import { releasedFolder } from '../page/released-folder.ts'

const HOME_VARIABLE = process.platform === 'win32' ? 'USERPROFILE' : 'HOME'

function firstPaint(bench: Bench, browser: Browser, size: number): Promise<number[]> {
  return withApp(bench, browser, copyOfStored(bench, 'Pleat', size), async ({ page, url }) => {
    await page.goto(url, { waitUntil: 'commit' })
    const paintMs = await shown(page, '.pleat-row[data-role=assistant]')
    await page.waitForTimeout(300)
    return [paintMs, await (await countersOf(page)).heapMb()]
  })
}

async function timeActions(bench: Bench, browser: Browser, size: number): Promise<Timings> {
  const timings: Timings = {}
  const corpus = new Corpus(bench.data, 0.9)
  const inApp = <Output>(dataDir: string, work: (trial: Trial) => Promise<Output>): Promise<Output> =>
    withApp(bench, browser, dataDir, async (app) => {
      await app.page.goto(app.url)
      return work({ ...app, timings, corpus, folder: newFolder(bench) })
    })

  const backup = await inApp(copyOfStored(bench, 'Pleat', size), timeConversation)
  await inApp(newFolder(bench), (trial) => timeRestore(trial, backup))
  await inApp(newFolder(bench), async (trial) => {
    await timeProject(trial, size / 10)
    await timeWorks(trial, size / 100)
    await timeAttachment(trial, size / 10)
  })
  await withApp(bench, browser, releasedFolder(bench, size), async ({ page, url, startMs }) => {
    await page.goto(url, { waitUntil: 'commit' })
    const ms = startMs + (await shown(page, NEWEST_REPLY))
    timings['First start on a folder of 0.1.0'] = { ms, blockMs: 0, linear: true }
  })
  return timings
}

export const measure: Measure = async (bench) => {
  const [small, usual, large] = [bench.sizes[0], bench.sizes[3] / 10, bench.sizes[3]]
  buildOnce()
  await prepareStored(bench, ['Pleat'], [small, usual, large])
  const browser = await launchChromium()
  // The app writes a backup to the user's home.
  const home = homedir()
  process.env[HOME_VARIABLE] = bench.scratch
  try {
    await firstPaint(bench, browser, small)
    const sizes = { [`${figure(small)} messages`]: small, [`${figure(large)} messages`]: large }
    const rows = await interleave(bench.rounds, Object.keys(sizes), (name) =>
      firstPaint(bench, browser, sizes[name]!),
    )
    const [few = [], many = []] = Object.values(rows)
    const actions = (size: number): Promise<Timings> => timeActions(bench, browser, size)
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
    process.env[HOME_VARIABLE] = home
    await browser.close()
  }
}
