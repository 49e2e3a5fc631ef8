import type { Work } from '../../history/passage.ts'
import { substanceOf } from '../../history/search/vocabulary.ts'
import { termsOf } from '../../text/terms.ts'
import { type Draft, versionOf } from './draft.ts'
import { type Reader, requestFor } from './drafts.ts'
import { isOrder, nounOfRequest, nounOfTitle } from './noun-phrases.ts'
import { KIND_WORDS } from './work-words.ts'

/** What each sign adds to a work's standing. Any long answer might be revised later, but until then it has none. */
export const STANDING = { titled: 2, ordered: 2, named: 1, attached: 1, revised: 1, accepted: 2 }
/** In words of substance. */
const LONGEST_ACCEPTANCE = 4
const LONGEST_TITLE = 60

/** A work whose only version is this draft. */
export function describeWork(history: Reader, draft: Draft): Work {
  const request = requestFor(history, draft)?.text.slice(0, 1000).trim() ?? ''
  const [opening = ''] = request.split(/(?<=[.!?])\s|[\n。]/)
  const ordered = draft.isReply && isOrder(opening) ? nounOfRequest(opening) : []
  const [item] = history.read(draft.seq, draft.seq + 1)
  const lead = draft.isReply ? item!.text.slice(0, Math.min(draft.from, 300)) : ''
  const introduced = nounOfRequest(lead).filter((noun) => KIND_WORDS.plan.has(noun))
  const isProse = draft.kind !== 'code' && draft.kind !== 'file'
  const isInTitle = ordered.some((noun) => termsOf(draft.name ?? '').has(noun))
  const titled = isProse && !isInTitle ? nounOfTitle(draft.name ?? '') : []
  const nouns = [...new Set([...titled, ...ordered, ...introduced])]
  const isPlan = isProse && draft.kind !== 'table' && nouns.some((noun) => KIND_WORDS.plan.has(noun))
  const signs = [
    draft.name ? (isProse ? STANDING.titled : STANDING.named) : 0,
    item?.role === 'user' && draft.kind === 'file' ? STANDING.attached : 0,
    ordered.length > 0 ? STANDING.ordered : 0,
    draft.kind === 'table' || draft.kind === 'plan' || isPlan ? STANDING.named : 0,
    draft.isReply && isAccepted(history, draft) ? STANDING.accepted : 0,
  ]
  // Prose after tool calls reports on work done elsewhere, unless it is the titled thing that was ordered.
  const isReport =
    isProse && draft.isReply && followsTools(history, draft) && !(draft.name && ordered.length > 0)
  const standing = isReport ? 0 : signs.reduce((sum, sign) => sum + sign)
  return {
    id: `${draft.itemId}:${draft.from}`,
    kind: isPlan ? 'plan' : draft.kind,
    title: draft.name ?? shortened(request || draft.text),
    named: draft.name !== undefined,
    versions: [versionOf({ ...draft, partial: draft.partial && draft.kind === 'file' })],
    nouns,
    standing,
    ...(draft.changed && { changed: true }),
  }
}

function followsTools(history: Reader, { seq }: Draft): boolean {
  return (
    history.read(Math.max(0, seq - 3), seq).findLast(({ role }) => role === 'user' || role === 'tool')
      ?.role === 'tool'
  )
}

/** The user answered with a few words and no question: "keep that one", "looks good". */
function isAccepted(history: Reader, { seq }: Draft): boolean {
  const next = history.read(seq + 1, seq + 3).find((item) => item.role !== 'compaction')
  return (
    next?.role === 'user' &&
    next.tokens < 24 &&
    !/[?？]/.test(next.text) &&
    substanceOf(next.text) <= LONGEST_ACCEPTANCE
  )
}

function shortened(text: string): string {
  const line = text.slice(0, 200).replace(/\s+/g, ' ').trim()
  return line.length > LONGEST_TITLE ? `${line.slice(0, LONGEST_TITLE).toWellFormed()}…` : line
}
