import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'

export const root = join(import.meta.dirname, '../..')
export const sample = join(root, 'app/sample/sample-conversation.json')

export interface RunOptions {
  cwd?: string
  env?: Record<string, string | undefined>
  input?: string
}

/** Starts a real process. Disposing of it kills it. */
export function start(command: string, args: string[], { cwd, env, input = '' }: RunOptions = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, FORCE_COLOR: undefined, ...env } })
  child.stdin.on('error', () => {}).end(input)
  const stderr = text(child.stderr)
  const status = once(child, 'close').then(([code]) => code as number | null)
  return {
    child,
    stderr,
    status,
    async firstLine() {
      for await (const line of createInterface(child.stdout)) return line
      throw new Error(`It printed nothing. ${await stderr}`)
    },
    async [Symbol.asyncDispose]() {
      child.kill()
      child.stdout.resume()
      await status
    },
  }
}

export async function run(command: string, args: string[], options?: RunOptions) {
  const { child, stderr, status } = start(command, args, options)
  return { stdout: await text(child.stdout), stderr: await stderr, status: await status }
}

/** The command line, from source, with `dataDir` as its default folder. */
export function pleatIn(dataDir: string) {
  const bin = ['--conditions=pleat-source', join(root, 'app/cli/pleat.ts')]
  const withData = (options?: RunOptions) => ({ ...options, env: { PLEAT_DATA: dataDir, ...options?.env } })
  const pleat = (args: string[], options?: RunOptions) =>
    run(process.execPath, [...bin, ...args], withData(options))
  return Object.assign(pleat, {
    start: (args: string[]) => start(process.execPath, [...bin, ...args], withData()),
  })
}
