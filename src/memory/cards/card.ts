import type { RequestContext } from '../../context/request-context.ts'
import { attachmentTokens } from '../../history/count-message.ts'
import type { Attachment, Item, Message, ToolCall, ToolItem, UserItem } from '../../history/item.ts'
import type { Range } from '../../history/ranges.ts'
import type { Card } from '../../history/records.ts'
import { speakerPartsOf } from '../../history/speakers.ts'
import { newestFirst } from '../../history/turns.ts'
import { clipToTokens, MESSAGE_OVERHEAD, type TokenCounter } from '../../text/counter.ts'
import { frame } from '../../text/frame.ts'

const GIST_TOKENS = 24
const NAME_TOKENS = 20
/** Room for a footer, and the least that a card must save: it is planned before the footer is worded. */
const FOOTER_TOKENS = 28

export type Bulky = ToolItem | UserItem

/** A result, or one attachment of a message: what can be cut down on its own (C5). */
export interface Piece {
  attachment?: number
  /** Such as "the file notes.txt". */
  title: string
  /** Absent for an image, which is sent whole or not at all. */
  text?: string
  tokens: number
  /** The few lines that stand in for it when there is no room for more. */
  stub: string
  stubTokens: number
}

/** A card that is planned but not yet worded. Its `tokens` are the most that it will take. */
export interface DraftCard extends Card {
  /** The tokens that each piece of its item may take. */
  allowances: number[]
  /** It is made for lack of room, not for its age, so it may have whatever room is left. */
  recent?: boolean
}

/** What a host's reader is given to find an original again. */
export function handleOf(seq: number): string {
  return `item-${seq}`
}

export function seqOfHandle(handle: string): number | undefined {
  const digits = /^\s*(?:item-)?(\d{1,9})\s*$/.exec(handle)?.[1]
  return digits === undefined ? undefined : Number(digits)
}

export function isBulky(item: Item): item is Bulky {
  return item.role === 'tool' || (item.role === 'user' && Boolean(item.attachments?.length))
}

export function isDraft(card: Card): card is DraftCard {
  return 'allowances' in card
}

/** The attachments that are sent as they are beside the card. */
export function wholeAttachments({ attachments = [] }: UserItem, card: Card | undefined): Attachment[] {
  if (!card) return attachments
  return attachments.filter((_, index) => card.parts?.every((part) => part.attachment !== index))
}

/** The stretches of an item's body that the request holds in spite of its card. */
export function rangesSent(item: Bulky, card: Card): Range[] {
  return speakerPartsOf(item).flatMap(({ at, text }, index) => {
    const part = card.parts?.find(({ attachment = -1 }) => attachment === index - 1)
    const isWhole = (item.role === 'user' && index === 0) || (card.parts && !part)
    const kept = isWhole ? [{ from: 0, to: text.length }] : (part?.kept ?? [])
    return kept.map(({ from, to }) => ({ from: at + from, to: at + to }))
  })
}

/** A message as the chat model saw it (F7). */
export function asSent(message: Message, card: Card | undefined): Message {
  if (!card) return message
  const { itemId: id, text, tokens } = card
  if (message.role !== 'user') return { ...message, text, tokens }
  const standIn = {
    id,
    kind: 'text' as const,
    name: 'set aside',
    mediaType: 'text/plain',
    bytes: text.length,
    text,
  }
  return { ...message, attachments: [...wholeAttachments(message, card), standIn], tokens }
}

/** The item's smallest card, if that is smaller than the item. An image always counts as larger, for its bytes. */
export function cardFor(context: RequestContext, item: Bulky): DraftCard | undefined {
  if (item.role === 'tool' && item.tokens <= GIST_TOKENS + 2 * FOOTER_TOKENS) return undefined
  return context.memo.get(item, 'smallest card', () => {
    const pieces = piecesOf(context, item)
    const allowances = pieces.map(({ text, tokens, stubTokens }) =>
      text === undefined || tokens >= stubTokens + 2 * FOOTER_TOKENS
        ? Math.min(stubTokens, tokens - 1)
        : tokens,
    )
    return draftCard(context, item, allowances)
  })
}

