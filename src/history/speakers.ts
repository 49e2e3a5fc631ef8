import { bodyOf, type Message } from './item.ts'

/** A stretch of an item's body that has one author. */
export interface SpeakerPart {
  speaker: Message['role'] | 'attachment'
  /** The name of the tool or file. */
  source?: string
  text: string
  /** Where it starts in the body. */
  at: number
}

/** Sets a user's typed words apart from their attachments, so that a file never speaks for them. */
export function speakerPartsOf(item: Message): SpeakerPart[] {
  if (item.role === 'tool') return [{ speaker: 'tool', source: item.toolName, text: item.text, at: 0 }]
  if (item.role !== 'user') return [{ speaker: item.role, text: bodyOf(item), at: 0 }]
  const parts: SpeakerPart[] = [{ speaker: 'user', text: item.text, at: 0 }]
  let end = item.text.length
  for (const file of item.attachments ?? []) {
    end += bodyOf({ role: 'user', text: '', attachments: [file] }).length
    const text = file.kind === 'text' ? file.text : ''
    parts.push({ speaker: 'attachment', source: file.name, text, at: end - text.length })
  }
  return parts
}
