import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect } from 'vitest'
import { root, run } from '../app/run-pleat.ts'
import { temporaryFolder } from '../service/chat.ts'

export const onDisk = (dataDir: string, text: string) =>
  readdirSync(dataDir).some(
    (name) => name.startsWith('pleat.db') && readFileSync(join(dataDir, name)).includes(text),
  )

/** A file that Pleat 0.1.0 wrote. */
export const fixture = (name: string) =>
  gunzipSync(readFileSync(join(root, `test/fixtures/version-1/${name}.gz`)))

export function versionOneFolder() {
  const dataDir = temporaryFolder()
  writeFileSync(join(dataDir, 'pleat.db'), fixture('pleat.db'))
  return dataDir
}

/** Runs a module and parses what it prints. With `fileBytes`, no file can grow past that size, as on a full disk. */
export async function inAnotherProcess(script: string, args: string[], fileBytes?: number) {
  const node = [
    process.execPath,
    '--conditions=pleat-source',
    '--no-warnings',
    '--input-type=module',
    '-e',
    script,
  ]
  const limited = fileBytes === undefined ? [] : ['sh', '-c', `ulimit -f ${fileBytes / 512}; exec "$@"`, 'sh']
  const [command, ...rest] = [...limited, ...node, ...args]
  const { stdout, stderr } = await run(command!, rest, { cwd: root })
  expect(stderr).toBe('')
  return JSON.parse(stdout)
}
