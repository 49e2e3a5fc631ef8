import type { Attachment, Json, MessageDraft } from '../history/item.ts'
import { type Fields, fieldsOf, paragraphs } from '../messages/fields.ts'

/** In `Item.imported`, the keys that the original did not have. Every other key holds its original value. */
export const ABSENT = 'absent'

/** A message in the chat-completions format. One that was imported from it comes back as it was. */
export function toPlainMessage(message: MessageDraft, imageUrl: (image: Attachment) => string): Fields {
  const files = (message.role === 'user' && message.attachments) || []
  const { [ABSENT]: absent, ...original } = message.imported ?? {}
  const plain: Fields = { ...standardFields(message), ...original }
  if (Array.isArray(absent)) for (const key of absent) delete plain[key as string]
  if (files.length === 0) return plain

  // An imported image is stored once, as an attachment; its part holds the attachment's position instead of its URL.
  const withImage = (part: Json): Json => {
    const image = fieldsOf(fieldsOf(part).image_url)
    const file = typeof image.url === 'number' ? files[image.url] : undefined
    return file ? { ...fieldsOf(part), image_url: { ...image, url: imageUrl(file) } } : part
  }
  const fileParts = files.map((file, index): Json =>
    file.kind === 'image'
      ? { type: 'image_url', image_url: { url: index } }
      : { type: 'text', text: `[Attachment: ${file.name}]\n${file.text}` },
  )
  const textParts = message.text ? [{ type: 'text', text: message.text }] : []
  const parts = Array.isArray(original.content) ? original.content : [...textParts, ...fileParts]
  return { ...plain, content: parts.map(withImage) }
}

/** What an export gives when nothing of the original spelling is kept. */
export function standardFields(message: MessageDraft): Fields {
  const fields: Fields = { id: message.externalId, role: message.role, content: message.text }
  if (message.role === 'tool') fields.tool_call_id = message.callId
  if (message.role === 'assistant') {
    fields.reasoning_content = paragraphs(message.reasoning?.map((part) => part.text) ?? []) || undefined
    fields.tool_calls = message.toolCalls?.map((call) => ({
      id: call.id,
      type: 'function',
      function: { name: call.name, arguments: call.arguments },
    }))
  }
  fields.createdAt = message.createdAt
  return fields
}
