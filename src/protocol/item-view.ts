import type { Attachment, Item } from '../history/item.ts'
import type { AttachmentView, ItemView } from './views.ts'

const RESULT_PREVIEW_LENGTH = 4000

export function attachmentView({ id, kind, name, mediaType, bytes }: Attachment): AttachmentView {
  return { id, kind, name, mediaType, bytes }
}

export function itemView(stored: Item): ItemView {
  const item = stored.imported ? { ...stored, imported: undefined } : stored
  switch (item.role) {
    case 'user':
      return item.attachments ? { ...item, attachments: item.attachments.map(attachmentView) } : item
    case 'assistant': {
      const {
        reasoning,
        origin: _origin,
        providerData: _providerData,
        parts: _parts,
        toolCalls,
        ...rest
      } = item
      return {
        ...rest,
        ...(toolCalls && { toolCalls: toolCalls.map((call) => ({ ...call, providerData: undefined })) }),
        ...(reasoning && { reasoning: reasoning.map((part) => part.text).join('') }),
      }
    }
    case 'tool':
      if (item.text.length <= RESULT_PREVIEW_LENGTH) return item
      return { ...item, text: item.text.slice(0, RESULT_PREVIEW_LENGTH), fullLength: item.text.length }
    default:
      return item
  }
}
