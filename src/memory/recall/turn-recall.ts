import { type CutState, recordTokens, type RequestContext, unfolded } from '../../context/request-context.ts'
import { isMessage } from '../../history/item.ts'
import type { Passage, TurnRecall } from '../../history/passage.ts'
import { includes, subtract } from '../../history/ranges.ts'
import { newestFirst, newestUserItem } from '../../history/turns.ts'
import { MESSAGE_OVERHEAD } from '../../text/counter.ts'
import { chooseRecall } from './choose-recall.ts'
import { recallSourcesOf } from './recall-input.ts'
import { fitRecall, renderRecall } from './render-recall.ts'

const roomAfter = (context: RequestContext, used: number): number =>
  context.budget.usable - used - MESSAGE_OVERHEAD

/** The recall of a turn that awaits its reply, unless it has one. `used` is the request's size without it. */
export function chooseTurnRecall(
  context: RequestContext,
  state: CutState,
  used: number,
): TurnRecall | undefined {
  if (!context.policy.recall) return undefined
  const sources = recallSourcesOf(context, state)
  if (sources.scope.length === 0) return undefined
  // A host's note, or the start of a reply, may follow the question.
  const tail = newestFirst(context.history, unfolded(context, state.head))
  const newest = tail.find(({ role }) => role === 'user' || role === 'tool')
  if (newest?.role !== 'user' || context.history.recall()?.userItemId === newest.id) return undefined
  const { history } = sources
  const end = history.start + newest.seq
  const passages = chooseRecall({ ...sources, question: newest.text, end, room: roomAfter(context, used) })
  // A title may be the words of a message that is deleted later, so it is looked up each time (H5).
  const stored = passages.map((passage) => history.toStored(passage))
  for (const passage of stored) delete passage.title
  return { userItemId: newest.id, passages: stored }
}

/** The newest turn's recall, less what has since been unfolded, erased or moved away, or no longer has room. */
export function storedRecall(
  context: RequestContext,
  state: CutState,
  used: number,
): { passages: Passage[]; text: string; tokens: number } {
  const stored = context.policy.recall ? context.history.recall() : undefined
  if (
    !stored?.passages.length ||
    stored.userItemId !== newestUserItem(context.history, context.history.length)?.id
  )
    return { passages: [], text: '', tokens: 0 }
  const { history, scope, held, count } = recallSourcesOf(context, state)
  const groups: Passage[][] = []
  for (const passage of stored.passages.flatMap((one) => history.fromStored(one) ?? [])) {
    const [item] = history.read(passage.seq, passage.seq + 1)
    if (item?.id !== passage.itemId || !isMessage(item) || !includes(scope, item.seq)) continue
    if (subtract([passage], held.get(item.seq) ?? []).length === 0) continue
    // A correction follows what it corrects, and they go or stay together.
    if (passage.note === 'correction' && groups.length > 0) groups.at(-1)!.push(passage)
    else groups.push([passage])
  }
  const passages = fitRecall({ history, count, room: roomAfter(context, used) }, groups)
  const text = renderRecall(history, passages)
  return {
    passages: passages.map((passage) => history.toStored(passage)),
    text,
    tokens: recordTokens(context, text),
  }
}
