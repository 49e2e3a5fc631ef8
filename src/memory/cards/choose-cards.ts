import type { Item, ToolCall, ToolItem } from '../../history/item.ts'
import type { Card, Checkpoint } from '../../history/records.ts'
import { newestFirst } from '../../history/turns.ts'
import { imagesFit } from '../../context/budget.ts'
import { cardsById, type RequestContext, unfolded } from '../../context/request-context.ts'
import { type Bulky, draftCard, isBulky } from './card.ts'

/** Attachments stay whole for their own turn and the next. */
const TURNS_WITH_ATTACHMENTS = 2

function callOf({ history }: RequestContext, result: ToolItem): ToolCall | undefined {
  const caller = newestFirst(history, [{ from: 0, to: result.seq }]).find(
    (item) => item.role === 'assistant' || item.role === 'user',
  )
  return caller?.role === 'assistant'
    ? caller.toolCalls?.find((call) => call.id === result.callId)
    : undefined
}

export function cardFor(context: RequestContext, item: Bulky): Card | undefined {
  return draftCard(item, () => (item.role === 'tool' ? callOf(context, item) : undefined), context.count)
}

/** Returns a function that, given items newest first, says which would be cards after a cut (C1). */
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
    if (made.has(item.id)) return made.get(item.id)
    let keep = results <= policy.keepToolResults
    if (item.role === 'user') {
      const own = (item.attachments ?? []).filter((file) => file.kind === 'image')
      images.push(...own)
      keep = turns <= TURNS_WITH_ATTACHMENTS && (own.length === 0 || imagesFit(images))
    }
    return keep && item.tokens <= neverFits ? undefined : cardFor(context, item)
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
  const { usable, enoughAt } = context.budget
  const made = cardsById(cards)
  const spare = tail.flatMap((item) => (isBulky(item) && !made.has(item.id) && cardFor(context, item)) || [])
  const lastStep = tail.findLast((item) => item.role === 'assistant' || item.role === 'user')?.seq ?? 0
  // What the model has already seen goes first. What it has not goes only when that is not enough, largest first.
  const seen = spare.filter((card) => card.seq < lastStep)
  const seenSuffice = used - seen.reduce((sum, card) => sum + card.saved, 0) <= usable
  const squeezed = [...cards]
  let left = used
  for (const card of seenSuffice ? seen : spare.toSorted((a, b) => b.saved - a.saved)) {
    if (left <= (seenSuffice ? enoughAt : usable)) break
    squeezed.push(card)
    left -= card.saved
  }
  return squeezed.toSorted((a, b) => a.seq - b.seq)
}
