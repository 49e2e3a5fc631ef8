import type { ReadonlyHistory } from '../../history/history.ts'
import { dayOf, isMessage, type Message } from '../../history/item.ts'
import { clip, type Range, sizeOf } from '../../history/ranges.ts'
import type { Card, QuickReason } from '../../history/records.ts'
import { type Unit, unitsBackward, unitsForward } from '../../history/turns.ts'
import { asSent } from '../../memory/cards/card.ts'
import type { Fold } from './tail.ts'

/** What quoting adds to an item's stored count: a little for its speaker, and a line for each new day. */
const QUOTE_TOKENS = 2
const DATE_TOKENS = 10
/** More oversized rounds than this are not each worth a checkpoint of their own. */
const MOST_OVERSIZED = 32

declare const planned: unique symbol

/** What one checkpoint folds. Only the planner can make one, so nothing from the tail can reach any summary (F1). */
export type Sources = Range[] & { readonly [planned]: true }

/** The next checkpoint of a run. */
export type Step =
  /** `messages` are each whole, or as the card that the chat model saw. */
  | { kind: 'model'; sources: Sources; messages: readonly Message[]; final: boolean }
  | { kind: 'quick'; sources: Sources; reason: QuickReason }
  /** The summary is brought within a budget that has shrunk (B3). */
  | { kind: 'bound'; sources: Sources }

export interface StageInput extends Fold {
  history: Pick<ReadonlyHistory, 'read'>
  /** The cards in force, by item id. */
  cards: ReadonlyMap<string, Card>
  roomTokens: number
}

export const BOUND_STEP: Step = { kind: 'bound', sources: [] as Range[] as Sources }

/** The quick summary takes all that is pending before `end`. */
export function quickStep({ pending }: Fold, reason: QuickReason, end = Infinity): Step {
  return { kind: 'quick', sources: clip(pending, 0, end) as Sources, reason }
}

/** The longest run of oldest whole turns that fits one stage (S2). */
export function planStage(input: StageInput): Step {
  const { history, pending, cards, roomTokens } = input
  const taken: Unit[] = []
  let tokens = 0
  let final = true
  for (const unit of unitsForward(history, pending, input.insideTurn).flatMap((turn) => split(turn, input))) {
    tokens += costOf(unit, cards)
    if (tokens > roomTokens) {
      if (taken.length === 0) return quickStep(input, 'turn-too-large', unit.to)
      final = false
      break
    }
    taken.push(unit)
  }
  const sources = (final ? pending : clip(pending, 0, taken.at(-1)!.to)) as Sources
  const items = taken.flatMap((unit) => unit.items)
  if (items.length !== sizeOf(sources)) return quickStep(input, 'unresolved')
  const messages = items.filter(isMessage).map((message) => asSent(message, cards.get(message.id)))
  return { kind: 'model', sources, messages, final }
}

/** The end of the oldest part that `stages` stages cannot reach, or 0 if they reach all (S5). */
export function endOfUnreachable(input: StageInput, stages: number): number {
  const { history, pending, cards, roomTokens } = input
  let used = 0
  let oversized = 0
  let left = 0
  for (const unit of unitsBackward(history, pending, input.insideTurn).flatMap((turn) =>
    split(turn, input).toReversed(),
  )) {
    const cost = costOf(unit, cards)
    const tooLarge = cost > roomTokens
    const opensStage = !tooLarge && (cost > left || left === 0)
    if (tooLarge ? ++oversized > MOST_OVERSIZED : opensStage && used === stages) return unit.to
    if (opensStage) used++
    left = tooLarge ? 0 : (opensStage ? roomTokens : left) - cost
  }
  return 0
}

/** A turn whole or, if no stage could hold it, as its user message and its rounds. */
function split(turn: Unit, { history, pending, cards, roomTokens }: StageInput): Unit[] {
  if (costOf(turn, cards) <= roomTokens) return [turn]
  return [...unitsForward(history, clip(pending, turn.from, turn.to), -1)]
}

function costOf(unit: Unit, cards: ReadonlyMap<string, Card>): number {
  const days = new Set(unit.items.flatMap((item) => dayOf(item) ?? []))
  const sizes = unit.items.filter(isMessage).map((item) => (cards.get(item.id) ?? item).tokens + QUOTE_TOKENS)
  return sizes.reduce((sum, size) => sum + size, days.size * DATE_TOKENS)
}
