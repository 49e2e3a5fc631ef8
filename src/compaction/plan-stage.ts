import type { History } from '../history/history.ts'
import { dayOf, isMessage, type Message } from '../history/item.ts'
import { clip, type Range, sizeOf } from '../history/ranges.ts'
import type { Card } from '../history/records.ts'
import { type Unit, unitsBackward, unitsForward } from '../history/turns.ts'
import type { FoldPlan } from './plan-fold.ts'

/** What quoting adds to an item's stored count: a little for its speaker, and a line for each new day. */
const QUOTE_TOKENS = 2
const DATE_TOKENS = 10
/** More oversized turns than this are not each worth a checkpoint of their own. */
const MOST_OVERSIZED_TURNS = 32

declare const planned: unique symbol

/** The messages of one stage. Only the planner can make one, so nothing from the tail can reach a summarizer (F1). */
export interface StageSources {
  readonly [planned]: true
  ranges: Range[]
  /** Each whole, or as the card that the chat model saw. */
  messages: readonly Message[]
}

export type StagePlan =
  | { kind: 'fold'; sources: StageSources; final: boolean }
  | { kind: 'refuse'; reason: 'oldest-turn-too-large' | 'unresolved'; ranges: Range[] }

export interface StageInput extends FoldPlan {
  history: Pick<History, 'read'>
  /** The cards in force, by item id. */
  cards: ReadonlyMap<string, Card>
  roomTokens: number
}

/** The largest run of oldest whole turns that fits one stage (S2). */
export function planStage(input: StageInput): StagePlan {
  const { history, pending, cards } = input
  const taken: Unit[] = []
  let tokens = 0
  let final = true
  for (const unit of unitsForward(history, pending, input.insideTurn)) {
    tokens += costOf(unit, cards)
    if (tokens > input.roomTokens) {
      if (taken.length === 0)
        return { kind: 'refuse', reason: 'oldest-turn-too-large', ranges: clip(pending, 0, unit.to) }
      final = false
      break
    }
    taken.push(unit)
  }
  const ranges = final ? pending : clip(pending, 0, taken.at(-1)!.to)
  const items = taken.flatMap((unit) => unit.items)
  if (items.length !== sizeOf(ranges)) return { kind: 'refuse', reason: 'unresolved', ranges: pending }
  const messages = items.filter(isMessage).map((message) => asSeen(message, cards.get(message.id)))
  return { kind: 'fold', sources: { ranges, messages } as unknown as StageSources, final }
}

/** How many stages the newest turns need, up to `most`, and the oldest part that those cannot reach (S5). */
export function planReach(input: StageInput, most: number): { stages: number; beyond: Range[] } {
  let stages = 0
  let oversized = 0
  let left = 0
  for (const unit of unitsBackward(input.history, input.pending, input.insideTurn)) {
    const cost = costOf(unit, input.cards)
    const tooLarge = cost > input.roomTokens
    const opensStage = !tooLarge && (cost > left || left === 0)
    if (tooLarge ? ++oversized > MOST_OVERSIZED_TURNS : opensStage && stages === most) {
      return { stages, beyond: clip(input.pending, 0, unit.to) }
    }
    if (opensStage) stages++
    left = tooLarge ? 0 : (opensStage ? input.roomTokens : left) - cost
  }
  return { stages, beyond: [] }
}

function costOf(unit: Unit, cards: ReadonlyMap<string, Card>): number {
  const days = new Set(unit.items.flatMap((item) => dayOf(item) ?? []))
  const sizes = unit.items.filter(isMessage).map((item) => (cards.get(item.id) ?? item).tokens + QUOTE_TOKENS)
  return sizes.reduce((sum, size) => sum + size, days.size * DATE_TOKENS)
}

function asSeen(message: Message, card: Card | undefined): Message {
  if (!card) return message
  if (message.role !== 'user') return { ...message, text: card.text, tokens: card.tokens }
  const { itemId: id, text, tokens } = card
  const attachment = {
    id,
    kind: 'text' as const,
    name: 'set aside',
    mediaType: 'text/plain',
    bytes: text.length,
    text,
  }
  return { ...message, attachments: [attachment], tokens }
}
