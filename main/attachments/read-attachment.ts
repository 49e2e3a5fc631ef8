import { isUtf8 } from 'node:buffer'
import type { FileHandle } from 'node:fs/promises'
import { PleatError } from '../../src/failures/failure.ts'
import { textAttachment } from '../../src/formats/read-context.ts'
import type { Attachment } from '../../src/history/item.ts'
import { LIMITS } from '../../src/limits.ts'
import { createPacer } from '../../src/pace.ts'
import { describeImage, imageTypeOf } from './images.ts'
import { pdfText } from './pdf.ts'

const PIECE_BYTES = 256 * 1024

/** Tells an image, a PDF and a text apart by their content, whatever the name says. */
export async function readAttachment(
  name: string,
  file: FileHandle,
  closing: AbortSignal,
): Promise<{ attachment: Attachment; imageBytes?: Uint8Array }> {
  const { size } = await file.stat()
  if (size === 0) throw new PleatError('invalid-input', `${name} is empty.`)
  if (size > LIMITS.attachmentBytes) throw tooLarge(name)
  const bytes = await file.readFile()

  const image = await describeImage(name, bytes)
  if (image) return { attachment: image, imageBytes: bytes }
  if (imageTypeOf(bytes)) throw new PleatError('invalid-input', `${name} is a damaged image. Save it again.`)
  if (bytes.toString('latin1', 0, 5) === '%PDF-') {
    const text = await pdfText(name, bytes, closing)
    if (text.length > LIMITS.attachmentBytes) throw tooLarge(`The text of ${name}`)
    return { attachment: { ...textAttachment(name, text, size), mediaType: 'application/pdf' } }
  }
  if (!isUtf8(bytes) || bytes.includes(0)) {
    const kinds = 'a PDF, an image (PNG, JPEG, GIF or WebP) or text in UTF-8'
    throw new PleatError('invalid-input', `${name} cannot be attached. Save it as ${kinds}.`)
  }
  return { attachment: textAttachment(name, await decode(bytes), size) }
}

async function decode(bytes: Buffer): Promise<string> {
  const decoder = new TextDecoder()
  const pace = createPacer()
  let text = ''
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    text += decoder.decode(bytes.subarray(at, at + PIECE_BYTES), { stream: true })
    await pace()
  }
  return text
}

function tooLarge(what: string): PleatError {
  return new PleatError(
    'over-limit',
    `${what} is over the ${LIMITS.attachmentBytes / 2 ** 20} MB that an attachment may have.`,
  )
}
