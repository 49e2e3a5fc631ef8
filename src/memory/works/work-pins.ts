import { inForce, type RequestContext } from '../../context/request-context.ts'
import { PleatError } from '../../failures/failure.ts'
import type { Work } from '../../history/passage.ts'
import type { Pin, PinMark } from '../../history/pin.ts'
import { endOf } from '../../history/ranges.ts'
import type { Checkpoint } from '../../history/records.ts'
import { isSameVersion, newestWhole } from './draft.ts'
import { draftAt, quotesOfWork } from './drafts.ts'
import { listWorks } from './gather-works.ts'
import { traceWork } from './trace-work.ts'

/** Every work of the branch, for the user to see and pin. */
export function worksWithPins({ history }: RequestContext): (Work & { pinned: boolean })[] {
  const works = listWorks(history, inForce(history).head)
  return works.map((work) => ({ ...work, pinned: Boolean(pinOf(history.pinMarks(), work)) }))
}

/** The mark that pins a work, if the user placed one. */
function pinOf(marks: readonly PinMark[], work: Work): PinMark | undefined {
  return marks.find(
    (mark) =>
      mark.work &&
      (mark.id === pinIdOf(work) ||
        work.versions.some((version) => isSameVersion(version, { ...mark, ...mark.work! }))),
  )
}

const pinIdOf = (work: Work): string => `work:${work.id}`

/** The mark to store, or remove, so that a work is pinned or is not. */
export function pinWork(
  { history }: RequestContext,
  workId: string,
  pinned: boolean,
): { id: string; mark?: PinMark } {
  const work = listWorks(history, inForce(history).head).find(({ id }) => id === workId)
  if (!work) throw new PleatError('not-found')
  const id = pinOf(history.pinMarks(), work)?.id ?? pinIdOf(work)
  if (!pinned) return { id }
  const pin = quote(history, work)
  if (!pin) throw new PleatError('not-found')
  return { id, mark: { ...pin, id, source: 'user' } }
}

/** A placed mark as it is sent. One on a work holds the newest version that `head` folds, and the changes after it. */
export function followWork({ history, memo }: RequestContext, head: Checkpoint, mark: PinMark): Pin {
  const { work: range } = mark
  if (!range) return mark
  const pin = memo.get(head, `pin ${mark.id} ${mark.seq}`, () => {
    const draft = draftAt(history, { ...mark, ...range })
    return draft && quote(history, traceWork(history, draft, { from: draft.seq, to: endOf(head.folded) }))
  })
  return { ...mark, ...pin }
}

function quote(history: RequestContext['history'], work: Work): Omit<Pin, 'id' | 'source'> | undefined {
  const newest = newestWhole(work)
  const quotes = work.versions
    .slice(work.versions.indexOf(newest))
    .flatMap((version) =>
      history.read(version.seq, version.seq + 1).flatMap((item) => quotesOfWork(item, version)),
    )
  const { itemId, seq, from, to, createdAt } = newest
  // Pins stay the same between cuts (R3), so this one cannot know of a version that comes after it.
  const text = `[${work.title}, unless a later message has a newer version]\n${quotes.map((one) => one.text).join('\n[Changed later]\n')}`
  return quotes[0] && { itemId, seq, createdAt, speaker: quotes[0].speaker, text, work: { from, to } }
}
