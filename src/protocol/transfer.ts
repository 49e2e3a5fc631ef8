import * as z from 'zod/mini'
import { LIMITS } from '../limits.ts'
import { id, line, position, thread, upTo } from './fields.ts'
import type { AttachmentView } from './views.ts'

/** The commands that move files in and out. */
export const transferCommands = {
  /** One piece of a file, at a byte offset. The client makes `uploadId`. */
  upload: z.strictObject({ uploadId: id, offset: position, base64: upTo(LIMITS.uploadPieceBytes * 1.5) }),
  attach: z.strictObject({ uploadId: id, name: line }),
  /** An attached image as a data URL. */
  readImage: z.strictObject({ attachmentId: id }),
  /** The text that the model gets of an attached file, from a character on. */
  readAttachment: z.strictObject({ attachmentId: id, offset: z.optional(position) }),
  /** An attached file as it was given. Where only its text was kept, that, under a name that says so. */
  downloadAttachment: z.strictObject({ attachmentId: id }),
  /** The upload is one file with this `name`, or several `files` end to end. */
  import: z.strictObject({
    uploadId: id,
    name: z.optional(line),
    files: z.optional(z.array(z.strictObject({ name: line, size: position }))),
    projectId: z.optional(id),
  }),
  /** One piece of an export. Ask again with `next` until there is none. */
  export: z.strictObject({
    ...thread,
    format: z.enum(['messages', 'markdown', 'archive']),
    next: z.optional(id),
  }),
}

export interface TransferResults {
  attach: AttachmentView
  readImage: string
  readAttachment: { text: string; next?: number }
  downloadAttachment: { name: string; base64: string }
  import: ImportReport
  export: { text: string; next?: string }
}

export interface ImportProgress {
  /** From 0 to 1. */
  done: number
  conversations: number
}

export interface ImportedConversation {
  id: string
  title: string
  /** The length of the branch on show. */
  items: number
  /** The messages that this import added, on all branches and side conversations. */
  added: number
  /** It was here already, and was left as it is. */
  duplicate?: boolean
  /** It was here already, and got newer messages, files or settings. */
  updated?: boolean
}

/** What an import brought in, and what it left out. */
export interface ImportReport {
  conversations: ImportedConversation[]
  /** What was left out: a count for each reason. */
  skipped: Record<string, number>
  /** All of this in a few sentences. */
  summary: string[]
}
