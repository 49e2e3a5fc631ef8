#!/usr/bin/env node
// An old Node must be able to read this file, so all else is imported after the check.
import { spawn } from 'node:child_process'
import { createRequire } from 'node:module'
import { constants } from 'node:os'
import { join } from 'node:path'

/** The first release whose SQLite has full-text search. */
const OLDEST_NODE = '22.16.0'

const isRecent = (version: string): boolean =>
  version.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0

/** A recent Node from npm's `node` package, which a checkout has after `npm ci`. */
function projectNode(): string | undefined {
  try {
    const require = createRequire(import.meta.url)
    const manifest = require.resolve('node/package.json')
    const { version, bin } = require(manifest) as { version: string; bin: { node: string } }
    return isRecent(version) ? join(manifest, '..', bin.node) : undefined
  } catch {
    return undefined
  }
}

function refuse(): void {
  console.error(
    `Pleat needs Node ${OLDEST_NODE} or later, and this is ${process.versions.node}. Upgrade Node, or run \`npm install node@24\` where Pleat is installed.`,
  )
  process.exitCode = 1
}

function runWith(node: string): void {
  const child = spawn(node, process.argv.slice(1), { stdio: ['inherit', 'inherit', 'inherit', 'ipc'] })
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal))
  child.on('error', refuse)
  child.on('exit', (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : (status ?? 1)))
}

if (isRecent(process.versions.node)) {
  // If an old Node started this one and is killed, the data folder's lock must still die with it.
  process.once('disconnect', () => process.exit(1))
  process.channel?.unref()
  void import('./program.ts').then(({ run }) => run())
} else {
  const node = projectNode()
  if (node) runWith(node)
  else refuse()
}
