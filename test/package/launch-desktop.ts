import { mkdir, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { vi } from 'vitest'
import type { fakeElectron } from '../app/fake-electron.ts'

/** Evaluates a built main script with the fake as its `electron`. Only then does the app become ready. */
export async function launch(main: string, electron: ReturnType<typeof fakeElectron>) {
  const folder = join(main, '../node_modules/electron')
  await mkdir(folder, { recursive: true })
  await writeFile(join(folder, 'package.json'), '{ "type": "module", "exports": "./index.js" }')
  await writeFile(
    join(folder, 'index.js'),
    `export const { ${Object.keys(electron.module).join()} } = fakeElectron`,
  )
  vi.stubGlobal('fakeElectron', electron.module)
  // Unlike import(), it refuses a top-level await, which would hang the real app.
  createRequire(main)(main)
  electron.becomeReady()
}
