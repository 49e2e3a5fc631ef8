import type { FileHandle } from 'node:fs/promises'
import { PleatError } from '../../src/failures/failure.ts'
import { LIMITS } from '../../src/limits.ts'
import { explainStorageError } from '../storage/storage-error.ts'
import { openTemporaryFile } from './temporary-file.ts'

const MOST_UPLOADS = 64
const ABANDONED_AFTER_MS = 10 * 60_000

interface Upload {
  file: Promise<FileHandle>
  size: number
  expiry: NodeJS.Timeout
}

/** Files that a client is sending in pieces. */
export class Uploads {
  readonly #uploads = new Map<string, Upload>()

  /** A piece that comes twice is written twice, to the same place. */
  async write(id: string, offset: number, bytes: Buffer): Promise<void> {
    const upload = this.#uploads.get(id) ?? this.#start(id)
    try {
      if (offset + bytes.length > LIMITS.importBytes) {
        throw new PleatError('over-limit', `A file may have ${LIMITS.importBytes / 2 ** 30} GB.`)
      }
      if (offset > upload.size)
        throw new PleatError('invalid-input', 'Part of the file was lost. Choose it again.')
      upload.size = Math.max(upload.size, offset + bytes.length)
      upload.expiry.refresh()
      const file = await upload.file
      // On a full disk, a write takes what fits and only the next one fails.
      for (let done = 0; done < bytes.length;) {
        done += (await file.write(bytes, done, bytes.length - done, offset + done)).bytesWritten
      }
    } catch (error) {
      await this.#discard(id)
      throw explainStorageError(error, 'temporary folder')
    }
  }

  /** Lends the finished file, and removes it afterwards. */
  async take<Result>(id: string, read: (file: FileHandle) => Promise<Result>): Promise<Result> {
    const upload = this.#remove(id)
    if (!upload) throw new PleatError('not-found', 'Choose the file again.')
    const file = await upload.file
    try {
      return await read(file)
    } finally {
      await file.close()
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#uploads.keys()].map((id) => this.#discard(id)))
  }

  #start(id: string): Upload {
    if (this.#uploads.size >= MOST_UPLOADS) {
      throw new PleatError('over-limit', `At most ${MOST_UPLOADS} files can be on their way at once.`)
    }
    const expiry = setTimeout(() => void this.#discard(id), ABANDONED_AFTER_MS).unref()
    const upload = { file: openTemporaryFile(), size: 0, expiry }
    this.#uploads.set(id, upload)
    return upload
  }

  #remove(id: string): Upload | undefined {
    const upload = this.#uploads.get(id)
    clearTimeout(upload?.expiry)
    this.#uploads.delete(id)
    return upload
  }

  async #discard(id: string): Promise<void> {
    // A file that never opened has already failed its write.
    const file = await this.#remove(id)?.file.catch(() => undefined)
    await file?.close()
  }
}
