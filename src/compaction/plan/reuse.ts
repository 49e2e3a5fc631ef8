import type { RequestContext } from '../../context/request-context.ts'
import type { ReadonlyHistory } from '../../history/history.ts'
import { type Range, subtract } from '../../history/ranges.ts'
import type { Checkpoint, Provenance } from '../../history/records.ts'
import { newestFirst } from '../../history/turns.ts'
import { fingerprint } from '../../text/fingerprint.ts'
import type { Plan } from './plan.ts'
import { RESTORE_GROWTH } from './ready-cut.ts'
import type { Step } from './step.ts'

/** More than any stage holds. A quick summary of more is told apart by its newest items. */
const ITEMS_IN_DIGEST = 4096

/** What is known of a checkpoint before it is written. */
export interface Outline extends Pick<Checkpoint, 'previousId' | 'sources'> {
  userRecords: readonly string[]
  provenance: Omit<Provenance, 'bound'> & { bound: Pick<Provenance['bound'], 'budget'> }
}

export function outlineOf(
  context: RequestContext,
  plan: Plan,
  head: Checkpoint | undefined,
  step: Step,
): Outline {
  const origin =
    step.kind === 'model'
      ? { author: 'model' as const, model: context.writer?.modelLimits.profile.name }
      : step.kind === 'quick'
        ? { author: 'quick' as const, reason: step.reason }
        : head!.provenance
  return {
    previousId: head?.id,
    sources: step.sources,
    userRecords: plan.userRecords ?? head?.userRecords ?? [],
    provenance: { ...origin, focus: plan.focus, bound: { budget: context.budget.summary } },
  }
}

/** Whether `other` can take the place of the checkpoint that a plan wants next (M6). */
export function suits(plan: Plan, wanted: Outline, other: Outline): boolean {
  const [ours, theirs] = [wanted.provenance, other.provenance]
  const sameTerms =
    other.previousId === wanted.previousId &&
    other.sources[0]?.from === wanted.sources[0]?.from &&
    theirs.focus === ours.focus &&
    other.userRecords.join('\n') === wanted.userRecords.join('\n') &&
    // A summary that was squeezed for a far smaller window has lost more than it need have.
    theirs.bound.budget * RESTORE_GROWTH > ours.bound.budget
  if (!sameTerms || subtract(other.sources, plan.reusable).length > 0) return false
  if (other.sources.length === 0) return theirs.author !== 'user' && theirs.bound.budget <= ours.bound.budget
  if (theirs.author === 'model') return plan.quick !== 'asked'
  return theirs.reason === ours.reason && JSON.stringify(other.sources) === JSON.stringify(wanted.sources)
}

/** Stands for the items at these positions. A host's ids can repeat, so it takes in their text. */
export function digestOf(history: ReadonlyHistory, sources: readonly Range[]): string {
  const items = newestFirst(history, sources).take(ITEMS_IN_DIGEST)
  return fingerprint(
    Array.from(items, ({ id, role, tokens, text }) => `${id} ${role} ${tokens} ${fingerprint(text)}`).join(),
  )
}
