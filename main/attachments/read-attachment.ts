import { textAttachment } from '../../src/formats/read-context.ts'
import type { Attachment } from '../../src/history/item.ts'
import { LIMITS } from '../../src/limits.ts'
import { documentText } from './documents.ts'
import { describeImage, imageTypeOf } from './images.ts'
import { refusal } from './refusal.ts'
import { decoderFor } from './text-decoder.ts'

const DOCUMENTS = [
  // Web servers and mail programs can put a byte-order mark or blank lines first.
  { kind: 'pdf', signature: /^(?:\xef\xbb\xbf)?\s*%PDF-/, mediaType: 'application/pdf' },
  {
    kind: 'word',
    signature: /^PK\cC\cD/,
    mediaType: 'application/vnd.openxmlformats-officedocument.wordprocessingml.document',
  },
] as const

export interface ReadFile {
  attachment: Attachment
  /** The file as it was given. Absent if the attachment's text in UTF-8 is exactly that. */
  original?: Uint8Array
}

/** Tells an image, a document and a text apart by their content, whatever the name says. */
export async function readAttachment(name: string, bytes: Buffer, closing: AbortSignal): Promise<ReadFile> {
  if (bytes.length === 0) throw refusal(name, 'is empty.')
  const image = describeImage(name, bytes)
  if (image) return { attachment: image, original: bytes }
  if (imageTypeOf(bytes)) throw refusal(name, 'is a damaged image. Save it again.')

  const document = DOCUMENTS.find(({ signature }) => signature.test(bytes.toString('latin1', 0, 1024)))
  const text = document ? await documentText(name, document.kind, bytes, closing) : plainText(bytes)
  if (text === undefined) {
    const kinds = 'a PDF, a Word document (.docx), an image (PNG, JPEG, GIF or WebP) or text in UTF-8'
    throw refusal(name, `cannot be attached. Save it as ${kinds}.`)
  }
  checkSize(`The text of ${name}`, text.length)
  const attachment = textAttachment(name, text, bytes.length)
  if (document) attachment.mediaType = document.mediaType
  // Decoding drops nothing but a byte-order mark.
  const isExact = !document && !/^(?:efbbbf|fffe|feff)/.test(bytes.toString('hex', 0, 3))
  return { attachment, original: isExact ? undefined : bytes }
}

function plainText(bytes: Buffer): string | undefined {
  try {
    const text = decoderFor(bytes).decode(bytes)
    return text.includes('\0') ? undefined : text
  } catch {
    return undefined
  }
}

export function checkSize(name: string, size: number): void {
  if (size <= LIMITS.attachmentBytes) return
  const limit = `${LIMITS.attachmentBytes / 2 ** 20} MB`
  throw refusal(name, `is over the ${limit} that an attachment may have.`, 'over-limit')
}
