import type { Item } from '../../history/item.ts'
import type { Passage, Version, Work } from '../../history/passage.ts'
import { describeWork } from '../works/describe-work.ts'
import { hasVersion, newestWhole } from '../works/draft.ts'
import { draftsIn } from '../works/drafts.ts'
import { traceWork } from '../works/trace-work.ts'
import type { RecallInput } from './recall-input.ts'

/** The best passages have their works traced through the index. The rest go by the works known by then. */
const MOST_TRACED = 3

/** Returns a function that finds the version which replaces the one that a passage is from (W2). */
export function createSuccessorFinder(
  input: RecallInput,
  asked: readonly Work[],
): (item: Item, passage: Passage) => Version | undefined {
  const traced = [...asked]
  let left = MOST_TRACED
  return (item, { from, to }) => {
    const drafts = draftsIn(input.history, item).filter((draft) => draft.from < to && from < draft.to)
    for (const draft of drafts) {
      const has = (work: Work): boolean => hasVersion(work, draft)
      // A plain answer is a work only once it is revised, and then the list has it.
      const isWork = draft.kind !== 'document' || describeWork(input.history, draft).signs.length > 0
      if (isWork && !traced.some(has) && left-- > 0)
        traced.push(traceWork(input.history, draft, { from: draft.seq, to: input.end }))
      const newer = [...traced, ...input.works()]
        .filter(has)
        .map(newestWhole)
        .find(({ seq }) => seq > item.seq)
      if (newer) return newer
    }
    return undefined
  }
}
