import { bodyOf, isMessage, type Item } from '../../history/item.ts'
import { includes, union } from '../../history/ranges.ts'
import type { Passage, TurnRecall } from '../../history/passage.ts'
import { newestFirst, newestUserItem, unitsBackward } from '../../history/turns.ts'
import { chooseRecall } from './choose-recall.ts'
import { renderRecall } from './render-recall.ts'
import { recordTokens } from '../../context/request-context.ts'
import { type CutState, type RequestContext, unfolded } from '../../context/request-context.ts'
import { MESSAGE_OVERHEAD } from '../../text/counter.ts'

/** What recall may draw on: folded items and carded attachments, less what a pin already holds whole (R6). */
function scopeOf({ history }: RequestContext, state: CutState) {
  const itemAt = (seq: number): Item | undefined => history.read(seq, seq + 1)[0]
  const files = state.cards.filter((card) => itemAt(card.seq)?.role === 'user')
  const pinnedWhole = state.pins.filter((pin) => {
    const item = pin.suspended ? undefined : itemAt(pin.seq)
    return item !== undefined && pin.text.trim() === bodyOf(item).trim()
  })
  return {
    scope: union(
      state.head?.folded ?? [],
      files.map(({ seq }) => ({ from: seq, to: seq + 1 })),
    ),
    attachmentsOnly: new Set(files.map((card) => card.itemId)),
    heldItemIds: new Set(pinnedWhole.map((pin) => pin.itemId)),
  }
}

/** The folded passages that bear on `question`, best first. */
export function findPassages(
  context: RequestContext,
  state: CutState,
  query: { question: string; previousTurn: readonly Item[]; budgetTokens: number },
): Passage[] {
  const scope = scopeOf(context, state)
  if (scope.scope.length === 0 || query.budgetTokens <= 0) return []
  return chooseRecall({ history: context.history, count: context.count, ...scope, ...query })
}

/** The recall of a turn that awaits its reply, unless it has one. `used` is the request's size without it. */
export function chooseTurnRecall(
  context: RequestContext,
  state: CutState,
  used: number,
): TurnRecall | undefined {
  const { history, budget } = context
  if (!context.policy.recall || (!state.head && state.cards.length === 0)) return undefined
  const newest = newestFirst(history, unfolded(context, state.head)).find(isMessage)
  if (newest?.role !== 'user' || history.recall()?.userItemId === newest.id) return undefined
  const [previous] = unitsBackward(history, [{ from: context.start, to: newest.seq }])
  const passages = findPassages(context, state, {
    question: newest.text,
    previousTurn: previous?.items ?? [],
    budgetTokens: Math.min(budget.recall, budget.usable - used) - MESSAGE_OVERHEAD,
  })
  return { userItemId: newest.id, passages }
}

/** The newest turn's recall, less what has since been unfolded or erased, or no longer has room. */
export function storedRecall(
  context: RequestContext,
  state: CutState,
  used: number,
): { passages: Passage[]; text: string; tokens: number } {
  const { history } = context
  const stored = context.policy.recall ? history.recall() : undefined
  let passages: Passage[] = []
  if (stored?.passages.length && stored.userItemId === newestUserItem(history, history.length)?.id) {
    const { scope, heldItemIds } = scopeOf(context, state)
    passages = stored.passages.filter(({ itemId, seq }) => {
      const item = history.read(seq, seq + 1)[0]
      return item?.id === itemId && isMessage(item) && includes(scope, seq) && !heldItemIds.has(itemId)
    })
  }
  const room = context.budget.usable - used
  for (;;) {
    const text = passages.length > 0 ? renderRecall(history, passages) : ''
    const tokens = recordTokens(context, text)
    if (tokens <= room || passages.length === 0) return { passages, text, tokens }
    passages = passages.slice(0, Math.floor((passages.length * Math.max(0, room)) / tokens))
  }
}
