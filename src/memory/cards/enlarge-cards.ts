import { cardsById, inForce, type RequestContext } from '../../context/request-context.ts'
import type { ReadonlyHistory } from '../../history/history.ts'
import type { Card } from '../../history/records.ts'
import { newestFirst } from '../../history/turns.ts'
import { type Bulky, draftCard, type DraftCard, isDraft, piecesOf } from './card.ts'

/** What the model has yet to read may fill this share of the room. It is under the threshold, so a follow-up finds it there. */
const UNREAD_SHARE = 0.76
/** A card that is in force stays, unless it is this much larger than its successor would be. */
const TOLERANCE = 1.05

/** Whether the model has not spoken since the item at `seq`. */
export function isAfterLastReply(history: ReadonlyHistory, seq: number): boolean {
  return !newestFirst(history, [{ from: seq + 1, to: history.length }]).some(
    (item) => item.role === 'assistant',
  )
}

/** Whether the card cuts down something that the model has yet to read. */
export function isUnread({ history }: RequestContext, card: Card): boolean {
  return isDraft(card) && Boolean(card.recent) && isAfterLastReply(history, card.seq)
}

/**
 * Shares the room that a request of `used` tokens leaves among its recent cards, so that each result or attachment is
 * cut only as far as need be (C5). Returns nothing if there are none.
 */
export function enlargeCards(
  context: RequestContext,
  cards: readonly Card[],
  used: number,
): Card[] | undefined {
  const { usable, enoughAt } = context.budget
  const recent = cards.filter(isDraft).filter((card) => card.recent)
  if (recent.length === 0) return undefined
  const unread = recent.filter((card) => isUnread(context, card))
  const replaced = new Map<Card, Card | undefined>()
  const share = (group: DraftCard[], limit: number): void => {
    for (const [card, larger] of shareOut(context, group, limit - used)) {
      replaced.set(card, larger)
      used += card.saved - (larger?.saved ?? 0)
    }
  }
  const fitsWhole = unread.reduce((sum, card) => sum + card.saved, used) <= usable
  share(unread, fitsWhole ? Infinity : Math.max(UNREAD_SHARE * usable, (used + usable) / 2))
  for (const card of recent.toReversed()) if (!replaced.has(card)) share([card], enoughAt)
  return cards.flatMap((card) => (replaced.has(card) ? (replaced.get(card) ?? []) : card))
}

/** Images that fit go first. Then each text gets an equal share, and one that needs less leaves the rest to the others. */
function shareOut(context: RequestContext, cards: DraftCard[], room: number): [Card, Card | undefined][] {
  const plans = cards.map((card) => {
    const item = context.history.read(card.seq, card.seq + 1)[0] as Bulky
    return { card, item, allowances: [...card.allowances] }
  })
  const wants = plans
    .flatMap(({ item, allowances }) =>
      piecesOf(context, item).map((piece, index) => ({
        allowances,
        index,
        isImage: piece.text === undefined,
        more: piece.tokens - allowances[index]!,
      })),
    )
    .toSorted((a, b) => Number(b.isImage) - Number(a.isImage) || a.more - b.more)
  let left = Math.max(0, room)
  for (const [at, { allowances, index, isImage, more }] of wants.entries()) {
    const given = isImage ? (more <= left ? more : 0) : Math.min(more, Math.floor(left / (wants.length - at)))
    allowances[index]! += given
    left -= given
  }
  const made = cardsById(inForce(context.history).cards)
  return plans.map(({ card, item, allowances }) => {
    const larger = draftCard(context, item, allowances)
    const old = made.get(card.itemId)
    return [
      card,
      old && old.tokens <= TOLERANCE * (larger ?? item).tokens ? old : larger && { ...larger, recent: true },
    ]
  })
}
