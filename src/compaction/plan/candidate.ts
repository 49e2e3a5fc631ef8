import { type CutState, inForce, type RequestContext } from '../../context/request-context.ts'
import type { Card, Checkpoint } from '../../history/records.ts'
import { chooseCards, squeezeCards } from '../../memory/cards/choose-cards.ts'
import { enlargeCards, isUnread } from '../../memory/cards/enlarge-cards.ts'
import { fitPins, pinsFor } from '../../memory/pins/choose-pins.ts'
import { readTail } from '../../request/layout.ts'
import { type Measure, measure } from '../../request/measure.ts'

/** What a cut would put in force, and how large the request would then be. */
export interface Candidate extends CutState {
  size: Measure
  /** What `size.used` would be if every new card were as short as it can be. */
  least: number
}

function sized(context: RequestContext, state: CutState): Candidate {
  const size = measure(context, state)
  return { ...state, size, least: size.used }
}

/** Gives the room that is left to recent results and attachments that do not fit whole (C5). */
function enlarged(context: RequestContext, shortest: Candidate): Candidate {
  const cards = shortest.size.fits && enlargeCards(context, shortest.cards, shortest.size.used)
  const larger = cards && sized(context, { ...shortest, cards })
  return larger && larger.size.fits ? { ...larger, least: shortest.least } : shortest
}

export function current(context: RequestContext): Candidate {
  return sized(context, inForce(context.history))
}

/** `head` with its pins and exactly these cards. */
export function withCards(
  context: RequestContext,
  head: Checkpoint | undefined,
  cards: readonly Card[],
): Candidate {
  return sized(context, { head, cards, pins: fitPins(context, pinsFor(context, head), context.budget.pins) })
}

/** `head` with its pins, and cards for what is too old or too large to send whole. */
export function candidateFor(context: RequestContext, head: Checkpoint | undefined): Candidate {
  return enlarged(
    context,
    withCards(context, head, chooseCards(context, head, inForce(context.history).cards)),
  )
}

/** The last resort when nothing more can fold: recent results become cards too, and then pins give way. */
export function squeezed(context: RequestContext, candidate: Candidate): Candidate {
  if (candidate.size.fits) return candidate
  const cards = squeezeCards(context, readTail(context, candidate), candidate.cards, candidate.size.used)
  const carded = sized(context, { ...candidate, cards })
  if (carded.size.fits) return enlarged(context, carded)
  const room = carded.size.raw.pins - (carded.size.used - context.budget.usable)
  return sized(context, { ...carded, pins: fitPins(context, pinsFor(context, candidate.head), room) })
}

/** The model would get little of a file or result that it has not read yet, unless older turns fold first. */
export function crowdsOutNewest(context: RequestContext, { cards, least }: Candidate): boolean {
  return least > context.budget.enoughAt && cards.some((card) => isUnread(context, card))
}
