import { chooseCards, squeezeCards } from '../cards/choose-cards.ts'
import type { Card, Checkpoint } from '../history/records.ts'
import { readTail } from '../request/layout.ts'
import { type Measure, measure } from '../request/measure.ts'
import { type Force, inForce, type Scene } from '../request/scene.ts'
import { fitPins, pinsFor } from './choose-pins.ts'

/** What a cut would put in force, and how large the request would then be. */
export interface Candidate extends Force {
  size: Measure
}

function sized(scene: Scene, force: Force): Candidate {
  return { ...force, size: measure(scene, force) }
}

export function current(scene: Scene): Candidate {
  return sized(scene, inForce(scene.history))
}

/** `head` with its pins and exactly these cards. */
export function withCards(scene: Scene, head: Checkpoint | undefined, cards: readonly Card[]): Candidate {
  return sized(scene, { head, cards, pins: fitPins(scene, pinsFor(scene, head), scene.budget.pins) })
}

/** `head` with its pins, and cards for what is old enough. */
export function candidateFor(scene: Scene, head: Checkpoint | undefined): Candidate {
  return withCards(scene, head, chooseCards(scene, head, inForce(scene.history).cards))
}

/** The last resort when nothing more can fold: recent results become cards too, and then pins give way. */
export function squeezed(scene: Scene, candidate: Candidate): Candidate {
  if (candidate.size.fits) return candidate
  const cards = squeezeCards(scene, readTail(scene, candidate), candidate.cards, candidate.size.used)
  const carded = sized(scene, { ...candidate, cards })
  if (carded.size.fits) return carded
  const room = carded.size.raw.pins - (carded.size.used - scene.budget.usable)
  return sized(scene, { ...carded, pins: fitPins(scene, pinsFor(scene, candidate.head), room) })
}
