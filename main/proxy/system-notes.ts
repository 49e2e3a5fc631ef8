// Some clients put a system message a few turns from the end, and move it along with each turn. Folded, it would void
// its summary at the next turn. So such notes stay out of compaction, and are put back as far from the end as they were.
import { chatCompletions } from '../../src/messages/chat-completions.ts'
import type { Fields } from '../../src/messages/fields.ts'
import { countSystemMessages, isSystemMessage } from '../../src/messages/formats.ts'
import { naming } from '../../src/messages/malformed.ts'

/** For each token of the window, so about an eighth of it. A client that piles up notes has the later ones folded. */
const NOTE_CHARACTERS = 0.5

interface SplitMessages {
  /** The request's messages, less the notes. */
  messages: Fields[]
  notes: { text: string; message: Fields; depth: number }[]
}

export function takeNotes(given: readonly Fields[], window: number): SplitMessages {
  const leading = countSystemMessages(given)
  const notes: SplitMessages['notes'] = []
  let room = window * NOTE_CHARACTERS
  const messages = given.filter((message, index) => {
    const isNote = index >= leading && isSystemMessage(message)
    if (!isNote && notes.length === 0) return true
    // What follows a note is checked here, where a fault still has its place in the client's list.
    const { text } = naming(index, () => chatCompletions.read(message))[0]!.draft
    if (!isNote || text.length > room) return true
    room -= text.length
    notes.push({ text, message, depth: given.length - 1 - index })
    return false
  })
  return { messages, notes }
}

/** A note whose place is folded follows the leading system messages. */
export function withNotes(messages: readonly Fields[], notes: SplitMessages['notes']): Fields[] {
  const leading = countSystemMessages(messages)
  const all = [...messages]
  for (const { message, depth } of notes.toReversed())
    all.splice(Math.max(leading, all.length - depth), 0, message)
  return all
}
