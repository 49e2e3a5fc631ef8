import { imagesFit } from '../../context/budget.ts'
import { cardsById, type RequestContext, unfolded } from '../../context/request-context.ts'
import type { Item } from '../../history/item.ts'
import type { Card, Checkpoint } from '../../history/records.ts'
import { newestFirst } from '../../history/turns.ts'
import { cardFor, type DraftCard, isBulky } from './card.ts'
import { isAfterLastReply } from './enlarge-cards.ts'

/** Attachments stay whole for their own turn and the next. */
const TURNS_WITH_ATTACHMENTS = 2

/** Returns a function that, given items newest first, says which would be cards after a cut (C1), each at its smallest. */
export function createCardChooser(
  context: RequestContext,
  existing: readonly Card[],
): (item: Item) => Card | undefined {
  const { budget, policy } = context
  const made = cardsById(existing)
  // Anything larger could only be sent by folding all else, and then only just.
  const neverFits = budget.usable - budget.summary - budget.pins
  const images: { bytes: number }[] = []
  let results = 0
  let turns = 0
  return (item) => {
    if (item.role === 'user') turns++
    if (item.role === 'tool') results++
    if (!isBulky(item)) return undefined
    const old = made.get(item.id)
    if (old && !old.parts) return old
    let recent = results <= policy.keepToolResults
    if (item.role === 'user') {
      const own = (item.attachments ?? []).filter((file) => file.kind === 'image')
      images.push(...own)
      recent = turns <= TURNS_WITH_ATTACHMENTS && (own.length === 0 || imagesFit(images))
    }
    if (recent && !old && item.tokens <= neverFits) return undefined
    const smallest = cardFor(context, item)
    const isSmallest =
      old?.parts?.length === smallest?.parts?.length && old?.parts?.every(({ kept }) => kept.length === 0)
    if (!smallest || isSmallest) return old
    return recent ? asRecent(smallest) : smallest
  }
}

/** The cards for the tail that `head` leaves, oldest first. It stops once the tail is plainly too large anyway. */
export function chooseCards(
  context: RequestContext,
  head: Checkpoint | undefined,
  existing: readonly Card[],
): Card[] {
  const choose = createCardChooser(context, existing)
  const cards: Card[] = []
  let tokens = 0
  for (const item of newestFirst(context.history, unfolded(context, head))) {
    const card = choose(item)
    if (card) cards.push(card)
    tokens += card?.tokens ?? item.tokens
    if (tokens > 2 * context.budget.usable) break
  }
  return cards.toReversed()
}

/** Also sets aside recent results and attachments, for a request that is `used` tokens and does not fit. */
export function squeezeCards(
  context: RequestContext,
  tail: readonly Item[],
  cards: readonly Card[],
  used: number,
): Card[] {
  const made = cardsById(cards)
  const spare = tail.flatMap((item) => (isBulky(item) && !made.has(item.id) && cardFor(context, item)) || [])
  // What the model has already read goes first, and the rest only when that is not enough.
  const read = spare.filter((card) => !isAfterLastReply(context.history, card.seq))
  const suffices = used - read.reduce((sum, card) => sum + card.saved, 0) <= context.budget.usable
  return [...cards, ...(suffices ? read : spare).map(asRecent)].toSorted((a, b) => a.seq - b.seq)
}

function asRecent(card: DraftCard): DraftCard {
  return { ...card, recent: true }
}
