import { randomUUID } from 'node:crypto'
import { buffer } from 'node:stream/consumers'
import { PleatError } from '../../src/failures/failure.ts'
import { type FileSource, type SkipReason, textAttachment } from '../../src/formats/read-context.ts'
import type { Attachment } from '../../src/history/item.ts'
import { LIMITS } from '../../src/limits.ts'
import { describeImage } from '../attachments/images.ts'
import { readAttachment, type ReadFile } from '../attachments/read-attachment.ts'
import type { Entry } from './entry.ts'

// A file that is left out keeps its name, so that the talk about it still makes sense.
const MISSING = '(This file was not in the export.)'
const UNREADABLE = '(This file could not be read.)'

export function isMissing(file: Attachment): boolean {
  return file.bytes === 0 && file.kind === 'text' && file.text === MISSING
}

/** The files of the conversation being imported. Each is read only if its message is new. */
export class ImportedFiles {
  /** The bytes of an archive's files, by their ids there. */
  readonly archived = new Map<string, Buffer>()
  readonly #assets: ReadonlyMap<string, Entry>
  readonly #skip: (reason: SkipReason) => void
  readonly #signal: AbortSignal
  readonly #readers = new Map<string, () => Promise<ReadFile> | ReadFile>()

  constructor(assets: ReadonlyMap<string, Entry>, skip: (reason: SkipReason) => void, signal: AbortSignal) {
    this.#assets = assets
    this.#skip = skip
    this.#signal = signal
  }

  add(name: string, source: FileSource): Attachment {
    if (source && 'text' in source) return textAttachment(name, source.text)
    if (source && !('assetId' in source)) {
      const bytes = 'bytes' in source ? Buffer.from(source.bytes) : Buffer.from(source.base64, 'base64')
      const image = describeImage(name, bytes)
      return image ? this.#keep(image, bytes) : this.#addUnread(name, bytes.length, async () => bytes)
    }
    const asset = source && this.#assets.get(source.assetId)
    if (asset) return this.#addUnread(name, asset.size, () => buffer(asset.read()))
    this.#skip('attached files not in the export')
    return textAttachment(name, MISSING, 0)
  }

  addArchived(file: Attachment): Attachment | undefined {
    const original = this.archived.get(file.id)
    const own =
      file.kind === 'text' ? { ...file, id: randomUUID() } : original && describeImage(file.name, original)
    return own && this.#keep(own, original)
  }

  async read(file: Attachment): Promise<ReadFile> {
    return this.#readers.get(file.id)?.() ?? { attachment: file }
  }

  forget(): void {
    this.#readers.clear()
    this.archived.clear()
  }

  #keep(attachment: Attachment, original: Buffer | undefined): Attachment {
    this.#readers.set(attachment.id, () => ({ attachment, original }))
    return attachment
  }

  #addUnread(name: string, size: number, read: () => Promise<Buffer>): Attachment {
    const standIn = textAttachment(name, UNREADABLE, size)
    this.#readers.set(standIn.id, async () => {
      const original = size > LIMITS.attachmentBytes ? undefined : await read()
      try {
        if (original) return await readAttachment(name, original, this.#signal)
      } catch (error) {
        if (!(error instanceof PleatError) || this.#signal.aborted) throw error
      }
      this.#skip('attached files that Pleat cannot read')
      return { attachment: { ...standIn, mediaType: 'application/octet-stream' }, original }
    })
    return standIn
  }
}
