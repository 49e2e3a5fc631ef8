import type { MessageDraft } from '../history/item.ts'
import type { Fields } from './fields.ts'
import type { HostFile } from './host-file.ts'

/** One item's worth of an outside message. Positions count the parts of `piece`. */
export interface ReadItem {
  /** It has no attachments: see `files`. A result's `toolName` is empty if its shape has none. */
  draft: MessageDraft
  /** The message itself or, if it holds several rounds or speakers, this item's share as a message of its own. */
  piece: Fields
  files: (HostFile & { at: number })[]
  /** Parts that the model gets and Pleat does not understand. */
  unknown: Fields[]
  /** Where a tool result is. */
  resultAt?: number
  /** Reasoning that the provider refuses once anything before it has changed. */
  boundAt: number[]
  /** A provider's own compaction. It may be all that is left of the messages before it. */
  providerSummaryAt: number[]
}

/** How to read and edit the messages of one outside shape. */
export interface MessageFormat {
  /** The field that holds a message's parts. Every shape spells a text part `{ type: 'text', text }`. */
  partsKey: 'content' | 'parts'
  /** Throws `Malformed`, naming the field. */
  read(message: unknown): ReadItem[]
  /** A copy of `piece` in which the result at `at` says `text`. */
  withResult(piece: Fields, at: number, text: string): Fields
  /** A tool's definition as this shape's client takes it. */
  defineTool?(tool: { name: string; description: string; inputSchema: object }): object
}
