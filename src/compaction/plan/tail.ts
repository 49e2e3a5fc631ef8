import { inForce, recordTokens, type RequestContext, unfolded } from '../../context/request-context.ts'
import { isMessage, type Item } from '../../history/item.ts'
import { clip, type Range } from '../../history/ranges.ts'
import type { Card, Checkpoint } from '../../history/records.ts'
import { batchesOf, type Unit, unitsBackward } from '../../history/turns.ts'
import { cardFor, isBulky } from '../../memory/cards/card.ts'
import { createCardChooser } from '../../memory/cards/choose-cards.ts'
import { fitPins, pinsFor } from '../../memory/pins/choose-pins.ts'
import { pinsText, summaryFrameTokens } from '../../memory/record-text.ts'
import { replaysReasoning } from '../../request/layout.ts'
import { MessageList } from '../../request/message-list.ts'

/** Which items a compaction folds. */
export interface Fold {
  /** What is to be folded on top of the base checkpoint. Empty: nothing more can fold. */
  pending: Range[]
  /** Set when rounds of the newest turn are folded: the position of its user message, which stays. */
  insideTurn?: number
}

export interface FoldGoal {
  /** Replaces the tail's budget. */
  tailTokens?: number
  /** Keeps every turn after the one that holds this position, and folds all others but the newest. */
  upToSeq?: number
  /** The request cannot be sent as it is, so the newest turn's finished rounds may fold too. */
  forced?: boolean
  /** Tokens to keep free, after a plan that came out too large. */
  slack?: number
}

/** The room for the tail once a full summary and the pins of `head` are in place. */
export function roomForTail(context: RequestContext, head: Checkpoint | undefined): number {
  const { budget } = context
  const pins = recordTokens(context, pinsText(fitPins(context, pinsFor(context, head), budget.pins)))
  return budget.usable - budget.summary - summaryFrameTokens(context) - pins
}

/** Decides where the tail starts. It reads no further back than that. */
export function planFold(context: RequestContext, base: Checkpoint | undefined, goal: FoldGoal = {}): Fold {
  const { history, budget } = context
  const open = unfolded(context, base)
  const room = roomForTail(context, base) - (goal.slack ?? 0)
  const tailTokens = Math.min(room, goal.tailTokens ?? budget.tail)
  const chooseCard = createCardChooser(context, inForce(history).cards)
  let tailFrom = history.length
  let kept = 0
  let turns = 0

  for (const turn of unitsBackward(history, open)) {
    const weight = weigh(context, turn.items, chooseCard, turns === 0)
    if (turns === 0 && weight > room && goal.forced) return planInsideTurn(context, open, turn, room)
    const stays =
      goal.upToSeq === undefined
        ? kept + weight <= (turns === 1 ? room : tailTokens)
        : turn.from > goal.upToSeq
    if (turns > 0 && !stays) break
    kept += weight
    tailFrom = turn.from
    turns++
  }
  return { pending: worthFolding(context, clip(open, 0, tailFrom)) }
}

/** For a newest turn that is too large: cards for the turn's results if that frees enough, otherwise its finished rounds fold as well. */
function planInsideTurn(context: RequestContext, open: Range[], turn: Unit, room: number): Fold {
  const { history, budget } = context
  const before = clip(open, 0, turn.from)
  const opening = turn.items[0]!
  const insideTurn = opening.role === 'user' ? opening.seq : opening.seq - 1
  const rounds = [...unitsBackward(history, clip(open, insideTurn + 1, turn.to), insideTurn)]
  const cardAll = (item: Item): Card | undefined => (isBulky(item) ? cardFor(context, item) : undefined)
  const question = opening.role === 'user' ? weigh(context, [opening], cardAll, true) : 0
  const chooseCard = createCardChooser(context, inForce(history).cards)
  const usual = rounds.map((round) => weigh(context, round.items, chooseCard, true))
  const least = rounds.map((round) => weigh(context, round.items, cardAll, true))

  // Rounds are newest first. The model has not read the newest yet, so that one stays whole if it can.
  const last = question + (usual[0] ?? 0) <= room ? (usual[0] ?? 0) : (least[0] ?? 0)
  const withCards = question + last + least.slice(1).reduce((sum, weight) => sum + weight, 0)
  if (withCards <= room - (budget.usable - budget.enoughAt) || (rounds.length <= 1 && withCards <= room)) {
    return { pending: worthFolding(context, before) }
  }

  let tailFrom = turn.to
  let kept = question
  for (const [index, round] of rounds.entries()) {
    kept += index === 0 ? last : usual[index]!
    if (kept > (index === 0 ? room : Math.min(room, budget.tail))) break
    tailFrom = round.from
  }
  const inside = clip(open, insideTurn + 1, tailFrom)
  return { pending: worthFolding(context, [...before, ...inside]), insideTurn }
}

/** The tokens of some items as they would be sent. `chooseCard` is asked newest first. */
function weigh(
  context: RequestContext,
  items: readonly Item[],
  chooseCard: (item: Item) => Card | undefined,
  inNewestTurn: boolean,
): number {
  const cards = items.toReversed().map(chooseCard).toReversed()
  const list = new MessageList(context.count)
  for (const [index, item] of items.entries()) {
    list.add(item, cards[index], item.role === 'assistant' && replaysReasoning(context, item, inNewestTurn))
  }
  list.closeRound()
  return list.tokens
}

/** Ranges that hold only compaction rows and erased places give a summarizer nothing. */
function worthFolding(context: RequestContext, ranges: Range[]): Range[] {
  return batchesOf(context.history, ranges, 4).some((batch) => batch.some(isMessage)) ? ranges : []
}
