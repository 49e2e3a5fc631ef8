import type { Attachment } from '../history/item.ts'

/** Why something in a file was left out. Each reads well after a count. */
export type SkipReason =
  | 'empty conversations'
  | 'empty messages'
  | 'hidden messages'
  | 'messages with broken links'
  | 'messages of an unknown kind'
  | 'parts of an unknown kind'
  | 'thinking notes without a reply'
  | 'attached files not in the export'
  | 'images in replies'
  | 'unreadable images and other media'
  | 'files without conversations'

/** The effects that reading a file needs. */
export interface ReadContext {
  skip(reason: SkipReason, count?: number): void
  /** Lets other work run, if it is due. Await it in every loop over messages. */
  pace(): Promise<void>
  /** The image in a data URL, or under an asset id in the same export. Its bytes are stored with its message. */
  image(name: string, source: { base64: string } | { assetId: string }): Promise<Attachment | undefined>
}

export function textAttachment(name: string, text: string, bytes = text.length): Attachment {
  return { id: crypto.randomUUID(), kind: 'text', name, mediaType: 'text/plain', bytes, text }
}

/** Keeps the name of a file that the vendor left out, so that the talk about it still makes sense. */
export function missingAttachment(name: string, context: ReadContext): Attachment {
  context.skip('attached files not in the export')
  return textAttachment(name, '(This file was not in the export.)', 0)
}
