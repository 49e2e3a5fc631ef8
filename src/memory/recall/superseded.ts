import type { Item } from '../../history/item.ts'
import type { Passage, Version, Work } from '../../history/passage.ts'
import { describeWork } from '../works/describe-work.ts'
import { hasVersion, newestWhole } from '../works/draft.ts'
import { draftsIn } from '../works/drafts.ts'
import { traceWork } from '../works/trace-work.ts'
import type { RecallInput } from './recall-input.ts'

/** Returns a function that finds the version which replaces the one that a passage is from (W2). */
export function createSuccessorFinder(
  { history, end, works }: RecallInput,
  asked: readonly Work[],
): (item: Item, passage: Passage, isLeader: boolean) => Version | undefined {
  const traced = [...asked]
  return (item, { from, to }, isLeader) => {
    for (const draft of draftsIn(history, item).filter((one) => one.from < to && from < one.to)) {
      const has = (work: Work): boolean => hasVersion(work, draft)
      // Tracing is slow, so it is for the best passages. A plain answer is a work only once it is revised, and listed.
      const isWork = (): boolean => draft.kind !== 'document' || describeWork(history, draft).signs.length > 0
      if (isLeader && !traced.some(has) && isWork())
        traced.push(traceWork(history, draft, { from: history.earliestAfter(draft.seq), to: end }))
      const newer = [...traced, ...works()]
        .filter(has)
        .map(newestWhole)
        .find(({ seq }) => history.compare(seq, item.seq) > 0)
      if (newer) return newer
    }
    return undefined
  }
}
