import { read } from 'node:fs'
import { promisify } from 'node:util'

export const PIECE_BYTES = 512 * 1024

/** A stretch of an open file. */
export interface Slice {
  fd: number
  start: number
  size: number
}

/** A file on disk, uploaded, or inside a zip. */
export interface Entry {
  name: string
  size: number
  read(): AsyncIterable<Buffer>
  /** For reading at any position, as a zip needs. A file inside a zip has to be copied instead. */
  open?(): Promise<Slice>
}

export async function* readSlice({ fd, start, size }: Slice): AsyncGenerator<Buffer> {
  for (let done = 0; done < size;) {
    const buffer = Buffer.allocUnsafe(Math.min(PIECE_BYTES, size - done))
    const { bytesRead } = await promisify(read)(fd, buffer, 0, buffer.length, start + done)
    if (bytesRead === 0) return
    done += bytesRead
    yield buffer.subarray(0, bytesRead)
  }
}

export function entryOf(name: string, slice: Slice): Entry {
  return { name, size: slice.size, read: () => readSlice(slice), open: async () => slice }
}
