import { randomUUID } from 'node:crypto'
import { type FileHandle, open, unlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** A file that has no name, so nobody else can open it and it is gone once closed, even by a crash. */
export async function openTemporaryFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `pleat-${randomUUID()}`)
  const file = await open(path, 'wx+', 0o600)
  await unlink(path)
  return file
}
