import { chooseCards, squeezeCards } from '../memory/cards/choose-cards.ts'
import type { Card, Checkpoint } from '../history/records.ts'
import { readTail } from '../request/layout.ts'
import { type Measure, measure } from '../request/measure.ts'
import { type CutState, inForce, type RequestContext } from '../context/request-context.ts'
import { fitPins, pinsFor } from '../memory/pins/choose-pins.ts'

/** What a cut would put in force, and how large the request would then be. */
export interface Candidate extends CutState {
  size: Measure
}

function sized(context: RequestContext, state: CutState): Candidate {
  return { ...state, size: measure(context, state) }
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

/** `head` with its pins, and cards for what is old enough. */
export function candidateFor(context: RequestContext, head: Checkpoint | undefined): Candidate {
  return withCards(context, head, chooseCards(context, head, inForce(context.history).cards))
}

/** The last resort when nothing more can fold: recent results become cards too, and then pins give way. */
export function squeezed(context: RequestContext, candidate: Candidate): Candidate {
  if (candidate.size.fits) return candidate
  const cards = squeezeCards(context, readTail(context, candidate), candidate.cards, candidate.size.used)
  const carded = sized(context, { ...candidate, cards })
  if (carded.size.fits) return carded
  const room = carded.size.raw.pins - (carded.size.used - context.budget.usable)
  return sized(context, { ...carded, pins: fitPins(context, pinsFor(context, candidate.head), room) })
}
