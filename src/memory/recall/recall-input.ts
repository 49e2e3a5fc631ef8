import type { CutState, RequestContext } from '../../context/request-context.ts'
import { bodyOf } from '../../history/item.ts'
import type { Passage, Work } from '../../history/passage.ts'
import { type Range, union } from '../../history/ranges.ts'
import type { TokenCounter } from '../../text/counter.ts'
import { isBulky, rangesSent } from '../cards/card.ts'
import { foldedWorks, gatherWorks } from '../works/gather-works.ts'
import { Reach } from './reach.ts'
import { createWithdrawalFinder } from './withdrawals.ts'

/** What recall may draw on. All positions are those of `history`. */
export interface RecallSources {
  history: Reach
  /** Where passages may come from. The request holds the rest. */
  scope: readonly Range[]
  /** By position, the stretches of items in scope that the request holds anyway, in a pin or a card. */
  held: ReadonlyMap<number, readonly Range[]>
  count: TokenCounter
  /** The listed works in scope. Others are found through the index. */
  works: () => readonly Work[]
  /** What the user said later about an instruction that a passage holds (P3). Words in the tail are sent once folded. */
  laterWords: (passage: Passage) => Passage[]
}

/** All that the choice of a recall depends on. */
export interface RecallInput extends RecallSources {
  question: string
  /** The position of the message that asks. */
  end: number
  /** The most that the rendered recall may take. */
  room: number
}

/** How many of the newest items of other conversations have their works listed. */
const NEWEST_ELSEWHERE = 60

/** The folded items, what cards cut down and the project's other conversations, less what the request holds (R6). */
export function recallSourcesOf(context: RequestContext, { head, cards, pins }: CutState): RecallSources {
  const { history: branch, project, count, memo } = context
  const history = new Reach(branch, project)
  const { start } = history
  const held = new Map<number, Range[]>()
  const hold = (seq: number, ranges: Range[]): void =>
    void held.set(start + seq, union(held.get(start + seq) ?? [], ranges))
  const shortened: Range[] = []
  for (const card of cards) {
    const [item] = branch.read(card.seq, card.seq + 1)
    // An old result was set aside whole because the model is done with it.
    if (!item || !isBulky(item) || (item.role === 'tool' && !card.parts?.some(({ kept }) => kept.length > 0)))
      continue
    shortened.push({ from: card.seq, to: card.seq + 1 })
    hold(card.seq, rangesSent(item, card))
  }
  for (const pin of pins) {
    const [item] = pin.suspended ? [] : branch.read(pin.seq, pin.seq + 1)
    const from = item ? bodyOf(item).indexOf(pin.text) : -1
    if (item && pin.work) hold(pin.seq, [{ from: 0, to: Math.max(item.text.length, pin.work.to) }])
    else if (from >= 0) hold(pin.seq, [{ from, to: from + pin.text.length }])
  }

  const own = union(head?.folded ?? [], shortened).map(({ from, to }) => ({
    from: from + start,
    to: to + start,
  }))
  let works: Work[] | undefined
  return {
    history,
    count,
    held,
    scope: union([{ from: 0, to: start }], own),
    works: () =>
      (works ??= [
        ...(project
          ? memo.get(project, 'works', () => gatherWorks(project, [], project.newest(NEWEST_ELSEWHERE)))
          : []
        ).map((work) => ({ ...work, versions: history.inOrder(work.versions) })),
        ...(head ? memo.get(head, 'works', () => foldedWorks(branch, head)) : []).map((work) => ({
          ...work,
          versions: work.versions.map((version) => history.fromBranch(version)),
        })),
      ]),
    laterWords: createWithdrawalFinder(history, head?.instructions ?? [], pins),
  }
}
