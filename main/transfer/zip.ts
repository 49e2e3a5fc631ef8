import type { FileHandle } from 'node:fs/promises'
import { crc32 } from 'node:zlib'
import yauzl from 'yauzl'
import { Malformed } from '../../src/formats/malformed.ts'
import type { Entry } from './sources.ts'

const MOST_ENTRIES = 200_000

/** The files in a zip. Nothing is unpacked until it is read, and never more than its stated size. */
export async function listZip(file: FileHandle): Promise<Entry[]> {
  const entries: Entry[] = []
  try {
    const zip = await yauzl.fromFdPromise(file.fd, { autoClose: false })
    if (zip.entryCount > MOST_ENTRIES) throw new Malformed(`it has over the limit of ${MOST_ENTRIES} files.`)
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
