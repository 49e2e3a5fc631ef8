import { execSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
/** The folder of a built Pleat 0.1.0, for the measures that compare with it or migrate its data. */
export const RELEASED = process.env.PLEAT_RELEASED

let isBuilt = false

/** The command line and the page are timed as users get them. */
export function buildOnce(): void {
  if (!isBuilt) execSync('npm run build', { cwd: ROOT, stdio: ['ignore', 'ignore', 'inherit'] })
  isBuilt = true
}
