import { read } from 'node:fs'
import { Readable } from 'node:stream'
import { crc32 } from 'node:zlib'
import yauzl from 'yauzl'
import { LIMITS } from '../../src/limits.ts'
import { Malformed } from '../../src/messages/malformed.ts'
import { type Entry, readSlice, type Slice } from './entry.ts'

class SliceReader extends yauzl.RandomAccessReader {
  readonly #slice: Slice

  constructor(slice: Slice) {
    super()
    this.#slice = slice
  }

  override _readStreamForRange(from: number, to: number): Readable {
    const { fd, start } = this.#slice
    return Readable.from(readSlice({ fd, start: start + from, size: to - from }), { objectMode: false })
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: Error | null) => void,
  ): void {
    read(this.#slice.fd, buffer, offset, length, this.#slice.start + position, done)
  }
}

/** The files in a zip. Nothing is unpacked until it is read, and never more than its stated size. */
export async function listZip(slice: Slice): Promise<Entry[]> {
  const entries: Entry[] = []
  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(new SliceReader(slice), slice.size, {
      autoClose: false,
    })
    if (zip.entryCount > LIMITS.importFiles)
      throw new Malformed(`it has over the limit of ${LIMITS.importFiles} files.`)
    for await (const entry of zip.eachEntry()) {
      entries.push({ name: entry.fileName, size: entry.uncompressedSize, read: () => unpack(zip, entry) })
    }
  } catch (error) {
    throw damaged(error)
  }
  return entries
}

async function* unpack(zip: yauzl.ZipFile, entry: yauzl.Entry): AsyncGenerator<Buffer> {
  if (entry.isEncrypted())
    throw new Malformed('it is protected by a password. Unpack it, and import the folder.')
  try {
    let checksum = 0
    for await (const piece of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      checksum = crc32(piece, checksum)
      yield piece
    }
    if (checksum !== entry.crc32) throw new Error('wrong checksum')
  } catch (error) {
    throw damaged(error)
  }
}

function damaged(error: unknown): unknown {
  if (error instanceof Malformed || !(error instanceof Error)) return error
  return new Malformed(
    `the zip is damaged or incomplete (${error.message.split('.')[0]}). Download it again.`,
  )
}
