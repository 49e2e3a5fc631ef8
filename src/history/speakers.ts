import type { Quote } from '../text/frame.ts'
import { bodyOf, isMessage, type Item, type Message } from './item.ts'
import type { Range } from './ranges.ts'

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

/** One quotation for each voice in a range of an item's body. */
export function quotesOf(item: Item, range: Range): Quote[] {
  if (!isMessage(item)) return []
  return speakerPartsOf(item).flatMap(({ speaker, source, text, at }) => {
    const from = Math.max(0, range.from - at)
    const to = Math.max(0, range.to - at)
    const words = text.slice(from, to)
    if (words.trim() === '') return []
    const excerpt = `${from > 0 ? '…' : ''}${words}${to < text.length ? '…' : ''}`
    return { speaker, text: source ? `[${source}] ${excerpt}` : excerpt, createdAt: item.createdAt }
  })
}
