import { PleatError } from '../../src/failures/failure.ts'
import type { Attachment } from '../../src/history/item.ts'
import type { Handlers } from '../../src/protocol/commands.ts'
import { base64Of, dataUrlOf } from '../attachments/base64.ts'
import type { Store } from '../storage/store.ts'
import { endOfPiece } from './exports.ts'
import type { Uploads } from './uploads.ts'

const TEXT_PIECE_LENGTH = 100_000

export type AttachmentHandlers = Handlers<'attach' | 'readImage' | 'readAttachment' | 'downloadAttachment'>

export function attachmentHandlers(
  { attachments }: Store,
  uploads: Uploads,
  closing: AbortSignal,
): AttachmentHandlers {
  function stored(id: string): Attachment {
    const attachment = attachments.get(id)
    if (!attachment) throw new PleatError('not-found')
    return attachment
  }

  return {
    attach: ({ uploadId, name }) =>
      uploads.take(uploadId, async (file) => {
        const { checkSize, readAttachment } = await import('../attachments/read-attachment.ts')
        checkSize(name, (await file.stat()).size)
        const { attachment, original } = await readAttachment(name, await file.readFile(), closing)
        attachments.save(attachment, original)
        const { id, kind, mediaType, bytes } = attachment
        return { id, kind, name, mediaType, bytes }
      }),

    readImage({ attachmentId }) {
      const { kind, mediaType } = stored(attachmentId)
      const bytes = kind === 'image' && attachments.original(attachmentId)
      if (!bytes) throw new PleatError('not-found')
      return dataUrlOf(mediaType, bytes)
    },

    readAttachment({ attachmentId, offset = 0 }) {
      const text = textOf(stored(attachmentId))
      const end = endOfPiece(text, offset + TEXT_PIECE_LENGTH)
      return { text: text.slice(offset, end), next: end < text.length ? end : undefined }
    },

    downloadAttachment({ attachmentId }) {
      const attachment = stored(attachmentId)
      const { name, kind, mediaType, bytes } = attachment
      const original = attachments.original(attachmentId)
      // An image from an export may have no name but "image".
      const ending = kind === 'image' && !name.includes('.') ? mediaType.replace('image/', '.') : ''
      if (original) return { name: name + ending, base64: base64Of(original) }
      const text = Buffer.from(textOf(attachment))
      const isWhole = text.length === bytes && !/\.(?:pdf|docx?|xlsx?|pptx?)$/i.test(name)
      return { name: isWhole || name.endsWith('.txt') ? name : `${name}.txt`, base64: base64Of(text) }
    },
  }
}

function textOf(attachment: Attachment): string {
  return attachment.kind === 'text' ? attachment.text : ''
}
