import { readDate } from '../formats/dates.ts'
import { countMessage } from '../history/count-message.ts'
import { bodyOf, type Json, type MessageDraft } from '../history/item.ts'
import { fieldsOf, paragraphs } from '../messages/fields.ts'
import type { MessageFormat, ReadItem } from '../messages/format.ts'
import { at } from '../messages/malformed.ts'
import { partsOf } from '../messages/parts.ts'
import type { TokenCounter } from '../text/counter.ts'
import { fingerprint } from '../text/fingerprint.ts'
import { toAttachment } from './host-attachment.ts'
import { snapshotOf } from './snapshot.ts'

/** Signatures and encrypted content: far more of our tokens than they stand for. */
const ENCODED = /[\w+/=-]{200,}/g
const ENCODED_PER_TOKEN = 4

/** A message's own id and date. */
export interface Identity {
  id?: string | number
  createdAt?: string | number | Date
}

/** All that decides which items a message becomes. */
export interface Reading {
  format: MessageFormat
  count: TokenCounter
  /** With it, a user's item has the date on which it was sent. */
  timeZone?: string
}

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

interface CountedItem {
  draft: MessageDraft
  tokens: number
  traits: HostTraits
}

/** A host's message as items that have no position yet. */
export interface ReadMessage {
  snapshot: unknown[]
  items: (CountedItem & { digest: string })[]
}

export function defaultIdentity(message: unknown): Identity {
  const { id, createdAt, metadata } = fieldsOf(message)
  return { id, createdAt: createdAt ?? fieldsOf(metadata).createdAt } as Identity
}

/** Throws `Malformed`. */
export function readMessage(message: unknown, identity: Identity, reading: Reading): ReadMessage {
  const { format, timeZone } = reading
  const snapshot = snapshotOf(message)
  const createdAt = dateOf(identity)
  const externalId = identity.id === undefined ? undefined : String(identity.id)
  const items = format.read(message).map((item) => {
    const { draft: said, tokens, traits } = countItem(item, reading)
    const draft = { ...said, createdAt, externalId }
    // Swedish spells a date as ISO does.
    if (draft.role === 'user' && timeZone && createdAt)
      draft.today = new Date(createdAt).toLocaleDateString('sv', { timeZone })
    return { draft, tokens, traits, digest: digestOf(draft) }
  })
  return { snapshot, items }
}

function dateOf({ createdAt }: Identity): string | undefined {
  try {
    return readDate(createdAt instanceof Date ? createdAt.getTime() : createdAt)
  } catch (error) {
    throw at('createdAt', error)
  }
}

/** Stands for what a summary can depend on. Reasoning and cache marks are left out, since clients drop and move them. */
function digestOf(draft: MessageDraft): string {
  const sizes = draft.role === 'user' ? draft.attachments?.map((file) => file.bytes).join() : undefined
  return `${draft.role} ${sizes ?? ''} ${fingerprint(bodyOf(draft))}`
}

/** Counts all that the host will send of an item (A2). */
function countItem(item: ReadItem, { format, count }: Reading): CountedItem {
  const attachments = item.files.map((file, index) => toAttachment(file, String(index)))
  const reasoning = (item.draft.role === 'assistant' && item.draft.reasoning) || []
  const unsureTokens =
    reasoning.reduce((sum, part) => sum + count(part.text), 0) + countUnknown(item.unknown, count)
  const summaries = item.providerSummaryAt.map((place) => partsOf(item.piece, format.partsKey)[place]!)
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
