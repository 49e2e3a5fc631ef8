import { once } from 'node:events'
import { closeSync, constants, openSync, statSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { dirname } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { PleatError } from '../../src/failures/failure.ts'

/** The flag with which macOS locks what it opens. Node has no name for it. */
const O_EXLOCK = 0x20

/**
 * Keeps other writers out until the result is called, or the process dies, however it dies. A process loses its POSIX
 * lock on a file when it closes any descriptor of that file, as a host does that copies the folder. So there is a
 * second lock, which belongs to one descriptor. On Windows the first already does.
 */
export async function lockFolder(lockFile: string): Promise<() => void> {
  const sqlite = new DatabaseSync(lockFile)
  try {
    sqlite.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
    const release = await secondLock(lockFile).catch((error: unknown) => {
      if (isTaken(error)) throw new PleatError('storage-locked', `(${dirname(lockFile)})`)
    })
    return () => {
      release?.()
      sqlite.close()
    }
  } catch (error) {
    sqlite.close()
    throw error
  }
}

/** Whether a writer holds the second lock. */
export async function hasWriter(lockFile: string): Promise<boolean> {
  try {
    if (process.platform === 'linux') await once(connect(socketName(lockFile)).end(), 'connect')
    else (await secondLock(lockFile))?.()
    return process.platform === 'linux'
  } catch (error) {
    return isTaken(error)
  }
}

async function secondLock(lockFile: string): Promise<(() => void) | undefined> {
  if (process.platform === 'darwin') {
    const descriptor = openSync(dirname(lockFile), O_EXLOCK | constants.O_NONBLOCK)
    return () => closeSync(descriptor)
  }
  if (process.platform !== 'linux') return undefined
  const server = createServer((socket) => socket.destroy()).unref()
  await once(server.listen({ path: socketName(lockFile), exclusive: true }), 'listening')
  return () => server.close()
}

/** A socket with an abstract name is no file, and only one can have that name. It serves nothing. */
function socketName(lockFile: string): string {
  const { dev, ino } = statSync(lockFile, { bigint: true })
  return `\0pleat-${dev}-${ino}`
}

/** Any other fault means that this sandbox or file system has no such lock. */
function isTaken(error: unknown): boolean {
  return ['EADDRINUSE', 'EAGAIN'].includes((error as NodeJS.ErrnoException).code ?? '')
}
