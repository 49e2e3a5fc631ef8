import type { History, ReadonlyHistory } from '../history/history.ts'
import type { Pin } from '../history/pin.ts'
import { type Range, subtract } from '../history/ranges.ts'
import type { Card, Checkpoint, Cut } from '../history/records.ts'
import type { OtherConversations } from '../history/search/other-conversations.ts'
import { MESSAGE_OVERHEAD, type TokenCounter } from '../text/counter.ts'
import { type Budget, planBudget } from './budget.ts'
import { Memo } from './memo.ts'
import type { ModelLimits } from './model-limits.ts'
import type { Policy } from './options.ts'
import type { SummaryWriter } from './summarizer.ts'

/** A summary writer, with a cap on its window for the rest of a run whose calls its server would not take. */
export type Writer = SummaryWriter & { window?: number }

/** All that a request and its compaction depend on. */
export interface RequestInputs {
  history: History
  policy: Policy
  count: TokenCounter
  modelLimits: ModelLimits
  /** Absent: only the quick summary is available. */
  writer?: Writer
  /** Shortens a summary that is over budget. Absent: the writer does. */
  compressor?: SummaryWriter
  /** Comes before the history's own leading system messages. */
  systemPrompt: string
  /** Framed text from other conversations, such as a project's pins. It goes first, and no summarizer sees it. */
  carried?: string
  /** The texts of the pins in `carried`. */
  carriedRules?: readonly string[]
  /** The other conversations that recall may draw on (J1). */
  project?: OtherConversations
  toolTokens: number
  /** Whether the model is offered `search_history` and `read_original`. Only then may a request name them. */
  historyTools?: boolean
  autoCompact: boolean
  /** A cap on the window for this conversation. */
  window?: number
  /** In a side conversation, how many of the first items are its parent's. */
  inherited?: number
}

type Readable = Omit<RequestInputs, 'history'> & { history: ReadonlyHistory }

/** The inputs with their system prompt and budget worked out. Code that takes one can plan, and cannot write. */
export interface RequestContext extends Readable {
  system: string
  /** The first position after the leading system messages. */
  start: number
  budget: Budget
  memo: Memo
}

/** What a cut puts in force: the summary, the cards in the tail, and the pins. */
export interface CutState {
  head?: Checkpoint
  cards: readonly Card[]
  pins: readonly Pin[]
}

export function contextOf(inputs: Readable, memo = new Memo()): RequestContext {
  const { history, modelLimits, writer } = inputs
  const prompts = [inputs.systemPrompt]
  let start = 0
  for (let seq = 0; ; seq++) {
    const [item] = history.read(seq, Math.min(seq + 1, history.length))
    if (item?.role !== 'system' && item?.role !== 'erased') break
    prompts.push(item.text)
    if (item.role === 'system') start = item.seq + 1
  }
  const system = prompts.filter((prompt) => prompt.trim()).join('\n\n')
  const fixed = inputs.toolTokens + recordTokens(inputs, system) + recordTokens(inputs, inputs.carried ?? '')
  const limits = modelLimits.current(inputs.window)
  const summaryLimits =
    writer && writer.modelLimits.profile.key !== modelLimits.profile.key
      ? writer.modelLimits.current()
      : limits
  return { ...inputs, system, start, memo, budget: planBudget(limits, fixed, summaryLimits) }
}

export function stateOfCut(history: ReadonlyHistory, cut: Cut | undefined): CutState {
  const head = cut?.headId === undefined ? undefined : history.checkpoint(cut.headId)
  return { head, cards: cut?.cards ?? [], pins: cut?.pins ?? [] }
}

export function inForce(history: ReadonlyHistory): CutState {
  return stateOfCut(history, history.cut())
}

/** The positions that `head` leaves in the tail. */
export function unfolded(context: RequestContext, head: Checkpoint | undefined): Range[] {
  return subtract([{ from: context.start, to: context.history.length }], head?.folded ?? [])
}

export function tokensIn(history: ReadonlyHistory, ranges: readonly Range[]): number {
  return ranges.reduce((sum, { from, to }) => sum + history.tokens(from, to), 0)
}

export function cardsById(cards: readonly Card[]): Map<string, Card> {
  return new Map(cards.map((card) => [card.itemId, card]))
}

export function recordTokens(context: Pick<RequestContext, 'count'>, text: string): number {
  return text ? context.count(text) + MESSAGE_OVERHEAD : 0
}
