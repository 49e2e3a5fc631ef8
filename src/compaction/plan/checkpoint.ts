import { scaled } from '../../context/budget.ts'
import { type RequestContext, tokensIn } from '../../context/request-context.ts'
import { PleatError } from '../../failures/failure.ts'
import type { ReadonlyHistory } from '../../history/history.ts'
import { union } from '../../history/ranges.ts'
import type { Checkpoint } from '../../history/records.ts'
import type { Bounded } from '../../memory/summary/bound.ts'
import { recordsOf, withoutRecords } from '../../memory/summary/records.ts'
import { sectionsOf } from '../../memory/summary/sections.ts'
import { chainBackTo } from './chain.ts'

/** The checkpoint that follows `head`. */
export function checkpointAfter(
  history: ReadonlyHistory,
  head: Checkpoint | undefined,
  {
    sources,
    provenance,
  }: Pick<Checkpoint, 'sources'> & { provenance: Omit<Checkpoint['provenance'], 'bound'> },
  { bound, ...content }: Bounded & Pick<Checkpoint, 'messageCount' | 'instructions' | 'foldedWorks'>,
): Checkpoint {
  const id = crypto.randomUUID()
  const { author, reason } = provenance
  // An oversized round would defeat the model again, so it is not offered for a redo.
  const redoable = sources.length > 0 && author === 'quick' && reason !== 'turn-too-large'
  const standsIn = redoable && (reason === 'outage' || reason === 'erased')
  return {
    id,
    previousId: head?.id,
    sources,
    folded: union(head?.folded ?? [], sources),
    foldedTokens: (head?.foldedTokens ?? 0) + tokensIn(history, sources),
    ...content,
    provenance: { ...provenance, bound },
    firstQuickId: head?.firstQuickId ?? (redoable ? id : undefined),
    firstOutageId: head?.firstOutageId ?? (standsIn ? id : undefined),
    createdAt: new Date().toISOString(),
  }
}

/** The summary as the user rewrote it. The records that they add or change are carried unchanged by later summaries. */
export function editedCheckpoint(context: RequestContext, head: Checkpoint, text: string): Checkpoint {
  const { history, budget, count } = context
  const summary = recordsOf(text).join('\n')
  const tokens = count(summary)
  if (tokens > Math.max(budget.summary, count(head.summary))) {
    const sizes = `The summary is ${scaled(budget, tokens)} tokens and may be ${scaled(budget, budget.summary)}.`
    throw new PleatError('over-limit', `${sizes} Shorten it, or pin the detail instead.`)
  }
  const unedited = new Set(recordsOf(withoutRecords(head.summary, head.userRecords)))
  const userRecords = recordsOf(sectionsOf(summary).records).filter((record) => !unedited.has(record))
  const bound = { outcome: 'within' as const, before: tokens, after: tokens, budget: budget.summary }
  const { works, foldedWorks, instructions } = head
  const content = { summary, userRecords, works, foldedWorks, bound, messageCount: 0, instructions }
  const edited = checkpointAfter(history, head, { sources: [], provenance: { author: 'user' } }, content)
  // The user has now vouched for this text, so it is no longer redone unasked.
  return { ...edited, firstOutageId: undefined }
}

/** The checkpoints that only a sketch holds, oldest first, marked for the model to redo as after an outage (S6). */
export function standInsFrom(
  { history, writer }: RequestContext,
  sketch: ReadonlyHistory,
  head: Checkpoint | undefined,
): Checkpoint[] {
  const written = [...chainBackTo(sketch, head)].filter(({ id }) => !history.checkpoint(id)).toReversed()
  const first = written.find(({ sources }) => sources.length > 0)
  if (!writer || !first) return written
  return written.map((checkpoint, index) =>
    index < written.indexOf(first)
      ? checkpoint
      : {
          ...checkpoint,
          provenance: { ...checkpoint.provenance, reason: 'outage' },
          firstOutageId: checkpoint.firstOutageId ?? first.id,
        },
  )
}
