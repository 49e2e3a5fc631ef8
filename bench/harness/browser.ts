import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Browser, chromium, type Page } from 'playwright-core'

export function launchChromium(): Promise<Browser> {
  const executablePath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find((path) => existsSync(path))
  if (!executablePath) throw new Error('This needs chromium, chromium-browser or google-chrome on the PATH.')
  return chromium.launch({ executablePath })
}

/** Chromium's own counters for a page: how long its main thread has worked, and its heap after a collection. */
export async function countersOf(
  page: Page,
): Promise<{ taskMs(): Promise<number>; heapMb(): Promise<number> }> {
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable', { timeDomain: 'threadTicks' })
  const read = async (name: string): Promise<number> =>
    (await session.send('Performance.getMetrics')).metrics.find((metric) => metric.name === name)!.value
  return {
    taskMs: async () => (await read('TaskDuration')) * 1000,
    async heapMb() {
      await session.send('HeapProfiler.collectGarbage')
      return (await read('JSHeapUsedSize')) / 2 ** 20
    },
  }
}
