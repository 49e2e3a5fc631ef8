import type { Item, ToolCall, ToolItem, UserItem } from '../../history/item.ts'
import type { Card } from '../../history/records.ts'
import { clipToTokens, MESSAGE_OVERHEAD, type TokenCounter } from '../../text/counter.ts'

const EXCERPT_TOKENS = 24
const ARGUMENT_TOKENS = 20
/** Room for a footer, and the least that a card must save: it is planned before the footer is worded. */
const FOOTER_TOKENS = 28

export type Bulky = ToolItem | UserItem

/** What a host's reader is given to find an original again. */
export function handleOf(seq: number): string {
  return `item-${seq}`
}

export function seqOfHandle(handle: string): number | undefined {
  const digits = /^\s*(?:item-)?(\d{1,9})\s*$/.exec(handle)?.[1]
  return digits === undefined ? undefined : Number(digits)
}

function defaultFooter(handle: string): string {
  return `The full text is stored under the handle ${handle}.`
}

export function isBulky(item: Item): item is Bulky {
  return item.role === 'tool' || (item.role === 'user' && Boolean(item.attachments?.length))
}

/** A card that has no footer yet. Its `tokens` leave room for one. */
export interface DraftCard extends Card {
  draft: true
}

export function isDraft(card: Card): card is DraftCard {
  return 'draft' in card
}

const drafts = new WeakMap<Bulky, DraftCard | null>()

/** The item's card, if it is smaller than the item. An image's card always counts as smaller, for its bytes. */
export function draftCard(
  item: Bulky,
  findCall: () => ToolCall | undefined,
  count: TokenCounter,
): DraftCard | undefined {
  if (item.role === 'tool' && item.tokens <= EXCERPT_TOKENS + 2 * FOOTER_TOKENS) return undefined
  let card = drafts.get(item)
  if (card === undefined) {
    const text = item.role === 'tool' ? resultText(item, findCall(), count) : attachmentsText(item, count)
    const tokens =
      MESSAGE_OVERHEAD + count(text) + FOOTER_TOKENS + (item.role === 'user' ? count(item.text) : 0)
    const saved = item.tokens - tokens
    const hasImage = item.role === 'user' && item.attachments?.some((file) => file.kind === 'image')
    card =
      saved >= FOOTER_TOKENS || hasImage
        ? { itemId: item.id, seq: item.seq, text, tokens, saved, draft: true }
        : null
    drafts.set(item, card)
  }
  return card ?? undefined
}

/** Words the footer, now that the body is really set aside (C2). A finished card is returned as it is (C4). */
export function finishCard(card: Card, count: TokenCounter, footer = defaultFooter): Card {
  if (!isDraft(card)) return card
  const lastLine = footer(handleOf(card.seq))
  const extra = count(`\n${lastLine}`) - FOOTER_TOKENS
  const { itemId, seq } = card
  return {
    itemId,
    seq,
    text: `${card.text}\n${lastLine}`,
    tokens: card.tokens + extra,
    saved: card.saved - extra,
  }
}

function excerpt(text: string, tokens: number, count: TokenCounter): string {
  const start = text
    .slice(0, tokens * 8)
    .replace(/\s+/g, ' ')
    .trim()
  const clipped = clipToTokens(start, tokens, count, 'start')
  return clipped === start && text.length <= tokens * 8 ? clipped : `${clipped}…`
}

function resultText(item: ToolItem, call: ToolCall | undefined, count: TokenCounter): string {
  const name = excerpt(call?.name ?? item.toolName, ARGUMENT_TOKENS, count)
  const input = excerpt(call?.arguments ?? '', ARGUMENT_TOKENS, count)
  const start = excerpt(item.text, EXCERPT_TOKENS, count)
  return `[Set aside: result of ${name} ${input}, ${item.text.length} characters]\n${start}`
}

function attachmentsText(item: UserItem, count: TokenCounter): string {
  const lines = (item.attachments ?? []).map((file) => {
    const name = excerpt(file.name, ARGUMENT_TOKENS, count)
    return file.kind === 'image'
      ? `[Set aside: the image ${name}, ${file.width} by ${file.height}]`
      : `[Set aside: the file ${name}, ${file.text.length} characters] ${excerpt(file.text, EXCERPT_TOKENS, count)}`
  })
  return lines.join('\n')
}
