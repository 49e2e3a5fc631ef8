import type { Browser, Locator, Page } from 'playwright-core'
import { startWebHost } from '../../app/web/web-host.ts'
import type { Service } from '../../main/index.ts'
import { startService } from '../engines/pleat.ts'
import { Corpus } from '../harness/corpus.ts'
import type { Bench } from '../harness/measure.ts'
import { instantModel } from '../harness/stored.ts'

export const NEWEST_REPLY = '.pleat-row[data-last][data-role=assistant]'

/** The built app over the web host, before its page is loaded. */
export interface App {
  page: Page
  url: string
  service: Service
  /** How long the service took to start. */
  startMs: number
}

export async function withApp<Output>(
  bench: Bench,
  browser: Browser,
  folder: string,
  work: (app: App) => Promise<Output>,
): Promise<Output> {
  const page = await browser.newPage()
  const model = instantModel(new Corpus(bench.data, 0.7))
  const before = performance.now()
  const service = await startService(folder, model)
  const startMs = performance.now() - before
  const host = await startWebHost(service)
  try {
    return await work({ page, url: host.url, service, startMs })
  } finally {
    await page.close()
    await host.close()
    await service.close()
  }
}

/** Resolves, with the page's clock, in the frame that shows the selector with this text. */
export async function shown(page: Page, selector: string, text = ''): Promise<number> {
  const isShown = ([query, words]: string[]): number | false =>
    [...document.querySelectorAll(query!)].some(
      (element) =>
        element.checkVisibility({ visibilityProperty: true }) && element.textContent.includes(words!),
    ) && performance.now()
  return Number(await (await page.waitForFunction(isShown, [selector, text])).jsonValue())
}

/** Clicks with none of Playwright's waits for a steady layout, which would be timed too. */
export function click(target: Locator): Promise<void> {
  return target.first().dispatchEvent('click')
}
