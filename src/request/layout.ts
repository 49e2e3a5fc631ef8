import type { AssistantItem, Item } from '../history/item.ts'
import { endOf } from '../history/ranges.ts'
import { MessageList } from './message-list.ts'
import { recordTextsOf, SIDE_NOTE } from './record-text.ts'
import { cardsById, type Force, type Scene, unfolded } from './scene.ts'

export function readTail(scene: Scene, force: Force): Item[] {
  return unfolded(scene, force.head).flatMap(({ from, to }) => scene.history.read(from, to))
}

/**
 * Puts the parts in order: pins, summary, tail, and recall just before the newest user message. The list counts
 * the tail only. Without `prefix`, all reasoning that might be replayed is counted. With `after`, the items go on
 * from the user message at that position, which is laid out already.
 */
export function layOut(
  scene: Scene,
  force: Force,
  tail: readonly Item[],
  { recall = '', prefix, after }: { recall?: string; prefix?: string; after?: number },
): MessageList {
  const list = new MessageList(scene.count, scene.gauge.profile.key)
  const cards = cardsById(force.cards)
  const newestUser = tail.findLast((item) => item.role === 'user')
  const foldedEnd = endOf(force.head?.folded ?? [])
  const records = after === undefined ? recordTextsOf(force) : { pins: '…', summary: '' }
  let { summary } = records
  let sideFrom = scene.inherited !== undefined && (after ?? -1) < scene.inherited ? scene.inherited : Infinity

  list.addUserText(records.pins)
  for (const item of tail) {
    // The record follows all that it stands for, which inside one long turn includes rounds after its user message.
    if (summary && item.seq >= foldedEnd) {
      list.addUserText(summary)
      summary = ''
    }
    if (item.role === 'user' && item.seq >= sideFrom) {
      list.addUserText(SIDE_NOTE)
      list.tokens += scene.count(SIDE_NOTE)
      sideFrom = Infinity
    }
    if (item === newestUser) list.addUserText(recall)
    const inNewestTurn = item.seq > (newestUser?.seq ?? -1)
    const replayed = item.role === 'assistant' && replaysReasoning(scene, item, inNewestTurn, prefix)
    list.add(item, cards.get(item.id), replayed)
  }
  list.addUserText(summary)
  list.closeRound()
  return list
}

/** Reasoning goes back only to the model that wrote it, and only where that model needs it (R2). */
export function replaysReasoning(
  scene: Scene,
  item: AssistantItem,
  inNewestTurn: boolean,
  prefix?: string,
): boolean {
  const { key, reasoningReplay } = scene.gauge.profile
  if (item.origin?.modelKey !== key) return false
  if (reasoningReplay === 'all') return true
  if (!item.toolCalls?.length) return false
  const rebound = reasoningReplay === 'same-prefix' && prefix !== undefined && item.origin.prefix !== prefix
  return inNewestTurn && !rebound
}
