import type { Attachment, MessageDraft } from '../history/item.ts'
import type { HostFile } from '../messages/host-file.ts'

/** Why something in a file can be left out, as said of several and of one. */
export const SKIP_REASONS = {
  'empty conversations': 'empty conversation',
  'empty messages': 'empty message',
  'hidden messages': 'hidden message',
  'error notices': 'error notice',
  'messages with broken links': 'message with a broken link',
  'messages of an unknown kind': 'message of an unknown kind',
  'messages of subagents': 'message of a subagent',
  'parts of an unknown kind': 'part of an unknown kind',
  'thinking notes without a reply': 'thinking note without a reply',
  'summaries made by another program': 'summary made by another program',
  'cited sources': 'cited source',
  'attached files not in the export': 'attached file not in the export',
  'attached files that Pleat cannot read': 'attached file that Pleat cannot read',
  'images and files in replies or tool results': 'image or file in a reply or tool result',
  'recordings of speech': 'recording of speech',
} as const

export type SkipReason = keyof typeof SKIP_REASONS

/** A file's content, or the id under which the export holds it. Nothing, if the export only names the file. */
export type FileSource = HostFile['content'] | { assetId: string }

/** The effects that reading a file needs. */
export interface ReadContext {
  skip(reason: SkipReason, count?: number): void
  /** How many things have been skipped so far. */
  skipped(): number
  /** Anything but a text or an inline image is read later, if its message is new, and is a stand-in until then. */
  file(name: string, source: FileSource): Attachment
  /** Keeps the bytes of a file for `archivedFile`. */
  archivedContent(id: string, base64: string): void
  /** An archived file under a new id. Undefined for an image whose bytes are not one. */
  archivedFile(file: Attachment): Attachment | undefined
}

export function textAttachment(name: string, text: string, bytes = text.length): Attachment {
  return { id: crypto.randomUUID(), kind: 'text', name, mediaType: 'text/plain', bytes, text }
}

/** Reads one message of a file. If it gives nothing, and nothing of it was counted as left out, it was empty. */
export function unlessEmpty(context: ReadContext, read: () => MessageDraft[]): MessageDraft[] {
  const before = context.skipped()
  const drafts = read().filter(
    (draft) =>
      draft.role === 'tool' ||
      draft.text.trim() ||
      (draft.role === 'user' && draft.attachments) ||
      (draft.role === 'assistant' && (draft.toolCalls ?? draft.reasoning)),
  )
  if (drafts.length === 0 && context.skipped() === before) context.skip('empty messages')
  return drafts
}
