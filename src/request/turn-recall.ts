import { bodyOf, isMessage, type Item } from '../history/item.ts'
import { includes, union } from '../history/ranges.ts'
import type { Passage } from '../history/records.ts'
import { newestFirst, newestUserItem, unitsBackward } from '../history/turns.ts'
import { chooseRecall } from '../recall/choose-recall.ts'
import { renderRecall } from '../recall/render-recall.ts'
import { type Measure, recordTokens } from './measure.ts'
import { type Force, type Scene, unfolded } from './scene.ts'
import { MESSAGE_OVERHEAD } from '../tokens/counter.ts'

/** What recall may draw on: folded items and carded attachments, less what a pin already holds whole (R6). */
function scopeOf({ history }: Scene, force: Force) {
  const itemAt = (seq: number): Item | undefined => history.read(seq, seq + 1)[0]
  const files = force.cards.filter((card) => itemAt(card.seq)?.role === 'user')
  const pinnedWhole = force.pins.filter((pin) => {
    const item = pin.suspended ? undefined : itemAt(pin.seq)
    return item !== undefined && pin.text.trim() === bodyOf(item).trim()
  })
  return {
    scope: union(
      force.head?.folded ?? [],
      files.map(({ seq }) => ({ from: seq, to: seq + 1 })),
    ),
    attachmentsOnly: new Set(files.map((card) => card.itemId)),
    heldItemIds: new Set(pinnedWhole.map((pin) => pin.itemId)),
  }
}

/** The folded passages that bear on `question`, best first. */
export function findPassages(
  scene: Scene,
  force: Force,
  query: { question: string; previousTurn: readonly Item[]; budgetTokens: number },
): Passage[] {
  const scope = scopeOf(scene, force)
  if (scope.scope.length === 0 || query.budgetTokens <= 0) return []
  return chooseRecall({ history: scene.history, count: scene.count, ...scope, ...query })
}

/** Chooses and stores the recall of a turn that awaits its reply, unless it has one. */
export function recallOnce(scene: Scene, force: Force, size: Measure): void {
  const { history, budget } = scene
  if (!scene.policy.recall || (!force.head && force.cards.length === 0)) return
  const newest = newestFirst(history, unfolded(scene, force.head)).find(isMessage)
  if (newest?.role !== 'user' || history.recall()?.userItemId === newest.id) return
  const [previous] = unitsBackward(history, [{ from: scene.start, to: newest.seq }])
  const passages = findPassages(scene, force, {
    question: newest.text,
    previousTurn: previous?.items ?? [],
    budgetTokens: Math.min(budget.recall, budget.usable - size.used) - MESSAGE_OVERHEAD,
  })
  history.setRecall({ userItemId: newest.id, passages })
}

/** The newest turn's recall, less what has since been unfolded or erased, or no longer has room. */
export function storedRecall(
  scene: Scene,
  force: Force,
  size: Measure,
): { passages: Passage[]; text: string; tokens: number } {
  const { history } = scene
  const stored = scene.policy.recall ? history.recall() : undefined
  let passages: Passage[] = []
  if (stored?.passages.length && stored.userItemId === newestUserItem(history, history.length)?.id) {
    const { scope, heldItemIds } = scopeOf(scene, force)
    passages = stored.passages.filter(({ itemId, seq }) => {
      const item = history.read(seq, seq + 1)[0]
      return item?.id === itemId && isMessage(item) && includes(scope, seq) && !heldItemIds.has(itemId)
    })
  }
  const room = scene.budget.usable - size.used
  for (;;) {
    const text = passages.length > 0 ? renderRecall(history, passages) : ''
    const tokens = recordTokens(scene, text)
    if (tokens <= room || passages.length === 0) return { passages, text, tokens }
    passages = passages.slice(0, Math.floor((passages.length * Math.max(0, room)) / tokens))
  }
}
