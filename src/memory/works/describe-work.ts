import type { Work, WorkSign } from '../../history/passage.ts'
import { substanceOf } from '../../history/search/vocabulary.ts'
import { termsOf } from '../../text/terms.ts'
import { type Draft, versionOf } from './draft.ts'
import { type Reader, requestFor } from './drafts.ts'
import { nounOfRequest, nounOfTitle, orderIn } from './noun-phrases.ts'
import { KIND_WORDS } from './work-words.ts'

const WEIGHTS: Record<WorkSign, number> = {
  named: 1,
  titled: 1,
  formed: 1,
  attached: 1,
  ordered: 2,
  accepted: 2,
  repeated: 1,
  revised: 2,
}
/** In words of substance. */
const LONGEST = { order: 16, acceptance: 4 }
const LONGEST_TITLE = 60

/** How clearly the conversation set out to make a work. Any long answer might be revised later, but until then it has none. */
export function standingOf({ signs }: Work): number {
  return signs.reduce((sum, sign) => sum + WEIGHTS[sign], 0)
}

/** Whether the user had a hand in a work, by revising or accepting what was plainly made for them. */
export function isDeliberate(work: Work): boolean {
  return (
    standingOf(work) + Number(work.kind === 'code') >= 4 &&
    work.signs.some((sign) => sign === 'revised' || sign === 'accepted')
  )
}

/** A work whose only version is this draft. */
export function describeWork(history: Reader, draft: Draft): Work {
  const request = requestFor(history, draft)?.text.slice(0, 1000).trim() ?? ''
  const [item] = history.read(draft.seq, draft.seq + 1)
  const order = orderIn(request)
  const ordered =
    order && !(draft.kind === 'file' && item?.role !== 'user') && substanceOf(order) <= LONGEST.order
      ? nounOfRequest(order)
      : []
  const lead = draft.isReply ? item!.text.slice(0, Math.min(draft.from, 300)) : ''
  const isProse = draft.kind !== 'code' && draft.kind !== 'file'
  const nouns = ordered.length === 0 && isProse ? nounOfTitle(draft.name ?? '') : ordered
  const kind =
    draft.kind === 'document' &&
    [...nouns, ...nounOfRequest(lead), ...termsOf(draft.name ?? '')].some((noun) => KIND_WORDS.plan.has(noun))
      ? 'plan'
      : draft.kind

  const shown: Partial<Record<WorkSign, boolean>> = {
    named: draft.name !== undefined,
    titled: draft.name !== undefined && isProse,
    formed: kind === 'table' || kind === 'plan',
    attached: item?.role === 'user' && kind === 'file',
    ordered: ordered.length > 0,
    accepted:
      draft.isReply && (ordered.length > 0 || draft.text.includes('\n')) && isAccepted(history, draft),
  }
  // Prose after tool calls reports on work done elsewhere, unless it is the titled thing that was ordered.
  const isReport =
    isProse && draft.isReply && followsTools(history, draft) && !(shown.titled && shown.ordered)
  return {
    id: `${draft.itemId}:${draft.from}`,
    kind,
    title: draft.name ?? shortened(ordered.length > 0 ? order! : request || draft.text),
    versions: [versionOf({ ...draft, partial: draft.partial && kind === 'file' })],
    nouns: [...nouns, ...(draft.nouns ?? [])],
    signs: isReport ? [] : (Object.keys(shown) as WorkSign[]).filter((sign) => shown[sign]),
    ...(draft.changed && { changed: true }),
  }
}

function followsTools(history: Reader, { seq }: Draft): boolean {
  const before = history.read(Math.max(0, seq - 3), seq)
  return before.findLast(({ role }) => role === 'user' || role === 'tool')?.role === 'tool'
}

/** The user answered with a few words and no question: "keep that one", "looks good". */
function isAccepted(history: Reader, { seq }: Draft): boolean {
  const next = history.read(seq + 1, seq + 3).find((item) => item.role !== 'compaction')
  if (next?.role !== 'user' || next.tokens > 24) return false
  return !/[?？]/.test(next.text) && substanceOf(next.text) <= LONGEST.acceptance
}

function shortened(text: string): string {
  const line = text.slice(0, 200).replace(/\s+/g, ' ').trim()
  return line.length > LONGEST_TITLE ? `${line.slice(0, LONGEST_TITLE).toWellFormed()}…` : line
}
