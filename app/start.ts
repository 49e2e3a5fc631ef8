// `npm start`: the desktop app where Electron can run, and otherwise the same app in a browser.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'

const require = createRequire(import.meta.url)
const root = join(import.meta.dirname, '..')
const flags = process.argv.slice(2)
const DOWNLOAD_MS = 5 * 60_000

/** Runs the desktop app until it is closed, or says why it cannot. */
async function runDesktop(): Promise<string | undefined> {
  if (flags.length > 0) return 'flags are passed to `pleat serve`'
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    return 'there is no display'
  }

  const installer = require.resolve('electron/install.js')
  if (process.stderr.isTTY && !existsSync(join(installer, '../path.txt')))
    console.error('Downloading Electron…')
  // It returns at once when Electron is there already.
  const download = spawnSync(process.execPath, [installer], { encoding: 'utf8', timeout: DOWNLOAD_MS })
  if (download.status !== 0)
    return `Electron could not be downloaded (${causeIn(download.stderr) ?? 'timed out'})`

  // Terminals inside other Electron apps set this, and it would make Electron a plain Node.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined }
  const electron = spawn(require('electron') as string, [join(root, 'out/main.js')], {
    stdio: ['ignore', 'inherit', 'pipe'],
    env,
  })
  let errors = ''
  electron.stderr.on('data', (chunk: Buffer) => (errors += chunk.toString()))
  const stop = (): void => void electron.kill()
  process.once('SIGTERM', stop)
  try {
    // Not 'close': a browser that a link started would hold the pipe open.
    const [status, signal] = await once(electron, 'exit')
    if (status === 0 || electron.killed) return undefined
    return `Electron stopped (${causeIn(errors) ?? signal ?? `status ${status}`})`
  } catch (error) {
    return `Electron could not be started (${(error as Error).message})`
  } finally {
    process.off('SIGTERM', stop)
    electron.stderr.destroy()
  }
}

/** The line of a program's errors that says most, without Chromium's bracketed prefix. */
function causeIn(errors: string): string | undefined {
  const lines = errors.split('\n').filter((line) => line.trim())
  const line = lines.find((candidate) => candidate.includes('FATAL')) ?? lines[0]
  return line?.replace(/^\[.*?\] */, '').trim()
}

const reason = await runDesktop()
if (reason) {
  console.error(`No desktop window: ${reason}.`)
  process.argv = [process.execPath, 'pleat', 'serve', ...flags]
  await import(new URL('../dist/cli/pleat.js', import.meta.url).href)
}
