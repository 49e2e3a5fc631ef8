import { type Budget, planBudget } from '../budget/budget.ts'
import type { Gauge } from '../budget/gauge.ts'
import type { History } from '../history/history.ts'
import { type Range, subtract } from '../history/ranges.ts'
import type { Card, Checkpoint, Cut, Pin } from '../history/records.ts'
import type { Policy } from '../options.ts'
import type { SummaryWriter } from '../summary/summarizer.ts'
import { MESSAGE_OVERHEAD, type TokenCounter } from '../tokens/counter.ts'

/** All that a request and its compaction depend on. */
export interface Setting {
  history: History
  policy: Policy
  count: TokenCounter
  gauge: Gauge
  /** Absent: only the quick summary is available. */
  writer?: SummaryWriter
  /** Shortens a summary that is over budget. Absent: the writer does. */
  compressor?: SummaryWriter
  /** Comes before the history's own leading system messages. */
  systemPrompt: string
  toolTokens: number
  autoCompact: boolean
  /** A cap on the window for this conversation. */
  window?: number
  /** In a side conversation, how many of the first items are its parent's. */
  inherited?: number
}

/** A setting with its system prompt and budget worked out. */
export interface Scene extends Setting {
  system: string
  /** The first position after the leading system messages. */
  start: number
  budget: Budget
}

/** What stands in for, or stays beside, the original items. */
export interface Force {
  head?: Checkpoint
  cards: readonly Card[]
  pins: readonly Pin[]
}

export function sceneOf(setting: Setting): Scene {
  const { history, count, gauge, writer } = setting
  const prompts = [setting.systemPrompt]
  let start = 0
  for (let seq = 0; ; seq++) {
    const [item] = history.read(seq, Math.min(seq + 1, history.length))
    if (item?.role !== 'system' && item?.role !== 'erased') break
    prompts.push(item.text)
    if (item.role === 'system') start = item.seq + 1
  }
  const system = prompts.filter((prompt) => prompt.trim()).join('\n\n')
  const fixed = setting.toolTokens + (system ? count(system) + MESSAGE_OVERHEAD : 0)
  const limits = gauge.limits(setting.window)
  const summaryLimits =
    writer && writer.gauge.profile.key !== gauge.profile.key ? writer.gauge.limits() : limits
  return { ...setting, system, start, budget: planBudget(limits, fixed, summaryLimits) }
}

export function forceOf(history: History, cut: Cut | undefined): Force {
  const head = cut?.headId === undefined ? undefined : history.checkpoint(cut.headId)
  return { head, cards: cut?.cards ?? [], pins: cut?.pins ?? [] }
}

export function inForce(history: History): Force {
  return forceOf(history, history.cut())
}

/** The positions that `head` leaves in the tail. */
export function unfolded(scene: Scene, head: Checkpoint | undefined): Range[] {
  return subtract([{ from: scene.start, to: scene.history.length }], head?.folded ?? [])
}

export function tokensIn(history: History, ranges: readonly Range[]): number {
  return ranges.reduce((sum, { from, to }) => sum + history.tokens(from, to), 0)
}

export function cardsById(cards: readonly Card[]): Map<string, Card> {
  return new Map(cards.map((card) => [card.itemId, card]))
}
