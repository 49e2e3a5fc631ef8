import { once } from 'node:events'
import { closeSync, constants, openSync, statSync } from 'node:fs'
import { createServer } from 'node:net'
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
    const release = await secondLock(lockFile).catch(({ code }: NodeJS.ErrnoException) => {
      // Any other fault means that this sandbox or file system has no such lock.
      if (code === 'EADDRINUSE' || code === 'EAGAIN')
        throw new PleatError('storage-locked', `(${dirname(lockFile)})`)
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

async function secondLock(lockFile: string): Promise<(() => void) | undefined> {
  if (process.platform === 'darwin') {
    const descriptor = openSync(dirname(lockFile), O_EXLOCK | constants.O_NONBLOCK)
    return () => closeSync(descriptor)
  }
  if (process.platform !== 'linux') return undefined
  // A socket with an abstract name is no file, and only one can have that name. It serves nothing.
  const { dev, ino } = statSync(lockFile, { bigint: true })
  const server = createServer((socket) => socket.destroy()).unref()
  await once(server.listen({ path: `\0pleat-${dev}-${ino}`, exclusive: true }), 'listening')
  return () => server.close()
}
