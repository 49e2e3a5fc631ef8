import * as z from 'zod/mini'
import { LIMITS } from '../limits.ts'
import { id, line, position, thread, upTo } from './fields.ts'
import type { AttachmentView } from './views.ts'

/** The commands that move files in and out. */
export const transferCommands = {
  /** One piece of a file, at a byte offset. The client makes `uploadId`. */
  upload: z.object({ uploadId: id, offset: position, base64: upTo(LIMITS.uploadPieceBytes * 1.5) }),
  attach: z.object({ uploadId: id, name: line }),
  /** An attached image as a data URL. */
  readImage: z.object({ attachmentId: id }),
  import: z.object({ uploadId: id, name: line }),
  /** One piece of an export. Ask again with `next` until there is none. */
  export: z.object({ ...thread, format: z.enum(['messages', 'markdown', 'archive']), next: z.optional(id) }),
}

export interface TransferResults {
  attach: AttachmentView
  readImage: string
  import: ImportReport
  export: { text: string; next?: string }
}

export interface ImportProgress {
  /** From 0 to 1. */
  done: number
  conversations: number
}

/** What an import brought in, and what it left out. */
export interface ImportReport {
  /** `duplicate` marks a conversation that was here already and was left as it is. */
  conversations: { id: string; title: string; items: number; duplicate?: boolean }[]
  /** What was left out: a count for each reason. */
  skipped: Record<string, number>
}
