import { countMessage } from '../history/count-message.ts'
import type { Json, MessageDraft } from '../history/item.ts'
import { paragraphs } from '../messages/fields.ts'
import type { MessageFormat, ReadItem } from '../messages/format.ts'
import { partsOf } from '../messages/parts.ts'
import type { TokenCounter } from '../text/counter.ts'
import { toAttachment } from './host-attachment.ts'

/** Signatures and encrypted content: far more of our tokens than they stand for. */
const ENCODED = /[\w+/=-]{200,}/g
const ENCODED_PER_TOKEN = 4

/** What is known of an item's share of a host's message, besides its draft. */
export interface HostTraits {
  /** Tokens of reasoning and unknown parts. The host sends them, but a server may leave them out. */
  unsureTokens: number
  /** It holds a file whose size is only a guess. */
  guessed: boolean
  boundReasoning: boolean
  /** Tokens of a provider's own compaction. They are not the item's, since they stay when it is folded. */
  providerSummaryTokens: number
}

/** Counts all that the host will send of an item (A2). */
export function toHostItem(
  item: ReadItem,
  format: MessageFormat,
  count: TokenCounter,
): { draft: MessageDraft; tokens: number; traits: HostTraits } {
  const attachments = item.files.map((file, index) => toAttachment(file, String(index)))
  const reasoning = (item.draft.role === 'assistant' && item.draft.reasoning) || []
  const unsureTokens =
    reasoning.reduce((sum, part) => sum + count(part.text), 0) + countUnknown(item.unknown, count)
  const summaries = item.providerSummaryAt.map((at) => partsOf(item.piece, format.partsKey)[at]!)
  const traits = {
    unsureTokens,
    guessed: attachments.some((file) => file.tokens !== undefined),
    boundReasoning: item.boundAt.length > 0,
    providerSummaryTokens: countUnknown(summaries, count),
  }
  let { draft } = item
  let tokens = countMessage(draft, count) + unsureTokens
  if (attachments.length === 0) return { draft, tokens, traits }

  tokens += countMessage({ role: 'user', text: '', attachments }, count)
  // Only a user's item has attachments, so any other tells of its files in its text.
  const told = attachments.map(
    (file) => `[File: ${file.name}]${file.kind === 'text' ? `\n${file.text}` : ''}`,
  )
  draft =
    draft.role === 'user' ? { ...draft, attachments } : { ...draft, text: paragraphs([draft.text, ...told]) }
  return { draft, tokens, traits }
}

function countUnknown(parts: readonly Json[], count: TokenCounter): number {
  if (parts.length === 0) return 0
  const json = JSON.stringify(parts)
  const readable = json.replace(ENCODED, '')
  return count(readable) + Math.ceil((json.length - readable.length) / ENCODED_PER_TOKEN)
}