/** The card that gives each piece its allowance, or nothing if all of them are then whole. */
export function draftCard(context: RequestContext, item: Bulky, allowances: number[]): DraftCard | undefined {
  const cut = piecesOf(context, item).flatMap((piece, index) => {
    const allowance = allowances[index]!
    return allowance < piece.tokens
      ? { piece, saved: piece.tokens - Math.max(allowance, piece.stubTokens) }
      : []
  })
  if (cut.length === 0) return undefined
  const saved = cut.reduce((sum, part) => sum + part.saved, -FOOTER_TOKENS)
  return {
    itemId: item.id,
    seq: item.seq,
    text: cut.map(({ piece }) => piece.stub).join('\n'),
    tokens: item.tokens - saved,
    saved,
    parts: cut.map(({ piece }) => ({
      attachment: piece.attachment,
      length: piece.text?.length ?? 0,
      kept: [],
    })),
    allowances,
  }
}

export function piecesOf(context: RequestContext, item: Bulky): Piece[] {
  const { count, memo } = context
  return memo.get(item, 'pieces', () => {
    const pieces =
      item.role === 'tool' ? [resultPiece(item, callOf(context, item), count)] : attachmentPieces(item, count)
    return pieces.map((piece) => ({ ...piece, stubTokens: count(piece.stub) + 1 }))
  })
}

export function callOf({ history }: RequestContext, result: ToolItem): ToolCall | undefined {
  const caller = newestFirst(history, [{ from: 0, to: result.seq }]).find(
    (item) => item.role === 'assistant' || item.role === 'user',
  )
  return caller?.role === 'assistant'
    ? caller.toolCalls?.find((call) => call.id === result.callId)
    : undefined
}

function resultPiece(
  item: ToolItem,
  call: ToolCall | undefined,
  count: TokenCounter,
): Omit<Piece, 'stubTokens'> {
  const { text, tokens } = item
  const title = `result of ${gist(call?.name ?? item.toolName, NAME_TOKENS, count)} ${gist(call?.arguments ?? '', NAME_TOKENS, count)}`
  const stub = `[Set aside: ${title}, ${text.length} characters]\n${gist(text, GIST_TOKENS, count)}`
  return { title, text, tokens: tokens - MESSAGE_OVERHEAD, stub }
}

function attachmentPieces(item: UserItem, count: TokenCounter): Omit<Piece, 'stubTokens'>[] {
  const files = item.attachments ?? []
  const lengths = files.map((file) => (file.kind === 'text' ? file.text.length : -1))
  // The longest may be megabytes, and what the others leave of the stored count is its size.
  const longest = lengths.indexOf(Math.max(0, ...lengths))
  const pieces = files.map((file, attachment) => {
    const name = gist(file.name, NAME_TOKENS, count)
    const tokens = attachment === longest ? 0 : attachmentTokens(file, count)
    if (file.kind === 'image') {
      const title = `the image ${name}`
      return { attachment, title, tokens, stub: `[Set aside: ${title}, ${file.width} by ${file.height}]` }
    }
    const title = `the file ${name}`
    const stub = frame(
      'attachment',
      `[Set aside: ${title}, ${file.text.length} characters]`,
      gist(file.text, GIST_TOKENS, count),
    )
    return { attachment, title, text: file.text, tokens, stub }
  })
  const rest = pieces.reduce(
    (left, piece) => left - piece.tokens,
    item.tokens - MESSAGE_OVERHEAD - count(item.text),
  )
  return pieces.map((piece) => (piece.attachment === longest ? { ...piece, tokens: rest } : piece))
}

/** The first few words, on one line. */
function gist(text: string, tokens: number, count: TokenCounter): string {
  const start = text
    .slice(0, tokens * 8)
    .replace(/\s+/g, ' ')
    .trim()
  const clipped = clipToTokens(start, tokens, count, 'start')
  return clipped === start && text.length <= tokens * 8 ? clipped : `${clipped}…`
}
