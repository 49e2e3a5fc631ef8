import { globSync, readFileSync } from 'node:fs'
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import type { TestProject } from 'vitest/node'
import { root, run, type RunOptions } from '../app/run-pleat.ts'

declare module 'vitest' {
  interface ProvidedContext {
    /** Scratch space outside the checkout. */
    scratch: string
    tarball: string
    /** Someone else's app: the packed tarball, with React and the usual build tools. */
    consumer: string
  }
}

export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

/** Runs a command with the programs installed in `cwd`, and throws with its output if it fails. */
export async function succeed(cwd: string, [command, ...args]: string[], options?: RunOptions) {
  const PATH = `${join(cwd, 'node_modules/.bin')}${delimiter}${process.env.PATH}`
  // Vitest's own mode would give development builds.
  const env = { PATH, NODE_ENV: undefined, ...options?.env }
  const { stdout, stderr, status } = await run(command!, args, { ...options, cwd, env })
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} exited with ${status}\n${stdout}${stderr}`)
  return stdout
}

export async function installInto(folder: string, packages: string[]) {
  await mkdir(folder)
  await writeFile(
    join(folder, 'package.json'),
    '{ "private": true, "type": "module", "allowScripts": { "node": true } }',
  )
  await succeed(folder, ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...packages])
  return folder
}

/** Checks a folder's TypeScript as a strict app would, with the types that are installed above it. */
export async function typeCheck(folder: string, types = ['node', 'vite/client']) {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: 'nodenext',
    jsx: 'react-jsx',
  }
  const config = { compilerOptions: { ...compilerOptions, moduleDetection: 'force', types } }
  await writeFile(join(folder, 'tsconfig.json'), JSON.stringify(config))
  await succeed(folder, [join(root, 'node_modules/.bin/tsc')])
}

export const pinned = (...names: string[]) => names.map((name) => `${name}@${manifest.devDependencies[name]}`)

export default async function setup(project: TestProject) {
  const scratch = await mkdtemp(join(tmpdir(), 'pleat-package-'))
  await succeed(root, ['npm', 'pack', '--pack-destination', scratch])
  const tarball = globSync(join(scratch, '*.tgz'))[0]!
  const tools = pinned('react', 'react-dom', 'electron', 'vite', 'tsdown', 'openai', 'ai')
  const { dependencies } = JSON.parse(readFileSync(join(root, 'bench/package.json'), 'utf8'))
  const peers = ['@ai-sdk/react', '@assistant-ui/react'].map((name) => `${name}@${dependencies[name]}`)
  const types = pinned('@types/node', '@types/react', '@types/react-dom')
  project.provide('scratch', scratch)
  project.provide('tarball', tarball)
  project.provide(
    'consumer',
    await installInto(join(scratch, 'consumer'), [tarball, ...tools, ...peers, ...types]),
  )
  return () => rm(scratch, { recursive: true })
}
