import type { ReadonlyHistory } from '../../history/history.ts'
import type { Item } from '../../history/item.ts'
import type { Work } from '../../history/passage.ts'
import { subtract, type Range } from '../../history/ranges.ts'
import type { Checkpoint } from '../../history/records.ts'
import { newestFirst } from '../../history/turns.ts'
import { handleOf } from '../cards/card.ts'
import { standingOf } from './describe-work.ts'
import { draftsIn, type Reader } from './drafts.ts'
import { WorkSet } from './work-set.ts'

/** One gathering reads the newest of what it is given, so that a huge import costs no more than a large fold. */
const MOST_READ = { tokens: 300_000, items: 3000 }
const MOST_LISTED = 60

/**
 * Brings `known` up to date with the items in `ranges`, which come after them. It pauses after each item, for a caller
 * that must let other work in. The result is in the order of the newest versions.
 */
export function* gatherWorksInSteps(
  history: Reader,
  known: readonly Work[],
  ranges: readonly Range[],
): Generator<void, Work[]> {
  const items: Item[] = []
  let left = MOST_READ.tokens
  for (const item of newestFirst(history, ranges).take(MOST_READ.items)) {
    if (left <= 0) break
    // Little of a huge file is compared.
    left -= Math.min(item.tokens, MOST_READ.tokens / 50)
    items.push(item)
  }
  const set = new WorkSet(history, known)
  for (const item of items.toReversed()) {
    for (const draft of draftsIn(history, item)) set.add(draft)
    yield
  }
  const works = set.works.filter(({ signs }) => signs.length > 0)
  const kept = new Set(works.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(-MOST_LISTED))
  return works.filter((work) => kept.has(work))
}

export function gatherWorks(history: Reader, known: readonly Work[], ranges: readonly Range[]): Work[] {
  const steps = gatherWorksInSteps(history, known, ranges)
  for (;;) {
    const { done, value } = steps.next()
    if (done) return value
  }
}

const rankOf = (work: Work): number => standingOf(work) + (work.changed ? 2 : 0)

/** The works among the items that `head` folds. One that was stored without its list gets it from the items. */
export function foldedWorks(history: Reader, head: Checkpoint | undefined): Work[] {
  return head ? (head.foldedWorks ?? gatherWorks(history, [], head.folded)) : []
}

/** Every work of a branch, for the user to see. */
export function listWorks(
  history: Pick<ReadonlyHistory, 'read' | 'length'>,
  head: Checkpoint | undefined,
): Work[] {
  const tail = subtract([{ from: 0, to: history.length }], head?.folded ?? [])
  return gatherWorks(history, foldedWorks(history, head), tail)
}

/** A line for each work that was made or changed here, as the summary names it. When room is short, the last ones stay. */
export function workLines(works: readonly Work[]): string[] {
  const made = works.filter(
    ({ kind, changed, signs }) => kind !== 'file' || changed || signs.includes('attached'),
  )
  return made
    .toSorted((a, b) => rankOf(a) - rankOf(b))
    .map(({ title, kind, versions, changed }) => {
      const whole = versions.filter((version) => !version.partial)
      const newest = handleOf((whole.at(-1) ?? versions[0]!).seq)
      if (changed) return `- ${title} (changed, last in ${handleOf(versions.at(-1)!.seq)})`
      return `- ${title} (${kind}, ${whole.length > 1 ? `${whole.length} versions, newest ` : ''}${newest})`
    })
}
