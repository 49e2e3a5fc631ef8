import { resolve } from 'node:path'
import envPaths from 'env-paths'

/** The folder that the Pleat app and command line share: `PLEAT_DATA`, or this system's place for app data. */
export function defaultDataDir(): string {
  return resolve(process.env.PLEAT_DATA || envPaths('pleat', { suffix: '' }).data)
}
